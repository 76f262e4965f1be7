import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.fft import dctn


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image).astype(float)


def test_by_default_it_is_the_usual_bicubic_reduction_of_the_trimmed_image_saved_without_loss(selfsr, originals):
    assert selfsr("degrade", "originals", "-s", 3).stderr == ""
    low = originals.with_name("originals_div3")
    assert sorted(path.name for path in low.iterdir()) == ["cup.png", "man.png"]
    with Image.open(originals / "cup.png") as image:
        expected = np.asarray(image.crop((0, 0, 120, 96)).resize((40, 32), Image.Resampling.BICUBIC))
    # Pillow rounds between its two passes, and has another rule at the border.
    assert np.abs(pixels(low / "cup.png") - expected)[2:-2, 2:-2].max() <= 2


def test_noise_has_its_sigma_follows_the_seed_and_differs_between_images(selfsr, tmp_path):
    for name, grey in (("a", 120), ("b", 130)):
        Image.new("L", (200, 200), grey).save(tmp_path / f"{name}.png")
    for output, seed in (("one", 0), ("again", 0), ("other", 1)):
        selfsr("degrade", "a.png", "b.png", "--set", "degradation.noise=6", "--seed", seed, "-o", output)
    noise = pixels(tmp_path / "one/a.png") - 120
    assert noise.std() == pytest.approx(6, rel=0.05)  # of 10,000 samples
    assert np.array_equal(noise, pixels(tmp_path / "again/a.png") - 120)
    for unrelated in ("other/a.png", "one/b.png"):
        assert abs(np.corrcoef(noise.ravel(), pixels(tmp_path / unrelated).ravel())[0, 1]) < 0.05


def test_frames_and_timing_are_kept(selfsr, tmp_path):
    frames = [Image.new("RGB", (12, 8), colour) for colour in ("red", "blue")]
    frames[0].save(tmp_path / "a.gif", save_all=True, append_images=frames[1:], duration=70)
    selfsr("degrade", "a.gif", "-s", 1.5)
    with Image.open(tmp_path / "a_div1.5.png") as low:
        assert (low.size, low.n_frames, low.info["duration"]) == ((8, 5), 2, 70)


def test_it_replaces_neither_an_input_nor_another_file_and_goes_on_after_a_bad_one(selfsr, originals, tmp_path):
    Image.new("L", (1, 9)).save(originals / "thin.png")
    (tmp_path / "low").mkdir()
    (tmp_path / "low/cup.png").write_text("mine")
    before = (originals / "cup.png").read_bytes()
    errors = selfsr("degrade", "originals", "-o", "low", status=1).stderr
    assert "not made by selfsr" in errors
    assert "thin.png: has 1x9 pixels" in errors
    assert (tmp_path / "low/cup.png").read_text() == "mine"
    assert pixels(tmp_path / "low/man.png").shape == (48, 60)
    selfsr("degrade", "originals/cup.png", "-o", "originals", "--overwrite", status=1)
    assert (originals / "cup.png").read_bytes() == before


def test_compression_rounds_each_blocks_coefficients_to_its_step(selfsr, tmp_path):
    Image.fromarray(np.random.default_rng(0).integers(60, 200, (64, 64), np.uint8)).save(tmp_path / "a.png")
    selfsr("degrade", "a.png", "--set", "degradation.compression=20")
    steps = dctn(pixels(tmp_path / "a_div2.png").reshape(4, 8, 4, 8), axes=(1, 3), norm="ortho") / 20
    assert np.abs(steps - steps.round()).mean() < 0.02  # rounding to 8 bits; unquantised coefficients give 0.25


def test_sharpening_is_an_unsharp_mask_on_the_reduced_image(selfsr, originals, tmp_path):
    for amount in (0, 0.6):
        selfsr("degrade", "originals/man.jpg", "--set", f"degradation.sharpening={amount}", "-o", f"{amount}.png")
    plain = pixels(tmp_path / "0.png")
    expected = np.clip(plain + 0.6 * (plain - ndimage.gaussian_filter(plain, 1)), 0, 255)
    assert np.abs(pixels(tmp_path / "0.6.png") - expected).mean() < 0.5

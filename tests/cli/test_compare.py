import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from skimage import data

from selfsr_cli.core.frame import Frame
from selfsr_cli.evaluation.comparing import most_detailed
from selfsr_cli.evaluation.sheet import GAP, LABEL_HEIGHT, sheet_size


def panels(path, size, count):
    with Image.open(path) as sheet:
        assert sheet.size[::-1] == sheet_size(size, count)
        pixels = np.asarray(sheet)
    lefts = range(GAP, pixels.shape[1], (pixels.shape[1] - GAP) // count)
    return [pixels[LABEL_HEIGHT : LABEL_HEIGHT + size[0], left : left + size[1]] for left in lefts]


def test_panels_show_the_users_crop_as_upscale_makes_it(selfsr, originals, tmp_path):
    selfsr("upscale", "originals/cup.png", "-c", "fast", "-o", "out")
    selfsr(
        "compare",
        "originals/cup.png",
        "-c",
        "fast",
        "-m",
        "linear-mapping",
        "-m",
        "nearest",
        "--crop",
        "50x40+7+20",
        "-o",
        "out",
    )
    lanczos, learned, nearest = panels(tmp_path / "out/cup_x2_compare.png", (80, 100), 3)
    crop = np.s_[40:120, 14:114]
    with Image.open(originals / "cup.png") as source:
        assert np.array_equal(nearest, np.asarray(source.resize((242, 194), Image.Resampling.NEAREST))[crop])
        by_pillow = np.asarray(source.resize((242, 194), Image.Resampling.LANCZOS))[crop]
    assert np.abs(lanczos - by_pillow.astype(int)).mean() < 1
    assert np.array_equal(learned, np.asarray(Image.open(tmp_path / "out/cup.png"))[crop])


def test_a_crop_far_inside_a_large_image_is_the_right_one(selfsr, tmp_path):
    Image.fromarray(data.coffee()).save(tmp_path / "a.png")
    selfsr("compare", "a.png", "-m", "nearest", "-s", 3, "--crop", "30x20+570+377")
    expected = data.coffee()[377:397, 570:].repeat(3, axis=0).repeat(3, axis=1)
    assert np.array_equal(panels(tmp_path / "a_x3_compare.png", (60, 90), 2)[1], expected)


def test_it_finds_edges_rather_than_noise_or_hidden_colour():
    pixels = np.random.default_rng(0).normal(128, 8, (200, 300, 2)).astype(np.uint8)
    pixels[120:180, 30:90, 0] = data.camera()[120:180, 230:290]
    pixels[:, 200:, 0] = data.checkerboard()[:, :100]
    pixels[..., 1] = np.clip(2 * (200 - np.arange(300)), 0, 255)
    crop = most_detailed(Frame(pixels, alpha=True), (60, 60))
    assert (crop.left, crop.top) == pytest.approx((30, 120), abs=6)


def test_the_profile_is_kept_and_private_metadata_is_not(selfsr, tmp_path):
    profile, exif = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), Image.Exif()
    exif[0x013B] = "an artist"
    Image.fromarray(data.coffee()[:40, :40]).save(tmp_path / "a.jpg", icc_profile=profile, exif=exif)
    selfsr("compare", "a.jpg", "-m", "nearest")
    with Image.open(tmp_path / "a_x2_compare.png") as sheet:
        assert (sheet.info["icc_profile"], dict(sheet.getexif())) == (profile, {})


def test_the_first_page_of_float_data_is_shown_from_black_to_white(selfsr, tmp_path):
    ramp = np.linspace(-500, 900, 64, dtype=np.float32).reshape(8, 8)
    tifffile.imwrite(tmp_path / "a.tif", np.stack([ramp, -ramp]), photometric="minisblack")
    selfsr("compare", "a.tif", "-m", "nearest")
    shown = panels(tmp_path / "a_x2_compare.png", (16, 16), 2)[1]
    assert (shown[0, 0].tolist(), shown[-1, -1].tolist()) == ([0] * 3, [255] * 3)


def test_bad_crops_and_occupied_outputs_are_refused(selfsr, originals):
    assert "120x80+300+200" in selfsr("compare", "originals/cup.png", "--crop", "1,2,3,4", status=2).stderr
    assert "121x97 pixels" in selfsr("compare", "originals/cup.png", "--crop", "50x50+0+48", status=1).stderr
    assert "not made by selfsr" in selfsr("compare", "originals/cup.png", "-o", "originals/man.jpg", status=1).stderr
    assert sorted(path.name for path in originals.iterdir()) == ["cup.png", "man.jpg"]


@pytest.mark.parametrize(("size", "label"), [("--width 363", "w363"), ("--fit 999x291", "999x291")])
def test_a_size_is_that_of_the_whole_picture_and_not_of_the_crop(selfsr, originals, size, label):
    for flags in (size, "-s 3"):
        selfsr("compare", "originals/cup.png", "-c", "fast", "--crop", "30x20+7+9", *flags.split())
    by_size, by_scale = (panels(originals / f"cup_{each}_compare.png", (60, 90), 2) for each in (label, "x3"))
    assert np.array_equal(by_size, by_scale)

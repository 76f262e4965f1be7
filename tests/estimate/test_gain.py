"""The default settings against Lanczos, through real files."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from benchmarks.inputs import mosaic
from estimate.scenes import bicubic, box, lanczos, noisy, photo, psnr, sampled, text, to_bytes
from PIL import Image
from scipy import ndimage

import selfsr_cli

DAMAGE = {
    "bicubic.png": bicubic,
    "box.png": box,
    "aliased.png": sampled,
    "soft.png": lambda pixels: sampled(pixels, blur=0.6),
    "noisy.png": lambda pixels: noisy(bicubic(pixels), 8),
    "bicubic.jpg": bicubic,
    "bicubic.webp": bicubic,
    "everything.jpg": lambda pixels: noisy(sampled(pixels, blur=0.5), 6),
}
WAVES = to_bytes(
    np.fromfunction(lambda y, x, _: 128 + 60 * np.sin(x / 3.1) + 50 * np.cos(y / 2.3 + x / 9), (240, 240, 3))
)


def upscaled(source, **options):
    target = source.with_name(f"large-{len(list(source.parent.iterdir()))}.png")
    selfsr_cli.upscale_file(source, target, 2, **options)
    return np.asarray(Image.open(target))


def gain(small, truth):
    """dB over Lanczos."""
    lanczos = Image.fromarray(small.squeeze()).resize(truth.shape[1::-1], Image.Resampling.LANCZOS)
    return psnr(selfsr_cli.upscale(small, len(truth) / len(small)), truth) - psnr(np.asarray(lanczos), truth)


@pytest.mark.parametrize("name", DAMAGE)
@pytest.mark.parametrize("truth", [photo("astronaut")[:288, 96:384], text(26)], ids=["photo", "text"])
def test_the_default_beats_lanczos(tmp_path, name, truth):
    Image.fromarray(DAMAGE[name](truth)).save(tmp_path / name, quality=70)
    lanczos = Image.open(tmp_path / name).resize(truth.shape[1::-1], Image.Resampling.LANCZOS)
    assert psnr(upscaled(tmp_path / name), truth) > psnr(np.asarray(lanczos), truth) + 0.3


@pytest.mark.parametrize(("blur", "least"), [(0, 1), (0.6, 1.2)])
def test_a_jpeg_of_a_million_pixels_beats_lanczos(tmp_path, blur, least):
    truth = np.asarray(mosaic(2400, 1800))
    small = noisy(sampled(truth, blur=blur) if blur else bicubic(truth), 2)
    Image.fromarray(small).save(tmp_path / "a.jpg", quality=90)
    plain = lanczos(np.asarray(Image.open(tmp_path / "a.jpg")))
    assert psnr(upscaled(tmp_path / "a.jpg"), truth) > psnr(plain, truth) + least


def test_a_turned_jpeg_gains_as_much_as_an_upright_one(tmp_path):
    truth = photo("astronaut")[:282, 96:374]  # not whole blocks, so turning moves the grid
    small, exif = Image.fromarray(bicubic(truth)), Image.Exif()
    exif[0x0112] = 6
    small.save(tmp_path / "upright.jpg", quality=40)
    small.save(tmp_path / "turned.jpg", quality=40, exif=exif)
    turned_back = np.rot90(upscaled(tmp_path / "turned.jpg"))
    assert psnr(turned_back, truth) == pytest.approx(psnr(upscaled(tmp_path / "upright.jpg"), truth), abs=0.06)


@pytest.mark.parametrize("name", ["everything.jpg", "bicubic.webp"])
def test_stating_what_was_reported_gives_the_same_pixels(selfsr, tmp_path, name):
    Image.fromarray(DAMAGE[name](photo("astronaut")[:192, 144:336])).save(tmp_path / name, quality=70)
    assumed = json.loads(selfsr("upscale", name, "-o", "auto.png", "--json").stdout)["degradation"]
    assert assumed["compression"] > 0
    pinned = upscaled(tmp_path / name, config={"degradation": assumed})
    np.testing.assert_array_equal(pinned, Image.open(tmp_path / "auto.png"))


def test_pixel_art_gets_no_colour_beyond_those_it_had(tmp_path):
    palette = np.uint8([[60, 60, 90], [200, 80, 70], [90, 190, 110]])
    Image.fromarray(palette[np.random.default_rng(0).integers(0, 3, (16, 16))].repeat(2, 0)).save(tmp_path / "art.png")
    result = upscaled(tmp_path / "art.png")
    assert (result >= palette.min(axis=0)).all()
    assert (result <= palette.max(axis=0)).all()


def test_the_damage_script_reports_gains(tmp_path):
    Image.fromarray(photo("astronaut")[:192, 144:336]).save(tmp_path / "face.png")
    script = Path(__file__).parents[2] / "scripts" / "damage.py"
    command = [sys.executable, script, tmp_path, "-s", "1.5", "-k", "jpeg-as-png"]
    row = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1].split("|")
    assert (row[1].strip(), row[6].strip()) == ("jpeg-as-png", "face")
    assert float(row[5]) > 0.3


@pytest.mark.parametrize("scale", [2, 3])
def test_a_smooth_scene_is_not_taken_for_a_blurred_one(scale):
    result = selfsr_cli.upscale(bicubic(WAVES, scale), scale)
    assert result[9:-9, 9:-9].std() == pytest.approx(WAVES[9:-9, 9:-9].std(), rel=0.03)  # deblurring adds over 10%


@pytest.mark.parametrize("name", ["astronaut", "coffee", "camera"])
def test_box_filtered_input_gains_most_of_what_stating_it_would(name):
    truth = photo(name)
    small = box(truth)
    lanczos = psnr(np.asarray(Image.fromarray(small.squeeze()).resize(truth.shape[1::-1], Image.LANCZOS)), truth)
    stated = selfsr_cli.upscale(small, 2, config={"degradation": {"resample": "area", "blur": 0}})
    assert psnr(selfsr_cli.upscale(small, 2), truth) - lanczos > 0.65 * (psnr(stated, truth) - lanczos)


@pytest.mark.parametrize("reduce", [box, sampled])
def test_the_moire_of_a_fine_weave_is_not_made_worse(reduce):
    y, x = np.mgrid[:288, :288]
    weave = 1 + 0.25 * np.sin(1.75 * x + 0.5 * y + 4 * np.sin(y / 40)) * (x > 200)
    truth = to_bytes(photo("astronaut")[:288, 96:384] * weave[..., None])
    assert gain(reduce(truth), truth) > -0.1


@pytest.mark.parametrize("sigma", [2, 4, 10])
def test_a_field_without_edges_keeps_its_contrast(sigma):
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(400, 400)), sigma)
    truth = to_bytes(128 + 30 * field / field.std())
    assert psnr(selfsr_cli.upscale(bicubic(truth)), truth) > 42


@pytest.mark.parametrize("reduce", [bicubic, sampled])
def test_pure_waves_are_no_worse_than_lanczos(reduce):
    assert gain(reduce(WAVES), WAVES) > 0

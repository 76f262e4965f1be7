"""A measured blur kernel, in `degrade` and in `upscale`."""

import json

import numpy as np
import pytest
from core.running import psnr
from PIL import Image
from scipy import io, ndimage
from skimage import data

import selfsr_cli
from selfsr_cli.config.loading import load_settings
from selfsr_cli.config.printing import as_yaml
from selfsr_cli.core.frame import Frame
from selfsr_cli.evaluation.degrading import degraded

TRUTH = data.astronaut()[40:280, 140:380]
Y, X = np.mgrid[-6:7, -6:7]
KERNELS = {
    "slanted": np.exp(-np.square(X + Y) / 25 - np.square(X - Y) / 4),
    "defocus": 1.0 * (np.hypot(X, Y) <= 3.2),
    "comet": np.exp(-np.square(Y) / 1.5) * np.where(X < 0, np.exp(-np.square(X) / 1.5), np.exp(-X / 2.5)),
}


def stating(folder, taps, **more):
    np.save(folder / "psf.npy", taps)
    return {"degradation": {"kernel": folder / "psf.npy", **more}}


def blurred(taps, scale=3):
    """By SciPy. At an odd scale, the centres of the small pixels are pixels of the large image."""
    large = ndimage.convolve(TRUTH.astype(float), taps[..., None] / taps.sum())
    return np.uint8(large[scale // 2 :: scale, scale // 2 :: scale] + 0.5)


@pytest.mark.parametrize("name", KERNELS)
def test_degrade_convolves_and_samples(tmp_path, name):
    low, _ = degraded(Frame(TRUTH), 3, load_settings(stating(tmp_path, KERNELS[name])).settings)
    assert np.abs(low.pixels - blurred(KERNELS[name]).astype(int)).max() <= 1


@pytest.mark.parametrize("name", KERNELS)
def test_upscale_gains_from_knowing_it(tmp_path, name):
    low = blurred(KERNELS[name])
    known, guessed = (selfsr_cli.upscale(low, 3, config) for config in (stating(tmp_path, KERNELS[name]), None))
    assert psnr(known, TRUTH) > psnr(guessed, TRUTH) + 1.5


@pytest.mark.parametrize(("unit", "sigma"), [("output", 2.1), ("input", 0.7)])
def test_a_gaussian_does_as_well_as_its_blur(tmp_path, unit, sigma):
    def gaussian(sigma):
        return np.exp(-(X * X + Y * Y) / (2 * sigma**2))

    configs = stating(tmp_path, gaussian(sigma), blur_unit=unit), {"degradation": {"blur": 2.1, "resample": "point"}}
    by_file, by_sigma = (psnr(selfsr_cli.upscale(blurred(gaussian(2.1)), 3, config), TRUTH) for config in configs)
    assert by_file > by_sigma - 0.3


def test_it_is_read_from_text_arrays_and_images_beside_the_settings_file(tmp_path):
    taps = np.array([[0, 1, 0], [1, 4, 2]], np.uint8)
    np.save(tmp_path / "K.npy", taps), io.savemat(tmp_path / "K.mat", {"Kernel": taps})
    (tmp_path / "K: 1.csv").write_text("0, 1, 0\r\n1, 4, 2\r\n")
    Image.fromarray(taps).save(tmp_path / "K.png")
    for name in ("K.npy", "K.mat", "K: 1.csv", "K.png"):
        (tmp_path / "mine.yaml").write_text(f"degradation:\n  kernel: '{name}'\n")
        settings = load_settings(tmp_path / "mine.yaml").settings
        assert np.allclose(settings.degradation.kernel.taps, taps / 8)
        (tmp_path / "shown.yaml").write_text(as_yaml(settings))
        assert load_settings(tmp_path / "shown.yaml").settings == settings


@pytest.mark.parametrize(
    ("content", "more", "cause"),
    [
        (None, {}, "no such file"),
        ("", {}, "cannot be read"),
        ("one two", {}, "cannot be read"),
        ("1 -1", {}, "positive"),
        ("1 nan", {}, "finite"),
        ("1 " * 200, {}, "at most 129"),
        ("1 2 1", {"blur": 1}, "takes the place of degradation.blur"),
    ],
    ids=range(7),
)
def test_a_bad_one_is_refused_with_the_cause(tmp_path, content, more, cause):
    if content is not None:
        (tmp_path / "psf.txt").write_text(content)
    with pytest.raises(selfsr_cli.SettingsError, match=cause):
        load_settings({"degradation": {"kernel": tmp_path / "psf.txt", **more}})


def test_a_rerun_notices_new_values_in_it(selfsr, tmp_path):
    Image.fromarray(TRUTH[:32, :32]).save(tmp_path / "a.png")
    reasons = []
    for content in ("1 2 1", "2 4 2", "1 1 1"):
        (tmp_path / "psf.txt").write_text(content)
        reasons.append(
            json.loads(selfsr("upscale", "a.png", "--set", "degradation.kernel=psf.txt", "--json").stdout)["reason"]
        )
    assert reasons == ["new", "up to date", "settings changed"]

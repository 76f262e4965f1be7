"""The encoding options and the hard kinds of picture, through the real command."""

import numpy as np
import pytest
import tifffile
from images.pictures import by_opencv, doubled, error, opened, raw_png, saved, smooth
from PIL import Image


def test_a_pipe_keeps_the_format_and_takes_the_encoding_options(selfsr):
    source = saved(smooth(), "JPEG", dpi=(100, 100), comment=b"private")
    options = ["-c", "fast", "--quality", 50, "--dpi", "scale", "--strip"]
    result = opened(selfsr("upscale", "-", "-o", "-", *options, input=source, text=False).stdout)
    assert (result.format, result.size, result.info["dpi"]) == ("JPEG", (72, 40), (200, 200))
    assert result.quantization == opened(saved(smooth(), "JPEG", quality=50)).quantization
    assert "comment" not in result.info


def test_a_folder_of_hard_cases(selfsr, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    hidden = smooth(4)
    hidden[:, 18:] = (0, 255, 0, 0)
    hidden[:, :18] = (200, 0, 0, 255)
    (folder / "dot.png").write_bytes(raw_png([np.full((1, 1, 3), 40_000, np.uint16)]))
    (folder / "hidden.png").write_bytes(raw_png([hidden]))
    (folder / "scan.tif").write_bytes(saved(smooth(), "TIFF", "1", compression="group4"))
    (folder / "ink.jpg").write_bytes(saved(smooth(), "JPEG", "CMYK", quality=95))
    heights = smooth(1, np.float32)[..., 0] * 5000 - 1000
    tifffile.imwrite(folder / "heights.tif", heights)
    tifffile.imwrite(folder / "holes.tif", np.where(heights > 2000, np.nan, heights))

    selfsr("upscale", "in", "-o", "out", "-c", "fast")

    out = tmp_path / "out"
    assert np.array_equal(np.isnan(tifffile.imread(out / "holes.tif")), doubled(heights > 2000))
    assert (by_opencv((out / "dot.png").read_bytes()) == 40_000).all()
    shown = np.array(Image.open(out / "hidden.png"))
    assert shown[shown[..., 3] > 0, 1].max() <= 1
    assert Image.open(out / "scan.tif").mode == "L"
    assert error(Image.open(out / "ink.jpg").reduce(2), Image.open(folder / "ink.jpg")) < 2
    result = by_opencv((out / "heights.tif").read_bytes())
    assert (result.min(), result.max()) == pytest.approx((heights.min(), heights.max()), abs=200)

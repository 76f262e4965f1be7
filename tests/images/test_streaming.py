"""Large outputs pass through the encoder a few strips at a time, and failures come out of it unchanged."""

import errno
import weakref
from concurrent.futures import CancelledError
from io import BytesIO

import numpy as np
import pytest
import pyvips
from images.pictures import by_opencv, convert, doubled, error, raw_png, saved, smooth
from PIL import Image

from selfsr_cli.core.frame import Frame
from selfsr_cli.images import vips
from selfsr_cli.images.codecs import png_chunks, tiff_writing
from selfsr_cli.images.formats import FORMATS, Encoding
from selfsr_cli.images.picture import PlainPicture
from selfsr_cli.images.writing import write_picture

STRIP = smooth(size=(50, 300))


@pytest.fixture(autouse=True)
def everything_streams(monkeypatch):
    monkeypatch.setattr(vips, "_GATHERED_BYTES", 0)


def write(file, strips, format, count=40):
    write_picture(file, PlainPicture(Frame(STRIP)), [(50 * count, 300)], [strips], Encoding(format))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("size", [(1, 1), (3, 700), (131, 17)])
def test_png_is_exact_across_blocks_of_rows(channels, dtype, size, monkeypatch):
    monkeypatch.setattr(png_chunks, "_BLOCK_BYTES", 500)
    pixels = smooth(channels, dtype, size)
    expected = doubled(pixels)[..., [0, 0, 0, 1]] if channels == 2 else doubled(pixels)
    assert np.array_equal(by_opencv(convert(raw_png([pixels]), "png")), expected)


@pytest.mark.parametrize(
    ("mode", "format"),
    [("CMYK", "jpeg"), ("RGB", "jpeg"), ("RGBA", "gif"), ("RGBA", "avif"), ("L", "jpeg"), ("I;16", "avif")],
)
def test_streaming_gives_the_same_file(mode, format, monkeypatch):
    source = saved(smooth(1, np.uint16), "TIFF") if mode == "I;16" else saved(smooth(), "TIFF", mode)
    streamed = convert(source, format)
    monkeypatch.undo()
    assert streamed == convert(source, format)


@pytest.mark.parametrize("format", ["png", "jpeg", "tiff"])
def test_only_a_few_strips_are_alive_at_once(format):
    made, alive = [], []

    def strips():
        for _ in range(40):
            alive.append(sum(each() is not None for each in made))
            made.append(weakref.ref(strip := STRIP.copy()))
            yield strip

    file = BytesIO()
    write(file, strips(), format)
    assert max(alive) <= 3
    assert error(by_opencv(file.getvalue()), np.tile(STRIP, (40, 1, 1))) < 2


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("failure", [CancelledError(), KeyboardInterrupt(), ValueError("in the core")])
@pytest.mark.parametrize("good", [0, 39])
def test_what_the_strips_raise_comes_out_unchanged(format, failure, good, capfd):
    def strips():
        yield from [STRIP] * good
        raise failure

    with pytest.raises(type(failure)) as raised:
        write(BytesIO(), strips(), format)
    assert raised.value is failure
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("format", ["png", "jpeg", "tiff", "gif"])
def test_a_full_disk_is_reported_as_such(format, capfd):
    class SmallDisk(BytesIO):
        def write(self, data):
            if self.tell() + len(data) > 3000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    with pytest.raises(OSError, match="No space"):
        write(SmallDisk(), [STRIP] * 40, format)
    assert capfd.readouterr().err == ""


def test_a_tiff_too_large_for_32_bit_offsets_is_bigtiff(monkeypatch):
    monkeypatch.setattr(tiff_writing, "_LARGEST_CLASSIC", 1000)
    exif = Image.Exif()
    exif[0x8769] = {0x9003: "2020:01:02 03:04:05"}
    output = convert(saved(smooth(), "PNG", exif=exif), "tiff")
    assert output.startswith(b"II+\0")
    assert np.array_equal(pyvips.Image.new_from_buffer(output, "").numpy(), doubled(smooth()))
    assert b"2020:01:02 03:04:05" in convert(output, "jpeg")

"""What is kept, what is revised and what is stripped."""

import struct
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
import pyvips
from hypothesis import given
from hypothesis import strategies as st
from images.pictures import XMP, convert, opened, raw_png, saved, smooth
from PIL import Image, IptcImagePlugin, PngImagePlugin
from PIL.TiffImagePlugin import IFDRational

from selfsr_cli.images.formats import FORMATS
from selfsr_cli.images.record import read_record

WITH_METADATA = ["jpeg", "png", "tiff", "webp", "avif"]
ICC = pyvips.Image.profile_load("p3")
ARTIST = "Zoë 写真".encode()
IPTC = b"\x1c\x02\x78\x00\x07caption"


def camera_exif():
    exif = Image.Exif()
    exif.update({271: "Maker", 274: 6, 282: 300, 283: 300, 296: 2, 315: ARTIST})
    exif.get_ifd(0x8769).update({0x9003: "2020:01:02 03:04:05", 0x9204: IFDRational(-1, 3), 0xA002: 36, 0xA003: 20})
    exif.get_ifd(0x8825).update({1: "N", 2: (IFDRational(51), IFDRational(30), IFDRational(1, 2))})
    return exif


def camera_jpeg(exif=None, xmp=XMP):
    photoshop = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(IPTC)) + IPTC
    extra = b"\xff\xed" + struct.pack(">H", len(photoshop) + 2) + photoshop
    return saved(smooth(), "JPEG", exif=exif or camera_exif(), xmp=xmp, icc_profile=ICC, comment=b"a note", extra=extra)


def dpi_of(image):
    exif = image.getexif()
    found = (exif.get(282), exif.get(283)) if image.format in ("WEBP", "AVIF") else image.info.get("dpi")
    return tuple(round(float(each)) for each in found)


@pytest.mark.parametrize("format", WITH_METADATA)
@pytest.mark.parametrize("through", WITH_METADATA)
def test_metadata_is_kept_through_any_two_formats(through, format):
    result = Image.open(BytesIO(convert(convert(camera_jpeg(), through), format)))
    exif = result.getexif()
    photo = exif.get_ifd(0x8769)
    assert (exif[271], exif[315].encode("latin-1"), exif.get(274, 1)) == ("Maker", ARTIST, 1)
    assert (photo[0x9003], photo[0x9204]) == ("2020:01:02 03:04:05", IFDRational(-1, 3))
    assert (photo[0xA002], photo[0xA003]) == result.size == (80, 144)
    assert exif.get_ifd(0x8825)[2] == (51, 30, 0.5)
    assert result.info["icc_profile"] == ICC
    assert dpi_of(result) == (300, 300)
    packet = result.info["xmp"]
    assert "Tōkyō & more" in "".join(ElementTree.fromstring(packet).itertext())
    assert b"Dimension" not in packet and b"Thumbnails" not in packet


def test_iptc_and_comments_are_kept():
    result = opened(convert(convert(camera_jpeg(), "tiff"), "jpeg"))
    assert IptcImagePlugin.getiptcinfo(result) == {(2, 120): b"caption"}
    assert opened(convert(camera_jpeg(), "jpeg")).info["comment"] == b"a note"
    assert opened(convert(camera_jpeg(), "png")).text["Comment"] == "a note"
    assert opened(convert(convert(camera_jpeg(), "gif"), "gif", record="")).info["comment"] == b"a note"


def test_the_thumbnail_goes():
    thumbnail = saved(smooth(seed=5), "JPEG")
    first = struct.pack("<HHHI4sI", 1, 271, 2, 4, b"Cam", 26)
    second = struct.pack("<H" + "HHII" * 2 + "I", 2, 513, 4, 1, 56, 514, 4, 1, len(thumbnail), 0)
    output = convert(camera_jpeg(b"Exif\0\0II*\0\x08\0\0\0" + first + second + thumbnail), "jpeg")
    assert opened(output).getexif()[271] == "Cam"
    assert thumbnail[-200:] not in output


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(6, 260), st.binary(min_size=1, max_size=4), st.sampled_from(["jpeg", "png", "tiff"]))
def test_broken_exif_does_not_cost_the_picture(place, junk, format):
    block = camera_exif().tobytes()
    source = raw_png([smooth()], [(b"eXIf", (block[:place] + junk + block[place + len(junk) :])[6:])])
    assert sorted(pyvips.Image.new_from_buffer(convert(source, format), "").numpy().shape) == [3, 40, 72]


@pytest.mark.parametrize("format", FORMATS)
def test_strip_leaves_only_what_affects_the_look(format):
    output = convert(camera_jpeg(), format, strip=True)
    assert not any(private in output for private in (b"Maker", b"2020:01", b"dc:source", b"caption", b"a note"))
    if format in WITH_METADATA:
        result = opened(output)
        assert 0x8825 not in result.getexif()
        assert (result.info["icc_profile"], dpi_of(result)) == (ICC, (300, 300))


@pytest.mark.parametrize("format", WITH_METADATA)
@pytest.mark.parametrize(("choice", "expected"), [("scale", 600), (150, 150)])
def test_dpi_can_be_scaled_or_set(format, choice, expected):
    result = opened(convert(camera_jpeg(), format, dpi=choice))
    assert dpi_of(result) == (expected, expected)
    assert result.getexif()[282] == pytest.approx(expected)


def test_no_dpi_is_invented():
    source = saved(smooth(), "PNG")
    assert "dpi" not in opened(convert(source, "png")).info
    assert opened(convert(source, "jpeg")).info["jfif_unit"] == 0
    assert not {282, 283, 296} & set(opened(convert(source, "tiff")).tag_v2)


def test_unequal_dpi_turns_with_the_picture():
    exif = Image.Exif()
    exif[274] = 6
    assert dpi_of(opened(convert(saved(smooth(), "JPEG", exif=exif, dpi=(204, 98)), "jpeg"))) == (98, 204)


def test_png_text_and_gamma_are_kept_wherever_they_lie():
    info = PngImagePlugin.PngInfo()
    info.add_text("Latin", "café")
    info.add_text("Zipped", "word " * 50, zip=True)
    info.add_itxt("Title", "日本\n\x1b[2J", lang="ja")
    chunks = [chunk[:2] for chunk in info.chunks]
    source = raw_png([smooth()], [(b"gAMA", (55_000).to_bytes(4)), chunks[0]], chunks[1:])
    result = opened(convert(source, "png", record=""))
    assert (result.text, result.info["gamma"]) == (opened(source).text, 0.55)
    stripped = opened(convert(source, "png", record="", strip=True))
    assert (stripped.text, stripped.info["gamma"]) == ({}, 0.55)


def test_exif_stored_as_png_text_is_applied_and_revised():
    block = camera_exif().tobytes()
    text = b"Raw profile type exif\0\nexif\n%d\n%s\n" % (len(block), block.hex().encode())
    result = opened(convert(raw_png([smooth()], after=[(b"tEXt", text), (b"tEXt", b"exif:Orientation\x006")]), "png"))
    assert (result.size, result.getexif()[274], result.getexif()[271]) == ((40, 72), 1, "Maker")
    assert list(result.text) == ["selfsr"]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("strip", [False, True])
def test_the_record_replaces_the_sources_own(format, strip, tmp_path):
    output = convert(convert(camera_jpeg(), format, record="old:1"), format, record="new:2", strip=strip)
    (tmp_path / "out").write_bytes(output)
    assert read_record(tmp_path / "out") == "new:2"
    assert (output.count(b"new:2"), output.count(b"old:1")) == (1, 0)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("frames", [1, 2])
def test_the_record_is_found_beside_large_metadata_and_pixels(format, frames, tmp_path):
    if frames > 1 and format in ("jpeg", "tga"):
        pytest.skip("it has one frame")
    packet = XMP.replace(b"more", b"long " * 80_000)
    pixels = np.random.default_rng(0).integers(0, 256, (frames, 150, 200, 3), np.uint8)
    source = raw_png(list(pixels), [(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + packet)])
    (tmp_path / "out").write_bytes(convert(source, format))
    assert read_record(tmp_path / "out") == "test:1"


@pytest.mark.parametrize("length", [0, 100, 4096, 300_000])
def test_other_files_have_no_record(length, tmp_path):
    (tmp_path / "other").write_bytes(bytes(length))
    assert read_record(tmp_path / "other") is None

"""Whatever an output states is true of it, and whatever it cannot state is told."""

import json
import re
import struct
from io import BytesIO
from xml.etree import ElementTree

import cv2
import imagecodecs
import numpy as np
import pytest
import pyvips
from images.pictures import XMP, by_opencv, convert, doubled, error, lost, opened, raw_png, read, saved, smooth
from PIL import Image, ImageCms

from selfsr_cli.images.formats import FORMATS
from selfsr_cli.images.reading import open_picture

P3 = pyvips.Image.profile_load("p3")


def packet(content, about=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<r:Description r:about="{about}" xmlns:a="http://ns.adobe.com/xmp/sType/Area#" '
        'xmlns:m="http://ns.microsoft.com/photo/1.2/t/Region#" xmlns:i="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" '
        'xmlns:p="http://ns.google.com/photos/1.0/panorama/" xmlns:t="http://ns.adobe.com/tiff/1.0/" xmlns:o="urn:o">'
        f"{content}</r:Description></r:RDF></x:xmpmeta>"
    ).encode()


def properties(xmp):
    nodes = list(ElementTree.fromstring(xmp).iter())
    pairs = [(node.tag, node.text) for node in nodes] + [pair for node in nodes for pair in node.attrib.items()]
    return {name.rpartition("}")[2]: value for name, value in pairs}


def metadata(data):
    return open_picture(BytesIO(data)).metadata()


def segment(marker, content):
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


@pytest.mark.parametrize("orientation", range(1, 9))
def test_regions_stay_on_the_face(orientation):
    pixels = np.zeros((20, 40, 1), np.uint8)
    pixels[2:6, 8:20] = 255
    regions = packet(
        f"<t:Orientation>{orientation}</t:Orientation>"
        '<o:mwg a:x="0.35" a:y="0.2" a:w="0.3" a:h="0.2"/>'
        '<o:microsoft r:parseType="Resource"><m:Rectangle>0.2, 0.1, 0.3, 0.2</m:Rectangle></o:microsoft>'
        '<o:iptc i:rbUnit="pixel" i:rbX="8" i:rbY="2" i:rbW="12" i:rbH="4"/>'
    )
    result = opened(convert(raw_png([pixels], [(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + regions)]), "png"))
    found, box = properties(result.info["xmp"]), np.array(cv2.boundingRect(np.array(result)))
    shares = box / (result.size * 2)
    assert [float(found[key]) for key in ("rbX", "rbY", "rbW", "rbH")] == pytest.approx(box)
    assert [float(part) for part in found["Rectangle"].split(",")] == pytest.approx(shares)
    assert [float(found[key]) for key in "xywh"] == pytest.approx([*(shares[:2] + shares[2:] / 2), *shares[2:]])
    assert "Orientation" not in found


def test_a_panorama_states_its_new_size():
    stated = packet(
        "<p:FullPanoWidthPixels>72</p:FullPanoWidthPixels><p:CroppedAreaTopPixels>8</p:CroppedAreaTopPixels>"
    )
    found = properties(opened(convert(saved(smooth(), "JPEG", xmp=stated), "jpeg")).info["xmp"])
    assert (found["FullPanoWidthPixels"], found["CroppedAreaTopPixels"]) == ("144", "16")


def test_xmp_keeps_its_subject_and_text_that_looks_like_markup():
    text = '<o:a o:b="one&#10;two"/><o:c>tiff:Orientation="6" &lt;tiff:ImageWidth/></o:c>'
    xmp = opened(convert(saved(smooth(), "JPEG", xmp=packet(text, "uuid:1")), "jpeg")).info["xmp"]
    assert re.findall(rb'about="(.*?)"', xmp) == [b"uuid:1"] * 2
    assert (properties(xmp)["b"], properties(xmp)["c"]) == ("one\ntwo", 'tiff:Orientation="6" <tiff:ImageWidth/>')


@pytest.mark.parametrize("format", ["png", "jpeg", "tiff", "webp", "gif", "avif", "jxl"])
@pytest.mark.parametrize("dpi", ["keep", "scale", 300])
def test_pixels_keep_their_shape(format, dpi):
    found = metadata(convert(raw_png([smooth()], [(b"pHYs", struct.pack(">IIB", 2, 3, 0))]), format, dpi=dpi))
    across, down = found.dpi or found.shape or found.exif.density
    assert down / across == pytest.approx(1.5, 1e-3)


def test_a_fax_keeps_its_shape_at_a_stated_dpi():
    assert opened(convert(saved(smooth(), "TIFF", dpi=(200, 100)), "tiff", dpi=300)).info["dpi"] == (300, 150)


@pytest.mark.parametrize(("format", "strip"), [("jpeg", True), ("png", False), ("webp", True)])
def test_adobe_rgb_that_only_exif_states_becomes_a_profile(format, strip):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    profile = opened(convert(saved(smooth(), "JPEG", exif=exif), format, strip=strip)).info["icc_profile"]
    green = ImageCms.profileToProfile(
        Image.new("RGB", (1, 1), (144, 255, 60)), BytesIO(profile), ImageCms.createProfile("sRGB")
    )
    assert error(green, [[[0, 255, 0]]]) < 6


def test_chromaticities_become_a_profile():
    adobe = struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)
    assert opened(convert(raw_png([smooth()], [(b"cHRM", adobe)]), "jpeg")).info["icc_profile"]


@pytest.mark.parametrize("quality", [None, 80])
def test_hdr_avif_says_the_same_in_its_box_and_its_coded_pixels_beside_a_profile(quality):
    chunks = [(b"cICP", b"\x09\x10\0\1"), (b"iCCP", b"p\0\0" + imagecodecs.zlib_encode(P3))]
    output = convert(raw_png([smooth(4, np.uint16)], chunks), "avif", quality=quality)
    assert (metadata(output).cicp, metadata(output).icc) == ((9, 16), P3)
    # Without the box, libavif goes by the AV1 header, which holds the two numbers as 16 bits in a row.
    coded = output[output.index(b"mdat") :][:40]
    assert f"{9:08b}{16:08b}" in "".join(f"{byte:08b}" for byte in coded)
    assert b"cICP\x09\x10" in convert(output, "png")


def test_code_points_overrule_a_profile_in_png():
    source = raw_png([smooth()], [(b"cICP", b"\1\x0d\0\1"), (b"iCCP", b"p\0\0" + imagecodecs.zlib_encode(P3))])
    assert b"cICP\1\x0d" in convert(source, "png")
    assert "icc_profile" not in opened(convert(source, "jpeg")).info


def test_narrow_range_is_stated_or_expanded():
    source = raw_png([np.array([[[16] * 3, [235] * 3]], np.uint8)], [(b"cICP", b"\1\1\0\0")])
    assert b"cICP\1\1\0\0" in convert(source, "png")
    assert np.unique(by_opencv(convert(source, "tiff"))).tolist() == [0, 255]


def test_limited_range_grey_avif_reaches_black():
    pixels = read(saved(np.tile(np.uint8([0, 255]), (8, 4))[..., None], "AVIF", range="limited", quality=100))[0].pixels
    assert (pixels.min(), pixels.max()) == (0, 255)


@pytest.mark.parametrize("format", ["avif", "jxl", "webp"])
def test_lossless_stays_lossless_beside_a_profile(format):
    pixels = np.random.default_rng(0).integers(0, 256, (8, 10, 4), np.uint8) // 128 * 255
    output = convert(convert(saved(pixels, "PNG", icc_profile=P3), format), format)
    assert np.array_equal(read(output)[0].pixels, doubled(doubled(pixels)))
    assert metadata(output).icc == P3


def test_a_nearly_full_exif_block_is_kept_and_an_overfull_one_loses_only_its_longest_tag():
    exif = Image.Exif()
    exif.update({271: "Maker", 0x8769: {0x927C: b"n" * 65_440, 0x9003: "2020"}})
    assert len(opened(convert(saved(smooth(), "JPEG", exif=exif), "jpeg")).getexif().get_ifd(0x8769)[0x927C]) == 65_440
    exif[0x8769] = {0x927C: b"n" * 70_000, 0x9003: "2020"}
    source = saved(smooth(), "PNG", exif=exif)
    result = opened(convert(source, "jpeg")).getexif()
    assert (result[271], result.get_ifd(0x8769), lost(source, "jpeg")) == (
        "Maker",
        {0x9003: "2020"},
        ["the longest EXIF tags"],
    )


@pytest.mark.parametrize("format", ["jpeg", "png", "tiff", "webp", "avif", "jxl"])
def test_utf8_tags_of_exif_3_are_kept(format):
    rights = "© Société\0".encode()
    block = b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<HHHIII", 1, 33432, 129, len(rights), 26, 0) + rights
    output = convert(saved(smooth(), "JPEG", exif=block), format)
    assert struct.pack("<HHI", 33432, 129, len(rights)) in output and rights in output


def test_a_big_endian_user_comment_can_be_read_in_tiff():
    exif = Image.Exif()
    exif.endian = ">"
    exif[0x8769] = {0x9286: b"UNICODE\0" + "写真".encode("utf-16-be")}
    assert b"UNICODE\0" + "写真".encode("utf-16-le") in convert(saved(smooth(), "JPEG", exif=exif), "tiff")


def test_large_xmp_goes_into_a_jpegs_extension_and_comes_back():
    long = XMP.replace(b"more", b"long " * 40_000).replace(b"exif:PixelXDimension", b"dc:format")
    source = raw_png([smooth()], [(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + long)])
    jpeg = convert(source, "jpeg")
    assert properties(opened(jpeg).info["xmp"])["format"] == "36"
    assert properties(opened(convert(jpeg, "png")).info["xmp"])["source"].count("long") == 40_000
    assert not lost(source, "jpeg")


@pytest.mark.parametrize("through", ["png", "jpeg", "tiff"])
def test_large_iptc_is_kept(through):
    iptc = (b"\x1c\x02\x19\x03\xe8" + b"k" * 1000) * 70
    text = b"Raw profile type iptc\0\niptc\n%d\n%s\n" % (len(iptc), iptc.hex().encode())
    assert metadata(convert(convert(raw_png([smooth()], [(b"tEXt", text)]), through), "jpeg")).iptc == iptc


def test_a_profile_after_the_frame_header_is_kept():
    data = saved(smooth(), "JPEG")
    scan = data.index(b"\xff\xda")
    late = data[:scan] + segment(0xE2, b"ICC_PROFILE\0\1\1" + P3) + data[scan:]
    assert opened(convert(late, "jpeg")).info["icc_profile"] == P3


@pytest.mark.parametrize("format", FORMATS)
def test_png_text_is_kept_or_its_loss_is_told(format):
    source = raw_png([smooth()], [(b"tEXt", b"Author\0Ann"), (b"tEXt", b"Software\0a tool")])
    assert (b"Ann" in convert(source, format), lost(source, format)) == (
        (False, ["text"]) if format == "tga" else (True, [])
    )
    assert not lost(source, format, strip=True)


def test_a_loss_is_one_warning_and_the_file_is_done(selfsr, tmp_path):
    exif = Image.Exif()
    exif[315] = "Ann"
    (tmp_path / "a.jpg").write_bytes(saved(smooth(), "JPEG", exif=exif, xmp=XMP))
    done = selfsr("upscale", "a.jpg", "-f", "gif", "-m", "nearest", "--json")
    line = json.loads(done.stdout)
    assert (line["status"], line["notes"]) == ("done", ["not kept: EXIF", "not kept: XMP"])
    assert done.stderr == "Warning: a.jpg: not kept: EXIF; not kept: XMP.\n"

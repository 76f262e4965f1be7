"""The formats: how each is recognised, what it can hold, and the user's choices about encoding."""

from dataclasses import dataclass
from typing import Literal

DEFAULT_QUALITY = 95
WEB_QUALITY = 90  # below it, a JPEG gets subsampled chroma and optimised tables
_TAGS = frozenset({"icc", "shape", "exif", "xmp"})


@dataclass(frozen=True)
class Format:
    name: str  # also that of its module in codecs/
    title: str
    suffixes: tuple[str, ...]
    signature: bytes  # a pattern for the start of a file
    longest_side: int = 0  # 0 if it is only read
    depths: tuple[int, ...] = (8,)  # bits in a sample; 32 stands for float, signed and wider types
    colours: tuple[int, ...] = (1, 3)  # grey, RGB, CMYK
    alpha: bool = True
    animation: bool = False
    pages: bool = False
    bands: bool = False  # besides colour and alpha
    holds: frozenset[str] = frozenset()  # which fields of Metadata
    encoder_bytes: int = 0  # memory that the encoder takes for each pixel of a frame; 0 if it streams

    @property
    def suffix(self) -> str:
        return self.suffixes[0]


# A file belongs to the first whose signature it matches. TGA has none, only a plausible header.
# fmt: off
READABLE = (
    Format("png", "PNG", (".png", ".apng"), rb"\x89PNG\r\n\x1a\n", 1_000_000, (8, 16),
           animation=True, holds=_TAGS | {"cicp", "iptc", "comments"}),
    Format("jpeg", "JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), rb"\xff\xd8\xff", 65_500, (8,), (1, 3, 4),
           alpha=False, holds=_TAGS | {"iptc", "comments"}),
    Format("tiff", "TIFF", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", 10_000_000, (8, 16, 32), (1, 3, 4),
           pages=True, bands=True, holds=_TAGS | {"iptc", "comments", "calibration"}),
    Format("webp", "WebP", (".webp",), rb"RIFF....WEBP", 16_383, colours=(3,),
           animation=True, holds=_TAGS, encoder_bytes=32),
    Format("gif", "GIF", (".gif",), rb"GIF8[79]a", 65_535, colours=(3,),
           animation=True, holds=frozenset({"shape", "comments"}), encoder_bytes=20),
    Format("avif", "AVIF", (".avif",), rb"....ftyp(?:....){0,8}avi[fs]", 16_384, (8, 10, 12),
           animation=True, holds=_TAGS | {"cicp"}, encoder_bytes=48),
    Format("jxl", "JPEG XL", (".jxl",), rb"\xff\x0a|\0\0\0\x0cJXL ", 1_000_000, (8, 16, 32),
           animation=True, holds=_TAGS | {"cicp"}, encoder_bytes=64),
    Format("heic", "HEIC", (".heic", ".heif", ".hif"), rb"....ftyp(?:hei[cxms]|hev[cx]|m[is]f1)"),
    Format("bmp", "BMP", (".bmp",), rb"BM.{12}.\0\0\0"),
    Format("dds", "DDS", (".dds",), rb"DDS \x7c\0\0\0"),
    Format("pnm", "PNM", (".pnm", ".pbm", ".pgm", ".ppm", ".pam", ".pfm"), rb"P[1-7Ff]\s"),
    Format("jpeg2000", "JPEG 2000", (".jp2", ".j2k", ".jpf", ".jpx"), rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51"),
    BOOK := Format("cbz", "CBZ", (".cbz",), rb"PK\x03\x04"),
    Format("tga", "TGA", (".tga",), rb".[\0\1][\1\2\3\x09\x0a\x0b].{13}[\x08\x0f\x10\x18\x20][\0-\x3f]", 65_535,
           encoder_bytes=12),
)
# fmt: on
FORMATS = {each.name: each for each in READABLE if each.longest_side}  # that a picture can be written in
INPUT_SUFFIXES = frozenset(suffix for each in READABLE for suffix in each.suffixes)
_RAW = "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw x3f"
_DOCUMENTS = "ai cb7 cbr djvu emf eps kra pdf psb psd svg wmf xcf"
_OTHERS = "bpg czi dcm exr fits hdr icns ico jxr ktx ktx2 lif nd2 pcd pcx pict qoi raw sgi vtf wdp"
RAW_SUFFIXES = frozenset(f".{name}" for name in _RAW.split())
UNSUPPORTED_SUFFIXES = RAW_SUFFIXES | {f".{name}" for name in f"{_DOCUMENTS} {_OTHERS}".split()}
_BY_SUFFIX = {suffix: each for each in (*FORMATS.values(), BOOK) for suffix in each.suffixes}


def format_of_suffix(suffix: str) -> Format | None:
    """The format that a file with this suffix, in any letter case, is written in; None if there is none."""
    return _BY_SUFFIX.get(suffix.lower())


@dataclass(frozen=True)
class Encoding:
    """How an output is to be written."""

    format: str
    quality: int | None = None  # None: lossless for a lossless source where the format can, else DEFAULT_QUALITY
    strip: bool = False
    dpi: Literal["keep", "scale"] | float = "keep"
    paper: tuple[float, float] | None = None  # inches, long side first: `dpi` rises as far as it takes to fit on it
    page_format: str | None = None  # of a book's pages, if they are to be converted
    alpha_is_data: bool = False  # and so hides nothing

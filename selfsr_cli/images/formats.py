"""The formats that are written, what each can hold, and the user's choices about encoding."""

from dataclasses import dataclass
from typing import Literal

DEFAULT_QUALITY = 95


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    longest_side: int
    depths: tuple[int, ...] = (8,)  # bits in a sample; 32 is float
    colours: tuple[int, ...] = (1, 3)  # grey, RGB, CMYK
    alpha: bool = True
    animation: bool = True
    pages: bool = False
    icc: bool = True
    cicp: bool = False  # can name its colour space by ITU-T H.273 code points, as HDR needs
    encoder_bytes: int = 0  # memory that the encoder takes for each pixel of a frame; 0 if it streams

    @property
    def suffix(self) -> str:
        return self.suffixes[0]

    @property
    def title(self) -> str:
        return "WebP" if self.name == "webp" else self.name.upper()


FORMATS = {
    each.name: each
    for each in (
        Format("png", (".png", ".apng"), 1_000_000, depths=(8, 16), cicp=True),
        Format("jpeg", (".jpg", ".jpeg", ".jpe", ".jfif"), 65_500, colours=(1, 3, 4), alpha=False, animation=False),
        Format("tiff", (".tif", ".tiff"), 10_000_000, (8, 16, 32), (1, 3, 4), animation=False, pages=True),
        Format("webp", (".webp",), 16_383, colours=(3,), encoder_bytes=32),
        Format("gif", (".gif",), 65_535, colours=(3,), icc=False, encoder_bytes=20),
        Format("avif", (".avif",), 16_384, depths=(8, 10, 12), cicp=True, encoder_bytes=48),
    )
}
_BY_SUFFIX = {suffix: each for each in FORMATS.values() for suffix in each.suffixes}
INPUT_SUFFIXES = frozenset([*_BY_SUFFIX, ".bmp", ".heic", ".heif", ".hif"])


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

"""What a file holds besides pixels, in one form for all formats, and its revision for an output."""

import math
import re
from dataclasses import dataclass, field, replace

from selfsr_cli.images.formats import Encoding, Format
from selfsr_cli.images.ifd import Directory
from selfsr_cli.images.metadata import calibration, xmp
from selfsr_cli.images.metadata.exif import Density, Exif
from selfsr_cli.images.metadata.placement import Placement
from selfsr_cli.images.orientation import swaps_axes
from selfsr_cli.images.record import MARKED_RECORD
from selfsr_cli.lazy import lazy

Chunk = tuple[bytes, bytes]  # the type and content of a PNG chunk or a HEIF box

_IPTC_RESOURCE = re.compile(rb"8BIM\x04\x04(?=(.))", re.DOTALL)


@dataclass(frozen=True)
class Metadata:
    icc: bytes = b""
    cicp: tuple[int, int] | None = None  # primaries and transfer function, as ITU-T H.273 numbers them
    narrow_range: bool = False  # black and white are 16 and 235, as in video
    look: tuple[Chunk, ...] = ()  # gamma, chromaticities, light levels and the like
    dpi: Density | None = None
    shape: Density | None = None  # a density without a unit, for pixels that are not square
    exif: Exif = field(default_factory=Exif)
    xmp: bytes = b""
    iptc: bytes = b""  # IIM records
    comments: tuple[bytes, ...] = ()
    png_text: tuple[Chunk, ...] = ()  # the comments, as a PNG stored them
    calibration: Directory = field(default_factory=dict)
    lost: tuple[str, ...] = ()  # what the source states and this does not

    @lazy
    def orientation(self) -> int:
        return self.exif.orientation or xmp.orientation(self.xmp) or 1

    @property
    def pixel_height(self) -> float:
        """Of an upright pixel, in its own widths."""
        across, down = self._upright(self._density)
        return across / down

    @property
    def _density(self) -> Density:
        return self.shape or self.dpi or self.exif.density or (1, 1)

    def _upright(self, density: Density) -> Density:
        return (density[1], density[0]) if swaps_axes(self.orientation) else density

    def losing(self, *what: str) -> "Metadata":
        return replace(self, lost=self.lost + what)

    def revised(self, placement: Placement, encoding: Encoding) -> "Metadata":
        """For the upright output: without what has gone stale, or what `encoding` strips."""
        dpi, shape = self._resolution(placement, encoding)
        fresh = Metadata(self.icc, self.cicp, self.narrow_range, self.look, dpi, shape)
        try:
            if self.calibration:
                fresh = replace(fresh, calibration=calibration.revised(self.calibration, placement, encoding.strip))
        except (ValueError, LookupError, TypeError, SyntaxError):  # untidy tags must not cost the picture
            fresh = fresh.losing("coordinates and calibration, which cannot be read")
        if encoding.strip:
            return fresh
        exif, has_changed = self.exif.resized(placement.after), dpi != (self.dpi or self.exif.dpi)
        packet = xmp.revised(self.xmp, placement, self.orientation, resolution=has_changed)
        comments = (MARKED_RECORD.sub(b"", comment) for comment in self.comments)
        return replace(
            fresh.losing(*self.lost, *["XMP, which cannot be read"] * (packet is None)),
            exif=exif.with_resolution(dpi, shape) if exif.density and (has_changed or shape) else exif,
            xmp=packet or b"",
            iptc=self.iptc,
            comments=tuple(comment.strip(b"\n") for comment in comments if comment.strip(b"\0 \n")),
            png_text=tuple(chunk for chunk in self.png_text if not MARKED_RECORD.search(chunk[1])),
        )

    def held_by(self, target: Format) -> "Metadata":
        """With text moved to where the format has room for it, and a note of whatever has none."""
        held = self.with_comments_in_exif() if "comments" not in target.holds and "exif" in target.holds else self
        is_square = not self.shape and (not self.dpi or self.dpi[0] == self.dpi[1])
        stated = {
            "exif": ["EXIF"] * self.exif.is_personal,
            "xmp": ["XMP"] * bool(self.xmp),
            "iptc": ["IPTC"] * bool(self.iptc),
            "comments": ["text"] * bool(held.comments),
            "shape": ["the pixels' shape"] * (not is_square),
            "calibration": calibration.stated_in(self.calibration),
        }
        return held.losing(*(what for name in stated if name not in target.holds for what in stated[name]))

    def with_comments_in_exif(self) -> "Metadata":
        if not self.comments:
            return self
        if self.exif.has_comment:
            return replace(self.losing("text"), comments=())
        return replace(self, exif=self.exif.with_comment(comment_text(self.comments)), comments=())

    def _resolution(self, placement: Placement, encoding: Encoding) -> tuple[Density | None, Density | None]:
        """The output's DPI, or else the shape of its pixels."""
        stated, (across, down) = self.dpi or self.exif.dpi, self._upright(self._density)
        if not isinstance(encoding.dpi, str):
            sides = sorted((placement.after[0] * self.pixel_height, placement.after[1]), reverse=True)
            # Rounding a side to whole pixels may have taken it just past the paper.
            needed = [math.ceil((side - 1) / inches) for side, inches in zip(sides, encoding.paper or (), strict=False)]
            number = float(max([encoding.dpi, *needed]))
            return (number, number * down / across), None
        if not stated:
            return None, (across, down) if across != down else None
        dpi = self._upright(stated)
        dpi = (dpi[0], dpi[0] * down / across) if self.shape else dpi
        return ((dpi[0] * placement.across, dpi[1] * placement.down) if encoding.dpi == "scale" else dpi), None


def comment_text(comments: tuple[bytes, ...]) -> str:
    return b"\n".join(comments).decode(errors="replace")


def iptc_among(resources: bytes) -> bytes:
    """From Photoshop's image resources."""
    if not (found := _IPTC_RESOURCE.search(resources)):
        return b""
    start = found.end() + (found[1][0] + 2) // 2 * 2 + 4  # past its name and length
    return resources[start : start + int.from_bytes(resources[start - 4 : start])]


def as_resource(iptc: bytes) -> bytes:
    return b"8BIM\x04\x04\0\0" + len(iptc).to_bytes(4) + iptc + bytes(len(iptc) % 2)

"""What a file holds besides pixels, in one form for all formats, and its revision for an output."""

from dataclasses import dataclass, field, replace

from selfsr_cli.core.frame import Size
from selfsr_cli.images import xmp
from selfsr_cli.images.exif import Exif
from selfsr_cli.images.formats import Encoding
from selfsr_cli.images.orientation import upright_size
from selfsr_cli.images.record import MARKED_RECORD

Chunk = tuple[bytes, bytes]  # a PNG chunk's type and content
Dpi = tuple[float, float]  # across, down


@dataclass(frozen=True)
class Metadata:
    icc: bytes = b""
    cicp: tuple[int, int] | None = None  # primaries and transfer function, as ITU-T H.273 numbers them
    png_look: tuple[Chunk, ...] = ()  # gamma, chromaticities and the like
    dpi: Dpi | None = None
    exif: Exif = field(default_factory=Exif)
    xmp: bytes = b""
    iptc: bytes = b""  # IIM records
    png_text: tuple[Chunk, ...] = ()
    comments: tuple[bytes, ...] = ()

    @property
    def orientation(self) -> int:
        return self.exif.orientation or xmp.orientation(self.xmp) or 1

    def revised(self, before: Size, after: Size, encoding: Encoding) -> "Metadata":
        """For the upright picture at size `after`: without what has gone stale, or what `encoding` strips."""
        stated = self.dpi or self.exif.dpi
        dpi = stated and (stated if upright_size((0, 1), self.orientation) == (0, 1) else (stated[1], stated[0]))
        if encoding.dpi == "scale":
            dpi = dpi and (dpi[0] * after[1] / before[1], dpi[1] * after[0] / before[0])
        elif encoding.dpi != "keep":
            dpi = (float(encoding.dpi), float(encoding.dpi))
        if encoding.strip:
            return Metadata(self.icc, self.cicp, self.png_look, dpi)
        exif = self.exif.resized(after)
        comments = (MARKED_RECORD.sub(b"", comment) for comment in self.comments)
        return replace(
            self,
            dpi=dpi,
            exif=exif.with_dpi(dpi) if exif.dpi and dpi != stated else exif,
            xmp=xmp.without_stale(self.xmp, resolution=dpi != stated),
            png_text=tuple(chunk for chunk in self.png_text if not MARKED_RECORD.search(chunk[1])),
            comments=tuple(comment.strip(b"\n") for comment in comments if comment.strip()),
        )

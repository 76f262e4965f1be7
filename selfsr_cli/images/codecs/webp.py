"""WebP. libvips reads it; Pillow writes it, because it leaves EXIF as it is given."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from selfsr_cli.core.frame import Compression, Pixels
from selfsr_cli.images import pillow, vips
from selfsr_cli.images.formats import FORMATS
from selfsr_cli.images.metadata import Metadata, xmp
from selfsr_cli.images.metadata.exif import Exif
from selfsr_cli.images.orientation import upright_size
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Animation, Layout, PictureFile

_LOSSY_FRAME = re.compile(rb"VP8 .{7}\x9d\x01\x2a", re.DOTALL)
_FLAGS, _HAS_ALPHA = 20, 0x10  # a byte of the VP8X header, and a bit of it


class Reader(PictureFile):
    natural_format = FORMATS["webp"]

    def _read_header(self) -> list[Layout]:
        image = vips.load("webp", self._data)
        self.height = image.height
        self.lossless = not _LOSSY_FRAME.search(self._data)
        self.found = Metadata(
            icc=vips.field(image, "icc-profile-data"),
            exif=Exif.of_block(vips.field(image, "exif-data")),
            xmp=vips.field(image, "xmp-data"),
        )
        count = vips.field(image, "n-pages", 1)
        if count > 1:
            self.animation = Animation(lambda: image.get("delay"), image.get("loop"))
        return [Layout(upright_size((image.height, image.width), self.found.orientation), 3, image.bands == 4)] * count

    def _read_metadata(self, page: int) -> Metadata:
        return self.found

    def _orientation(self, page: int) -> int:
        return self.found.orientation

    def _compression(self, page: int) -> Compression | None:
        return None if self.lossless else Compression("webp", bits=self._bits_per_pixel)

    def _decode(self) -> Iterator[Pixels]:
        return vips.to_frames(vips.load("webp", self._data, n=-1), self.height)


def write(file: BinaryIO, output: Output) -> None:
    metadata = output.metadata
    encoded = pillow.encode(
        output,
        "WEBP",
        lossless=output.lossless,
        quality=0 if output.lossless else output.quality,  # when lossless, this is effort
        method=1 if output.lossless else 2,
        exact=True,  # keeps the colour under clear pixels
        kmin=0,
        kmax=0,  # a key frame would encode still parts anew
        icc_profile=metadata.icc,
        exif=metadata.exif.with_resolution(metadata.dpi, metadata.shape).block(),
        xmp=xmp.with_record(metadata.xmp, output.record, last=True),
    )
    if output.animation and output.layout.alpha and encoded[12:16] == b"VP8X":
        # libwebp crops an animation's transparent borders and then omits the flag for alpha: some readers show black.
        encoded = encoded[:_FLAGS] + bytes([encoded[_FLAGS] | _HAS_ALPHA]) + encoded[_FLAGS + 1 :]
    file.write(encoded)

"""JPEG 2000, decoded by imagecodecs. Pillow reads the header, but would cut deep colour to 8 bits."""

from collections.abc import Iterator
from dataclasses import replace

import imagecodecs
import numpy as np
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from selfsr_cli.core.frame import Pixels
from selfsr_cli.images.boxes import read_boxes
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.metadata.exif import ORIENTATION, Exif
from selfsr_cli.images.picture import Layout, PictureFile, refuse_kind
from selfsr_cli.images.samples import stretched

_CODESTREAM, _FIRST_COMPONENT = b"\xff\x4f\xff\x51", 42
_XMP, _EXIF = bytes.fromhex("be7acfcb97a942e89c71999491e3afac"), b"JpgTiffExif->JP2"
_IPTC = bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38")
_GEOTIFF = bytes.fromhex("b14bf8bd083d4b43a5ae8cd7d5a6ce03")


class Reader(PictureFile):
    def _read_header(self) -> list[Layout]:
        start = self._data.index(_CODESTREAM, max(self._data.find(b"jp2c"), 0)) + _FIRST_COMPONENT
        components = int.from_bytes(self._data[start - 2 : start])
        depths = set(self._data[start : start + 3 * components : 3])  # each the bits less 1, and 128 more if signed
        if components > 4 or len(depths) > 1 or max(depths) % 128 > 15:
            refuse_kind("a JPEG 2000 with more than 4 bands or 16 bits, or with unlike ones")
        self.image = image = Jpeg2KImageFile(self.file)
        is_signed, less_one = divmod(max(depths), 128)
        self.bits = 8 if image.mode.startswith("P") else less_one + 1
        dtype = f"{'i' if is_signed else 'u'}{1 + (self.bits > 8)}"
        colours = {"CMYK": 4, "RGB": 3, "P": 3}.get(image.mode.removesuffix("A"), 1)
        layout = Layout.of((image.height, image.width), colours, image.mode.endswith("A"), dtype)
        return [replace(layout, is_measurement=bool(is_signed))]

    def _read_metadata(self, page: int) -> Metadata:
        boxes = [] if self._data.startswith(_CODESTREAM) else list(read_boxes(self._data, skipping=(b"jp2c",)))
        by_uuid = {content[:16]: content[16:] for name, content in boxes if name == b"uuid"}
        colours = [content for name, content in read_boxes(dict(boxes).get(b"jp2h", b"")) if name == b"colr"]
        return Metadata(
            icc=next((content[3:] for content in colours if content[0] in (2, 3)), b""),
            dpi=self.image.info.get("dpi"),
            exif=Exif.of_block(by_uuid.get(_EXIF)).without(ORIENTATION),  # viewers do not turn these
            xmp=by_uuid.get(_XMP, b""),
            iptc=by_uuid.get(_IPTC, b""),
            lost=("coordinates",) * (_GEOTIFF in by_uuid) + ("XML boxes",) * (b"xml " in dict(boxes)),
        )

    def _decode(self) -> Iterator[Pixels]:
        pixels = imagecodecs.jpeg2k_decode(self._data, planar=False, numthreads=1)
        yield np.asarray(pixels if self.layouts[0].is_measurement else stretched(pixels, 2**self.bits - 1))

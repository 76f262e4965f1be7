"""HEIC, read by pi-heif. libheif turns the picture as its container says, and EXIF's orientation only repeats that."""

import re
from collections.abc import Iterator
from typing import Literal

import numpy as np
import pi_heif

from selfsr_cli.core.frame import Compression, Pixels
from selfsr_cli.images.exif import Exif
from selfsr_cli.images.formats import FORMATS, Format
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.picture import Layout, PictureFile

_ITEM = re.compile(rb"\0\0(..)infe(?:\x02.{7}|\x03.{9})", re.DOTALL)  # a box's length, and all up to its names


class Reader(PictureFile):
    codec: Literal["heic", "avif"] = "heic"
    decodes_all_at_once = True

    def _read_header(self) -> list[Layout]:
        for item in _ITEM.finditer(self._data):  # pi-heif crashes the process on a name that is not UTF-8
            self._data[item.end() : item.start() + int.from_bytes(item[1])].decode()
        pi_heif.options.DECODE_THREADS = 1
        pi_heif.options.AUX_IMAGES = pi_heif.options.DEPTH_IMAGES = pi_heif.options.THUMBNAILS = False
        self.images = list(pi_heif.open_heif(self._data, convert_hdr_to_8bit=False))
        # Only lossless coding stores RGB as it is.
        self.lossless = self.images[0].info.get("nclx_profile", {}).get("matrix_coefficients") == 0
        layouts = [
            Layout(image.size[::-1], 3 if image.mode.startswith("RGB") else 1, image.has_alpha, image.info["bit_depth"])
            for image in self.images
        ]
        self.natural_format = self._nearest_format(layouts)
        return layouts

    def _nearest_format(self, layouts: list[Layout]) -> Format:
        return FORMATS["png" if layouts[0].alpha or layouts[0].bits > 8 or self.lossless else "jpeg"]

    def _read_metadata(self, page: int) -> Metadata:
        info = self.images[page].info
        nclx = info.get("nclx_profile")
        return Metadata(
            icc=info.get("icc_profile", b""),
            cicp=(nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None,
            exif=Exif.of_block(info.get("exif")),
            xmp=info.get("xmp", b""),
        )

    def _compression(self, page: int) -> Compression | None:
        return None if self.lossless else Compression(self.codec, bits=self._bits_per_pixel)

    def _decode(self) -> Iterator[Pixels]:
        return map(self._decode_page, range(len(self.images)))

    def _decode_page(self, page: int) -> Pixels:
        return self._full_range_and_straight(np.array(self.images[page]), page)

    def _full_range_and_straight(self, pixels: Pixels, page: int) -> Pixels:
        if 8 < (bits := self.layouts[page].bits) < 16:
            pixels |= pixels >> bits  # libheif's users only shift up, which leaves white grey and alpha open
        if self.images[page].premultiplied_alpha:
            top = np.iinfo(pixels.dtype).max
            straight = pixels[..., :-1] * (np.float32(top) / np.maximum(pixels[..., -1:], 1))
            pixels[..., :-1] = np.minimum(np.rint(straight), top)
        return pixels

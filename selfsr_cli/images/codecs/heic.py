"""HEIC, read by pillow-heif. libheif turns the picture as its container says; EXIF's orientation only repeats that."""

import struct
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pillow_heif

from selfsr_cli import host
from selfsr_cli.core.frame import Compression, Pixels
from selfsr_cli.images.codecs import heif
from selfsr_cli.images.conversion import HDR_TRANSFERS, P3_PRIMARIES, SRGB_PRIMARIES, SRGB_TRANSFERS
from selfsr_cli.images.formats import FORMATS, Format
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.metadata.exif import Exif
from selfsr_cli.images.picture import Layout, PictureFile
from selfsr_cli.images.samples import full_range, straight, stretched

LIGHT_LEVELS = (b"clli", b"mdcv")


class Reader(PictureFile):
    codec: Literal["heic", "avif"] = "heic"
    decodes_all_at_once = True

    def _read_header(self) -> list[Layout]:
        host.hold_attribute(pillow_heif.options, "DECODE_THREADS", 1)
        file: Any = pillow_heif.open_heif(self._data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
        self.file_images, primary = file, file[file.primary_index]
        self.images = [primary, *(image for number, image in enumerate(file) if _is_other_page(image, number, primary))]
        self.properties = heif.primary_properties(self._data)
        self.primaries, self.transfer, matrix, self.is_full_range = code_points(self.properties)
        # Only lossless coding stores RGB as it is. Where the container does not say, no camera keeps all of its chroma.
        self.lossless = matrix == 0 or (matrix == 2 and primary.info.get("chroma") == 444)
        return [
            Layout(image.size[::-1], 3 if image.mode.startswith("RGB") else 1, image.has_alpha, image.info["bit_depth"])
            for image in self.images
        ]

    @property
    def natural_format(self) -> Format:
        first = self.layouts[0]
        is_plain = not (first.alpha or first.bits > 8 or self.lossless or len(self.layouts) > 1)
        return FORMATS["jpeg"] if is_plain and not self._needs_code_points else super().natural_format

    @property
    def _needs_code_points(self) -> bool:
        cicp = self._read_metadata(0).cicp
        return bool(cicp and cicp != (P3_PRIMARIES, 13))

    def _read_metadata(self, page: int) -> Metadata:
        info = self.images[page].info
        icc = info.get("icc_profile", b"")
        return Metadata(
            icc=icc,
            cicp=stated_space(self.primaries, self.transfer, icc),
            look=tuple(each for each in self.properties if each[0] in LIGHT_LEVELS),
            shape=stated_shape(self.properties),
            exif=Exif.of_block(info.get("exif")),
            xmp=info.get("xmp", b""),
        )

    def _compression(self, page: int) -> Compression | None:
        return None if self.lossless else Compression(self.codec, bits=self._bits_per_pixel)

    def _decode(self) -> Iterator[Pixels]:
        return map(self._decode_page, range(len(self.images)))

    def _decode_page(self, page: int) -> Pixels:
        image, layout = self.images[page], self.layouts[page]
        pixels = np.atleast_3d(stretched(np.array(image), 2**layout.bits - 1))
        if layout.colours == 1 and not self.is_full_range:  # libheif expands only what it converts to RGB
            pixels[..., 0] = full_range(pixels[..., 0])
        return straight(pixels) if image.premultiplied_alpha else pixels


def code_points(properties: list[tuple[bytes, bytes]]) -> tuple[int, int, int, int]:
    """Primaries, transfer function, matrix and whether the range is full. 2 stands for unspecified."""
    stated = (data for name, data in properties if name == b"colr" and data.startswith(b"nclx"))
    return struct.unpack_from(">4x3HB", next(stated, b"nclx\0\2\0\2\0\2\x80"))


def stated_shape(properties: list[tuple[bytes, bytes]]) -> tuple[int, int] | None:
    wide, high = struct.unpack(">II", dict(properties).get(b"pasp", bytes(8)))
    return (high, wide) if wide and high and wide != high else None


def stated_space(primaries: int, transfer: int, icc: bytes) -> tuple[int, int] | None:
    """Here a profile overrules the code points, unless they say HDR."""
    if transfer in SRGB_TRANSFERS:
        return None if icc or primaries in SRGB_PRIMARIES else (primaries, 13)
    return (primaries, transfer) if transfer in HDR_TRANSFERS or not icc else None


def _is_other_page(image: Any, number: int, primary: Any) -> bool:
    """A grid's tiles and a spatial photo's two views are only parts of the primary image."""
    tiling, groups = primary.info.get("tiling", {}), primary.info.get("entity_groups", ())
    is_tile = image.size == (tiling.get("tile_width"), tiling.get("tile_height"))
    is_view = any(group["type"] == "ster" and number in group["images"] for group in groups)
    return image is not primary and not is_tile and not is_view

"""TIFF. tifffile reads the directories, and libvips decodes all but a few kinds of page."""

import logging
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from selfsr_cli.core.frame import Pixels
from selfsr_cli.errors import ImageError
from selfsr_cli.images import exif, vips
from selfsr_cli.images.codecs.tiff_writing import DESCRIPTION, DESCRIPTIVE, ICC, IPTC, SUBDIRECTORIES, XMP, write
from selfsr_cli.images.exif import Exif
from selfsr_cli.images.formats import FORMATS
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.orientation import upright_size
from selfsr_cli.images.picture import Layout, PictureFile

__all__ = ["Reader", "write"]

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # it logs oddities that libtiff reads past

_KEPT = {*DESCRIPTIVE, *SUBDIRECTORIES, exif.ORIENTATION, exif.X_RESOLUTION, exif.Y_RESOLUTION, exif.RESOLUTION_UNIT}
_COLOURS = {"MINISWHITE": 1, "MINISBLACK": 1, "RGB": 3, "PALETTE": 3, "YCBCR": 3, "CIELAB": 3, "SEPARATED": 4}
_JPEG = (COMPRESSION.OJPEG, COMPRESSION.JPEG)
# libtiff only warns of broken data in these. In the others its warnings are about untidy tags.
_WARNING_OF_DAMAGE = (*_JPEG, COMPRESSION.CCITTRLE, COMPRESSION.CCITTFAX3, COMPRESSION.CCITTFAX4, COMPRESSION.PACKBITS)
_READABLE = (*_WARNING_OF_DAMAGE, *(COMPRESSION[name] for name in ("NONE", "LZW", "ADOBE_DEFLATE", "DEFLATE", "WEBP")))
_PACKED_BITS = (10, 12, 14)


class Reader(PictureFile):
    natural_format = FORMATS["tiff"]

    def _read_header(self) -> list[Layout]:
        self.tiff = tiff = tifffile.TiffFile(self.file, name="image", is_lsm=False, is_ndpi=False, is_scanimage=False)
        pages: list[Any] = list(tiff.pages)
        # tifffile ends the list quietly where the chain of pages breaks.
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
        if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
            raise EOFError("its pages break off")
        if tiff.is_dng:
            raise ImageError("is a camera's raw file. Develop it to TIFF or JPEG first.")
        self.pages = [page for page in pages if not page.is_reduced and not page.is_mask] or pages[:1]
        if any(max(map(sum, zip(p.dataoffsets, p.databytecounts, strict=True))) > self.file_bytes for p in self.pages):
            raise EOFError("it ends too early")
        self.lossless = not any(page.compression in _JPEG for page in self.pages)
        return [self._layout(number) for number in range(len(self.pages))]

    def _layout(self, number: int) -> Layout:
        page, orientation = self.pages[number], self._orientation(number)
        model = PHOTOMETRIC(page.photometric).name
        extra = page.samplesperpixel - (1 if model == "PALETTE" else _COLOURS.get(model, 0))
        if model not in _COLOURS or extra not in (0, 1) or 0 in page.extrasamples or page.dtype.kind == "c":
            raise ImageError(
                f"has channels that are not grey, RGB, CMYK or alpha ({model}, {page.samplesperpixel} in all). "
                "Save it without the extra ones, or each as a grey image."
            )
        is_plain = orientation == 1 and model in ("MINISBLACK", "RGB")
        if page.compression not in _READABLE or (page.bitspersample in _PACKED_BITS and not is_plain):
            raise ImageError(
                f"is a kind of TIFF that is not read ({COMPRESSION(page.compression).name}, {model}, "
                f"{page.bitspersample} bits). Save it with 8 or 16 bits and Deflate or LZW compression."
            )
        size = upright_size((page.imagelength, page.imagewidth), orientation)
        if model == "CIELAB":
            return Layout(size, 3, bool(extra), 16)
        if page.dtype.kind in "bu" and page.dtype.itemsize <= 2:
            return Layout(size, _COLOURS[model], bool(extra), 8 * page.dtype.itemsize)
        return Layout(size, _COLOURS[model], bool(extra), 32, page.dtype.name)

    def _orientation(self, page: int) -> int:
        return int(self.pages[page].tags.valueof(exif.ORIENTATION, 1))

    def _read_metadata(self, page: int) -> Metadata:
        stored = self.pages[page]
        found = Exif.of_file(self.file, stored.offset)
        tags = {code: tag for code, tag in found.tags.items() if code in _KEPT}
        tags[exif.ORIENTATION] = exif.Tag(exif.SHORT, self._orientation(page))  # so that XMP has no say
        if stored.is_shaped or stored.is_ome:  # these descriptions state the old size
            tags.pop(DESCRIPTION, None)
        return Metadata(
            icc=b"" if stored.photometric == PHOTOMETRIC.CIELAB else self._raw(stored, ICC),
            exif=Exif(tags, found.byte_order),
            xmp=self._raw(stored, XMP),
            iptc=self._raw(stored, IPTC),
        )

    def _raw(self, page: Any, code: int) -> bytes:
        tag = page.tags.get(code)
        return self._data[tag.valueoffset : tag.valueoffset + tag.valuebytecount] if tag else b""

    def _decode(self) -> Iterator[Pixels]:
        for page, layout in zip(self.pages, self.layouts, strict=True):
            yield self._decode_page(page, layout).astype(layout.dtype, copy=False)

    def _decode_page(self, page: Any, layout: Layout) -> Pixels:
        if page.bitspersample == 64:
            return np.concatenate(list(page.asarray(squeeze=False, maxworkers=1)[:, 0]), axis=2)
        if page.bitspersample in _PACKED_BITS:
            data, wanted = np.frombuffer(self._data, np.uint8), (page.index, page.index + 1)
            pixels = layout.from_opencv(cv2.imdecodemulti(data, cv2.IMREAD_UNCHANGED, range=wanted)[1][0])
            return np.asarray(pixels | pixels >> page.bitspersample)  # OpenCV only shifts up
        fail_on = "warning" if page.compression in _WARNING_OF_DAMAGE and not layout.alpha else "error"
        image = vips.load("tiff", self._data, fail_on, page=page.index, unlimited=True)
        if page.photometric == PHOTOMETRIC.CIELAB:
            image = image.colourspace("rgb16")
        elif image.bands < layout.channels:  # a palette of greys
            image = image.colourspace("srgb")
        pixels = vips.to_array(image)
        if page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEG and page.subsampling == (1, 1):
            return cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)  # libvips converts only subsampled ones
        return pixels[..., : layout.channels]

"""TIFF, read by tifffile."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION

from selfsr_cli.core.frame import Pixels
from selfsr_cli.errors import ImageError
from selfsr_cli.images import vips
from selfsr_cli.images.codecs.tiff_pages import LAB, Page
from selfsr_cli.images.codecs.tiff_writing import DESCRIPTIVE, ICC, IPTC, XMP, write
from selfsr_cli.images.formats import FORMATS
from selfsr_cli.images.ifd import BYTE, SHORT, Directory, Structure, Tag, text_in
from selfsr_cli.images.metadata import Metadata, calibration, exif
from selfsr_cli.images.picture import Layout, PictureFile

__all__ = ["Reader", "write"]

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # it logs oddities that it reads past

_RESOLUTION = {exif.X_RESOLUTION, exif.Y_RESOLUTION, exif.RESOLUTION_UNIT}
_STATED = {*calibration.COORDINATES, calibration.GDAL_METADATA}
_SHOWN = {calibration.PHOTOMETRIC, calibration.COLOUR_MAP}
_READ = {*DESCRIPTIVE, *_RESOLUTION, *_STATED, *_SHOWN, calibration.NO_DATA}
_INSTRUMENTS = {"andor", "epics", "fei", "fluoview", "lsm", "metaseries", "ndpi", "sem", "sis", "stk", "svs", "tvips"}
_IMAGEJ_METADATA = 50839


class Reader(PictureFile):
    natural_format = FORMATS["tiff"]

    def _read_header(self) -> list[Layout]:
        self.tiff = tiff = tifffile.TiffFile(self.file, name="image", is_lsm=False, is_ndpi=False, is_scanimage=False)
        stored: list[Any] = list(tiff.pages)
        # tifffile ends the list quietly where the chain of pages breaks.
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
        if not stored or tiff.filehandle.read(tiff.tiff.offsetsize).strip(b"\0"):
            raise EOFError("its pages break off")
        if tiff.is_dng:
            raise ImageError("is a camera's raw file. Develop it to TIFF or JPEG first.")
        self.flags = stored[0].flags
        is_calibrated = bool(self.flags & {"imagej", "ome", *_INSTRUMENTS})
        self.pages: list[Page] = []
        for page in [page for page in stored if not page.is_reduced] or stored[:1]:
            if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > self.file_bytes:
                raise EOFError("it ends too early")
            if page.is_mask and self.pages:
                self.pages[-1].mask = page
            else:
                self.pages.append(Page(page, is_calibrated))
        self.lossless = not any(page.stored.compression in (COMPRESSION.OJPEG, COMPRESSION.JPEG) for page in self.pages)
        # A stack may lie behind a single directory.
        self.decodes_all_at_once = len(stored) == 1 and bool(self.flags & {"imagej", "shaped", "stk"})
        if self.decodes_all_at_once:
            self.pages *= max(tiff.series[0].size // stored[0].size, 1)
        return [page.layout for page in self.pages]

    def _orientation(self, page: int) -> int:
        return self.pages[page].orientation

    def _read_metadata(self, page: int) -> Metadata:
        own, structure = self.pages[page], Structure.of(self.file)[0]
        tags = structure.read(self.file, own.stored.offset, _READ)
        if page and own is self.pages[0]:
            tags.pop(exif.DESCRIPTION, None)
        stated, lost = self._calibration(own, tags), []
        if self.flags & _INSTRUMENTS:
            lost.append("the instrument's calibration")
            tags.pop(exif.DESCRIPTION, None)
        if "imagej" in self.flags and (extras := own.stored.tags.valueof(_IMAGEJ_METADATA)) and not page:
            kept = {key: value for key, value in extras.items() if key not in ("ROI", "Overlays", "Plot")}
            lost += ["ImageJ's selections and overlays"] * (len(kept) < len(extras))
            for code, kind, _, data, _ in tifffile.imagej_metadata_tag(kept, "<"):
                stated[code] = Tag(kind, data if kind == BYTE else np.frombuffer(data, "<u4").tolist())
        described = {
            code: tag for code, tag in tags.items() if code in DESCRIPTIVE | _RESOLUTION and code not in stated
        }
        described[exif.ORIENTATION] = Tag(SHORT, (own.orientation,))  # so that XMP has no say
        return Metadata(
            icc=b"" if own.model in LAB else self._raw(own, ICC),
            exif=exif.Exif(described, structure.order),
            xmp=self._raw(own, XMP),
            iptc=self._raw(own, IPTC),
            calibration=stated,
            lost=tuple(lost),
        )

    def _calibration(self, page: Page, tags: Directory) -> Directory:
        codes, stored = set(_STATED), page.stored
        if page.layout.no_data is not None:
            codes.add(calibration.NO_DATA)
        if page.keeps_values and page.model.startswith("MIN") and stored.photometric in (0, 3):
            codes |= _SHOWN
        if stored.is_imagej or stored.is_ome or (stored.is_shaped and self._keeps_shape(page, tags)):
            codes.add(exif.DESCRIPTION)
        elif stored.is_shaped:
            tags.pop(exif.DESCRIPTION, None)
        if "ome" in self.flags or "unit" in (self.tiff.imagej_metadata or {}):  # the specimen's, and not a print's
            codes |= _RESOLUTION if exif.Exif(tags).density not in (None, (1, 1)) or "imagej" in self.flags else set()
        stated = {code: tag for code, tag in tags.items() if code in codes}
        if stored.is_shaped and exif.DESCRIPTION in stated and stored.shaped[-1] > 1:
            stated[calibration.SAMPLES] = Tag(SHORT, (stored.samplesperpixel,))  # so the shape ends with them
        if stored.planarconfig == 2 and (page.layout.is_measurement or "shaped" in self.flags):
            stated[calibration.PLANAR] = Tag(SHORT, (2,))
        return stated

    @staticmethod
    def _keeps_shape(page: Page, tags: Directory) -> bool:
        """Whether tifffile's note of the array's shape will fit the output."""
        is_json = text_in(tags, exif.DESCRIPTION).startswith(b"{")
        return is_json and page.orientation == 1 and page.layout.channels == page.stored.samplesperpixel

    def _raw(self, page: Page, code: int) -> bytes:
        if not (tag := page.stored.tags.get(code)):
            return b""
        self.file.seek(tag.valueoffset)
        return self.file.read(tag.valuebytecount)

    def _decode(self) -> Iterator[Pixels]:
        first = self.pages[0]
        if self.decodes_all_at_once and len(self.pages) > 1:
            yield from map(first.pixels, self.tiff.series[0].asarray(maxworkers=1).reshape(-1, *first.stored.shaped))
        for page in self.pages:
            if page.needs_libtiff:
                yield self._by_libtiff(page)
            else:
                yield page.pixels(page.samples())

    def _by_libtiff(self, page: Page) -> Pixels:
        pixels = vips.to_array(vips.load("tiff", self._data, "error", page=page.stored.index, unlimited=True))
        return np.asarray(pixels[..., : page.layout.channels])

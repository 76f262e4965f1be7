"""TIFF. libvips decodes every compression; tifffile reads the directories, and writes pages of any size and type."""

import logging
import struct
import zlib
from collections.abc import Iterator
from io import SEEK_END
from typing import Any, BinaryIO

import numpy as np
import tifffile

from selfsr_cli.core.frame import Pixels
from selfsr_cli.errors import ImageError
from selfsr_cli.images import exif, vips, xmp
from selfsr_cli.images.exif import Exif, Tag
from selfsr_cli.images.formats import FORMATS
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.orientation import upright_size
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Layout, PictureFile

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # it logs oddities that libtiff reads past

_DESCRIPTION, _XMP, _IPTC, _ICC = 270, 700, 33723, 34675
# The tags of a page that describe its subject, not its storage.
_DESCRIPTIVE = {269, _DESCRIPTION, 271, 272, 285, 305, 306, 315, 316, 18246, 18249, 33432, *range(0x9C9B, 0x9CA0)}
_SUBDIRECTORIES = (exif.PHOTO, exif.GPS)
_GEOMETRY = (exif.ORIENTATION, exif.X_RESOLUTION, exif.Y_RESOLUTION, exif.RESOLUTION_UNIT)
_COLOURS = {"MINISWHITE": 1, "MINISBLACK": 1, "RGB": 3, "PALETTE": 3, "YCBCR": 3, "CIELAB": 3, "SEPARATED": 4}
_STRIP_BYTES, _MOST_STRIPS = 1 << 18, 8192
_LARGEST_CLASSIC = 2**32 - 2**26  # with room for directories, and for data that deflating enlarges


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
        self.lossless = not any(page.compression in (6, 7) for page in self.pages)
        return [self._layout(number) for number in range(len(self.pages))]

    def _layout(self, number: int) -> Layout:
        page = self.pages[number]
        model = tifffile.PHOTOMETRIC(page.photometric).name
        extra = page.samplesperpixel - (1 if model == "PALETTE" else _COLOURS.get(model, 0))
        if model not in _COLOURS or extra not in (0, 1) or 0 in page.extrasamples or page.dtype.kind == "c":
            raise ImageError(
                f"has channels that are not grey, RGB, CMYK or alpha ({model}, {page.samplesperpixel} in all). "
                "Save it without the extra ones, or each as a grey image."
            )
        size = upright_size((page.imagelength, page.imagewidth), self._orientation(number))
        if model == "CIELAB":
            return Layout(size, 3, bool(extra), 16)
        if page.dtype.kind in "bu" and page.dtype.itemsize <= 2:
            return Layout(size, _COLOURS[model], bool(extra), 8 * page.dtype.itemsize)
        return Layout(size, _COLOURS[model], bool(extra), 32, page.dtype.name)

    def _orientation(self, page: int) -> int:
        return int(self.pages[page].tags.valueof(exif.ORIENTATION, 1))

    def _read_metadata(self, page: int) -> Metadata:
        found = Exif.of_file(self.file, self.pages[page].offset)
        tags = {code: tag for code, tag in found.tags.items() if code in (*_DESCRIPTIVE, *_SUBDIRECTORIES, *_GEOMETRY)}
        if self.pages[page].is_shaped or self.pages[page].is_ome:  # these descriptions state the old size
            tags.pop(_DESCRIPTION, None)
        return Metadata(
            icc=b"" if self.pages[page].photometric == tifffile.PHOTOMETRIC.CIELAB else self._raw(page, _ICC),
            exif=Exif(tags, found.byte_order),
            xmp=self._raw(page, _XMP),
            iptc=self._raw(page, _IPTC),
        )

    def _raw(self, page: int, code: int) -> bytes:
        tag = self.pages[page].tags.get(code)
        return self._data[tag.valueoffset : tag.valueoffset + tag.valuebytecount] if tag else b""

    def _decode(self) -> Iterator[Pixels]:
        for page, layout in zip(self.pages, self.layouts, strict=True):
            if page.bitspersample == 64:  # libvips stops at 32
                planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
                yield np.concatenate(list(planes), axis=2, dtype=np.float32, casting="unsafe")
                continue
            image = vips.load("tiff", self._data, page=page.index, unlimited=True)
            if page.photometric == tifffile.PHOTOMETRIC.CIELAB:
                image = image.colourspace("rgb16")
            elif image.bands < layout.channels:  # a palette of greys
                image = image.colourspace("srgb")
            yield vips.to_array(image).astype(layout.dtype, copy=False)


def write(file: BinaryIO, output: Output) -> None:
    pages = output.pages * len(output.layouts) if output.animation else output.pages
    big = sum(layout.area * layout.channels * _sample(layout).itemsize for layout in output.layouts) > _LARGEST_CLASSIC
    with tifffile.TiffWriter(tifffile.FileHandle(file, name="image"), bigtiff=big, byteorder="<") as tiff:
        for number, (layout, metadata, strips) in enumerate(zip(output.layouts, pages, output.frames, strict=True)):
            sample = _sample(layout)
            height, width = layout.size
            rows = min(height, max(_STRIP_BYTES * height // layout.nbytes, 1 + height // _MOST_STRIPS))
            tiff.write(
                (_deflated(strip, sample) for strip in _regrouped(strips, rows)),
                shape=layout.size if layout.channels == 1 else (height, width, layout.channels),
                dtype=sample,
                photometric={1: "minisblack", 3: "rgb", 4: "separated"}[layout.colours],
                planarconfig=None if layout.channels == 1 else "contig",
                extrasamples=["unassalpha"] if layout.alpha else None,
                rowsperstrip=rows,
                compression="adobe_deflate",
                predictor=_is_predicted(sample),
                resolution=metadata.dpi,
                software=False,
                metadata=None,
                extratags=list(_extra_tags(metadata, b"" if number else output.record)),
            )
    if any(code in metadata.exif.tags for metadata in pages for code in _SUBDIRECTORIES):
        _append_subdirectories(file, pages, big)


def _sample(layout: Layout) -> np.dtype[Any]:
    return np.dtype(layout.float_stored_as) if layout.bits == 32 else layout.dtype


def _is_predicted(sample: np.dtype[Any]) -> bool:
    return sample.kind in "iu" and sample.itemsize <= 4


def _regrouped(strips: Iterator[Pixels], rows: int) -> Iterator[Pixels]:
    left: Pixels | None = None
    for strip in strips:
        joined = strip if left is None else np.concatenate([left, strip])
        whole = len(joined) // rows * rows
        yield from (joined[top : top + rows] for top in range(0, whole, rows))
        left = joined[whole:] if whole < len(joined) else None
    if left is not None:
        yield left


def _deflated(strip: Pixels, sample: np.dtype[Any]) -> bytes:
    """tifffile streams a page only as strips that are already compressed."""
    if strip.dtype.kind == "f" and sample.kind != "f":
        strip = np.clip(np.rint(strip, dtype=np.float64), np.iinfo(sample).min, np.iinfo(sample).max)
    elif sample == np.float16:
        strip = np.clip(strip, np.finfo(np.float16).min, np.finfo(np.float16).max)
    strip = np.ascontiguousarray(strip, sample)
    if _is_predicted(sample):
        strip = tifffile.TIFF.PREDICTORS[2](strip, axis=1)
    return zlib.compress(strip.data, 1)


def _extra_tags(metadata: Metadata, record: bytes) -> Iterator[tuple[int, int, int, Any, bool]]:
    tags = {code: tag for code, tag in metadata.exif.tags.items() if code in _DESCRIPTIVE}
    if metadata.comments:
        tags.setdefault(_DESCRIPTION, Tag(exif.ASCII, b"\n".join(metadata.comments)))
    # tifffile refuses the tags that point to subdirectories, so the codes before theirs hold their places.
    tags |= {code - 1: Tag(exif.LONG, 0) for code in _SUBDIRECTORIES if code in metadata.exif.tags}
    tags[_XMP] = Tag(exif.BYTE, xmp.with_record(metadata.xmp, record))
    tags[_IPTC] = Tag(exif.UNDEFINED, metadata.iptc)
    tags[_ICC] = Tag(exif.UNDEFINED, metadata.icc)
    return ((code, tag.type, 1, tag.value, True) for code, tag in tags.items() if _is_simple(tag))


def _is_simple(tag: Tag) -> bool:
    return isinstance(tag.value, bytes | int) and tag.value != b""


def _append_subdirectories(file: BinaryIO, pages: list[Metadata], big: bool) -> None:
    file.seek(0)
    written: list[Any] = list(tifffile.TiffFile(file, name="image").pages)
    for page, metadata in zip(written, pages, strict=True):
        for code in _SUBDIRECTORIES:
            if code in metadata.exif.tags:
                end = file.seek(0, SEEK_END)
                start = end + end % 2
                file.write(bytes(end % 2) + exif.pack_directory(metadata.exif.tags[code].value, start, big=big))
                file.seek(page.tags[code - 1].offset)
                file.write(struct.pack("<HHQQ", code, 16, 1, start) if big else struct.pack("<HHII", code, 4, 1, start))
    file.seek(0, SEEK_END)

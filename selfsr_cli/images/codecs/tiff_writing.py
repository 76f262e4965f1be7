"""TIFF, written by tifffile, which takes pages of any size and type."""

import struct
from collections.abc import Iterator
from io import SEEK_END
from typing import Any, BinaryIO

import numpy as np
import tifffile
from isal import isal_zlib

from selfsr_cli.core.frame import Pixels
from selfsr_cli.images import exif, xmp
from selfsr_cli.images.exif import Tag
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Layout

DESCRIPTION, XMP, IPTC, ICC = 270, 700, 33723, 34675
# The tags of a page that describe its subject, not its storage.
DESCRIPTIVE = {269, DESCRIPTION, 271, 272, 285, 305, 306, 315, 316, 18246, 18249, 33432, *range(0x9C9B, 0x9CA0)}
SUBDIRECTORIES = (exif.PHOTO, exif.GPS)
_STRIP_BYTES, _MOST_STRIPS = 1 << 18, 8192
_LARGEST_CLASSIC = 2**32 - 2**26  # with room for directories, and for data that deflating enlarges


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
    if any(code in metadata.exif.tags for metadata in pages for code in SUBDIRECTORIES):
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
    return isal_zlib.compress(strip.data, 1)


def _extra_tags(metadata: Metadata, record: bytes) -> Iterator[tuple[int, int, int, Any, bool]]:
    tags = {code: tag for code, tag in metadata.exif.tags.items() if code in DESCRIPTIVE}
    if metadata.comments:
        tags.setdefault(DESCRIPTION, Tag(exif.ASCII, b"\n".join(metadata.comments)))
    # tifffile refuses the tags that point to subdirectories, so the codes before theirs hold their places.
    tags |= {code - 1: Tag(exif.LONG, 0) for code in SUBDIRECTORIES if code in metadata.exif.tags}
    tags[XMP] = Tag(exif.BYTE, xmp.with_record(metadata.xmp, record))
    tags[IPTC] = Tag(exif.UNDEFINED, metadata.iptc)
    tags[ICC] = Tag(exif.UNDEFINED, metadata.icc)
    return ((code, tag.type, 1, tag.value, True) for code, tag in tags.items() if _is_simple(tag))


def _is_simple(tag: Tag) -> bool:
    return isinstance(tag.value, bytes | int) and tag.value != b""


def _append_subdirectories(file: BinaryIO, pages: list[Metadata], big: bool) -> None:
    file.seek(0)
    written: list[Any] = list(tifffile.TiffFile(file, name="image").pages)
    for page, metadata in zip(written, pages, strict=True):
        for code in SUBDIRECTORIES:
            if code in metadata.exif.tags:
                end = file.seek(0, SEEK_END)
                start = end + end % 2
                file.write(bytes(end % 2) + exif.pack_directory(metadata.exif.tags[code].value, start, big=big))
                file.seek(page.tags[code - 1].offset)
                file.write(struct.pack("<HHQQ", code, 16, 1, start) if big else struct.pack("<HHII", code, 4, 1, start))
    file.seek(0, SEEK_END)

"""TIFF, written strip by strip. tifffile would invent a resolution, and cannot write EXIF's directories."""

from collections.abc import Iterator
from dataclasses import replace
from io import SEEK_END
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from selfsr_cli.core.frame import Pixels, full_scale
from selfsr_cli.images.ifd import BYTE, GPS, LONG, LONG8, PHOTO, SHORT, UNDEFINED, Directory, Structure, Tag, text
from selfsr_cli.images.metadata import Metadata, xmp
from selfsr_cli.images.metadata.calibration import PHOTOMETRIC, PLANAR
from selfsr_cli.images.metadata.exif import DESCRIPTION, Exif
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Layout

XMP, IPTC, ICC = 700, 33723, 34675
# The tags of a page that describe its subject, not its storage.
DESCRIPTIVE = {
    269,
    DESCRIPTION,
    271,
    272,
    285,
    305,
    306,
    315,
    316,
    18246,
    18249,
    33432,
    *range(0x9C9B, 0x9CA0),
    PHOTO,
    GPS,
}
_COMPRESSION, _OFFSETS, _LENGTHS, _PREDICTOR = 259, 273, 279, 317
_DEFLATE, _DIFFERENCES, _STRAIGHT_ALPHA = 8, 2, 2
_KIND = 254
_MASK = {_KIND: Tag(LONG, (4,)), 258: Tag(SHORT, (1,)), PHOTOMETRIC: Tag(SHORT, (4,))}
_STRIP_BYTES, _MOST_STRIPS = 1 << 18, 8192
_LARGEST_CLASSIC = 2**32 - 2**26  # with room for directories, and for data that deflating enlarges


def storage_tags(layout: Layout, rows_per_strip: int) -> Directory:
    """For interleaved samples without compression."""
    extra = layout.bands + (_STRAIGHT_ALPHA,) * layout.alpha
    return {
        256: Tag(LONG, layout.size[1:]),
        257: Tag(LONG, layout.size[:1]),
        258: Tag(SHORT, (8 * layout.dtype.itemsize,) * layout.channels),
        PHOTOMETRIC: Tag(SHORT, ({1: 1, 3: 2, 4: 5}[layout.colours],)),
        277: Tag(SHORT, (layout.channels,)),
        278: Tag(LONG, (rows_per_strip,)),
        PLANAR: Tag(SHORT, (1,)),
        **({338: Tag(SHORT, extra)} if extra else {}),
        339: Tag(SHORT, (1 + "uif".index(layout.dtype.kind),) * layout.channels),
    }


def write(file: BinaryIO, output: Output) -> None:
    pages = output.pages * len(output.layouts) if output.animation else output.pages
    structure = Structure(big=sum(layout.nbytes for layout in output.layouts) > _LARGEST_CLASSIC)
    file.write(structure.header())
    for number, (layout, metadata, strips) in enumerate(zip(output.layouts, pages, output.frames, strict=True)):
        if DESCRIPTION in metadata.calibration | metadata.exif.tags:
            metadata = metadata.with_comments_in_exif()
            output.lost.extend(metadata.lost)
        tags = _metadata_tags(metadata, b"" if number else output.record)
        is_last = number == len(pages) - 1
        if not layout.alpha_is_mask:
            _write_page(file, structure, layout, tags, strips, is_last)
            continue
        bits: list[Pixels] = []
        _write_page(file, structure, replace(layout, alpha=False), tags, _without_mask(strips, bits), is_last=False)
        # Its bytes are written as they are, each standing for eight pixels.
        packed = Layout((layout.size[0], bits[0].shape[1]), 1)
        _write_page(file, structure, packed, _MASK | {256: Tag(LONG, layout.size[1:])}, iter(bits), is_last)


def _without_mask(strips: Iterator[Pixels], bits: list[Pixels]) -> Iterator[Pixels]:
    for strip in strips:
        bits.append(np.packbits(strip[..., -1:] > full_scale(strip.dtype) / 2, axis=1))
        yield strip[..., :-1]


def _write_page(
    file: BinaryIO, structure: Structure, layout: Layout, tags: Directory, strips: Iterator[Pixels], is_last: bool
) -> None:
    """The directory comes first, and is filled in once the strips have their places."""
    height, start = layout.size[0], file.tell()
    rows = min(height, max(_STRIP_BYTES * height // layout.nbytes, 1 + height // _MOST_STRIPS))
    is_predicted = (
        layout.dtype.kind in "iu" and layout.dtype.itemsize <= 2 and _KIND not in tags
    )  # ImageJ reads no wider ones
    tags = storage_tags(layout, rows) | {_COMPRESSION: Tag(SHORT, (_DEFLATE,))} | tags
    tags |= {_PREDICTOR: Tag(SHORT, (_DIFFERENCES,))} if is_predicted else {}
    planes = layout.channels if tags[PLANAR].value == (2,) else 1
    offsets, lengths = places = np.zeros((2, planes, -(-height // rows)), np.int64)

    def directory(following: int) -> bytes:
        stored = (Tag(LONG8 if structure.big else LONG, each.ravel().tolist()) for each in places)
        return structure.pack(tags | dict(zip((_OFFSETS, _LENGTHS), stored, strict=True)), start, following)

    file.write(directory(0))
    for row, strip in enumerate(_regrouped(strips, rows)):
        for plane, samples in enumerate(np.split(strip, planes, axis=2)):
            if is_predicted:
                samples = np.diff(samples, axis=1, prepend=np.zeros_like(samples[:, :1]))
            data = isal_zlib.compress(np.ascontiguousarray(samples, layout.dtype.newbyteorder("<")).data, 1)
            offsets[plane, row], lengths[plane, row] = file.tell(), file.write(data)
    file.write(bytes(file.tell() % 2))
    end = file.tell()
    file.seek(start)
    file.write(directory(0 if is_last else end))
    file.seek(0, SEEK_END)


def _regrouped(strips: Iterator[Pixels], rows: int) -> Iterator[Pixels]:
    left: Pixels | None = None
    for strip in strips:
        joined = strip if left is None else np.concatenate([left, strip])
        whole = len(joined) // rows * rows
        yield from (joined[top : top + rows] for top in range(0, whole, rows))
        left = joined[whole:] if whole < len(joined) else None
    if left is not None:
        yield left


def _metadata_tags(metadata: Metadata, record: bytes) -> Directory:
    tags = {DESCRIPTION: text(b"\n".join(metadata.comments))} if metadata.comments else {}
    tags |= {code: tag for code, tag in metadata.exif.little_endian().tags.items() if code in DESCRIPTIVE}
    tags |= Exif().with_resolution(metadata.dpi, metadata.shape).tags
    blocks = {XMP: Tag(BYTE, xmp.with_record(metadata.xmp, record))}
    blocks |= {IPTC: Tag(UNDEFINED, metadata.iptc), ICC: Tag(UNDEFINED, metadata.icc)}
    return tags | {code: tag for code, tag in blocks.items() if tag.value} | metadata.calibration

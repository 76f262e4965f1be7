"""The note in an output's metadata that says what made it.

It is plain text between markers in every format, and the writers put it near one end of the file.
So it is found without knowing the format, and without reading the pixels.
"""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from selfsr_cli.images.ifd import Structure, text_in

MARKED_RECORD = re.compile(rb"selfsr\{([\w.:,;=+/ -]{1,200})\}")
# The first finds nearly all; the second reaches past a JPEG's EXIF or a TIFF's table of strips.
_WINDOWS = (4096, 262_144)
_TIFF_XMP = 700


def mark(record: str) -> bytes:
    """The record as it is stored; nothing for an empty one."""
    marked = b"selfsr{%s}" % record.encode() if record else b""
    if record and not MARKED_RECORD.fullmatch(marked):
        raise ValueError(f"{record!r} is too long for a record, or has characters that would need escaping")
    return marked


def read_record(path: str | os.PathLike[str]) -> str | None:
    """The record in the file at `path`, or None if it has none."""
    with open(path, "rb", buffering=0) as file:
        found = next(filter(None, map(MARKED_RECORD.search, _places(file))), None)
    return found[1].decode() if found else None


def _places(file: BinaryIO) -> Iterator[bytes]:
    """The parts of a file that may hold its record, the likeliest first."""
    for window in _WINDOWS:
        file.seek(0)
        head = file.read(window)
        is_archive = head.startswith(b"PK")  # whose members may have records of their own
        if not is_archive:
            yield head
        if len(head) == window or is_archive:
            file.seek(-len(head), os.SEEK_END)
            tail = file.read(window)
            yield tail.rpartition(b"PK\x01\x02")[2] if is_archive else tail
        if len(head) < window:
            return
    if head.startswith((b"II", b"MM")):  # a TIFF's description can be of any length
        structure, first = Structure.of(file)
        yield text_in(structure.read(file, first, {_TIFF_XMP}), _TIFF_XMP)

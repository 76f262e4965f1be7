"""The note in an output's metadata that says what made it.

It is plain text between markers in every format, and the writers put it near one end of the file.
So it is found without knowing the format, and without reading the pixels.
"""

import os
import re

MARKED_RECORD = re.compile(rb"selfsr\{([\w.:,;=+/ -]{1,200})\}")
# The first finds nearly all; the second reaches past a JPEG's EXIF or a TIFF's table of strips.
_WINDOWS = (4096, 262_144)


def mark(record: str) -> bytes:
    """The record as it is stored; nothing for an empty one."""
    marked = b"selfsr{%s}" % record.encode() if record else b""
    if record and not MARKED_RECORD.fullmatch(marked):
        raise ValueError(f"{record!r} is too long for a record, or has characters that would need escaping")
    return marked


def read_record(path: str | os.PathLike[str]) -> str | None:
    """The record in the file at `path`, or None if it has none."""
    with open(path, "rb", buffering=0) as file:
        for window in _WINDOWS:
            head = file.read(window)
            found = MARKED_RECORD.search(head)
            if not found and len(head) == window:
                file.seek(-window, os.SEEK_END)
                found = MARKED_RECORD.search(file.read(window))
            if found:
                return found[1].decode()
            if len(head) < window:
                break
            file.seek(0)
    return None

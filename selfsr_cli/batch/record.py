"""The record in an output's metadata: which source and settings made it, and whether it was edited since."""

import hashlib
import os
import re
import zlib
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from selfsr_cli.images.record import mark, read_record

# The number is the version of the fields and of what goes into their hashes. A file with another one is kept.
_PREFIX = "selfsr1"
_DIGITS = 20
_PATTERN = re.compile(_PREFIX + f":([0-9a-f]{{{_DIGITS}}})" * 6)
_BLOCK = 1 << 20
_PNG = b"\x89PNG"
_CHECKSUM_BYTES = 4  # in a PNG they follow the record, and change with it


class Record(NamedTuple):
    """Hashes only, so that a published image tells nothing of its maker's folders."""

    settings: str
    content: str  # the source's bytes
    stamp: str  # its size and date, which spare a rerun from reading it
    absolute_place: str
    relative_place: str
    seal: str = "0" * _DIGITS  # the output's own bytes, but for the record

    @property
    def text(self) -> str:
        return ":".join((_PREFIX, *self))

    @classmethod
    def parse(cls, text: str) -> "Record | None":
        match = _PATTERN.fullmatch(text)
        return cls(*match.groups()) if match else None


def record_in(path: str) -> str | None:
    """The record's text, if `path` is an ordinary, readable file that has one."""
    with suppress(OSError):
        return read_record(path) if os.path.isfile(path) else None
    return None


def hash_text(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:_DIGITS]


def stamp_of(status: os.stat_result) -> str:
    return hash_text(f"{status.st_size} {status.st_mtime_ns}")


def hash_file(file: BinaryIO, without: range = range(0)) -> str:
    """The hash of a whole file, less the bytes at `without`."""
    digest = hashlib.sha256()
    file.seek(0)
    while block := file.read(min(_BLOCK, without.start - file.tell())):
        digest.update(block)
    file.seek(without.stop)
    while block := file.read(_BLOCK):
        digest.update(block)
    return digest.hexdigest()[:_DIGITS]


def seal(file: BinaryIO, record: Record) -> None:
    """Put the finished file's hash into the record that it holds. Editors keep metadata, so only this shows an edit."""
    span = _span(file, record)
    if span is None:
        raise RuntimeError("the encoder dropped the record")
    old, new = mark(record.text), mark(record._replace(seal=hash_file(file, span)).text)
    file.seek(0)
    if file.read(len(_PNG)) == _PNG:
        # A CRC is linear: swapping the end of a chunk changes it by the difference between the two ends' own.
        file.seek(span.stop - _CHECKSUM_BYTES)
        checksum = int.from_bytes(file.read(_CHECKSUM_BYTES)) ^ zlib.crc32(old) ^ zlib.crc32(new)
        new += checksum.to_bytes(_CHECKSUM_BYTES)
    file.seek(span.start)
    file.write(new)


def is_untouched(file: BinaryIO, record: Record) -> bool:
    span = _span(file, record)
    return span is not None and hash_file(file, span) == record.seal


def _span(file: BinaryIO, record: Record) -> range | None:
    wanted = mark(record.text)
    for start in range(0, file.seek(0, os.SEEK_END), _BLOCK):
        file.seek(start)
        if (found := file.read(_BLOCK + len(wanted)).find(wanted)) >= 0:
            return range(start + found, start + found + len(wanted) + _CHECKSUM_BYTES)
    return None

"""The record in an output's metadata: which source and settings made it, and whether it was edited since."""

import hashlib
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from selfsr_cli.batch.identity import Place, in_other_formats
from selfsr_cli.batch.paths import is_gone
from selfsr_cli.images.record import mark, read_record

_DIGITS = 20
_BLANK = "0" * _DIGITS
# The fields of each version of the record. A file with another version is kept.
_VERSIONS = {
    "selfsr1": ("settings", "content", "stamp", "absolute_place", "relative_place", "checksum"),
    "selfsr2": (
        "settings",
        "content",
        "stamp",
        "absolute_place",
        "relative_place",
        "birthplace",
        "lineage",
        "checksum",
    ),
}
_HASHES = re.compile(f"(?::[0-9a-f]{{{_DIGITS}}})+")
_BLOCK = 1 << 20
_PNG = b"\x89PNG"
_CRC_BYTES = 4  # in a PNG they follow the record, and change with it


class Record(NamedTuple):
    """Hashes only, so that a published image tells nothing of its maker's folders."""

    settings: str
    content: str  # the source's bytes
    stamp: str  # its size, dates and inode, which spare a rerun from reading it
    absolute_place: str  # its name with each form of its Place
    relative_place: str
    birthplace: str = _BLANK
    lineage: str = _BLANK  # the commands that it came through
    checksum: str = _BLANK  # the output's own bytes, but for the record
    version: str = "selfsr2"

    @property
    def text(self) -> str:
        return ":".join([self.version, *(getattr(self, field) for field in _VERSIONS[self.version])])

    @classmethod
    def parse(cls, text: str) -> "Record | None":
        version, *hashes = text.split(":")
        if len(hashes) != len(_VERSIONS.get(version, ())) or not _HASHES.fullmatch(text, len(version)):
            return None
        return cls(*hashes[:-1], checksum=hashes[-1], version=version)  # type: ignore[misc]

    def is_from(self, place: Place, name: str) -> bool:
        return self.is_at(place, name) or self.was_made_from(place, name)

    def was_made_from(self, place: Place, name: str) -> bool:
        return self.has_path_of(place, name) or self.birthplace == hash_text(f"{place.birth}/{name}")

    def is_at(self, place: Place, name: str) -> bool:
        """Whether it has nothing to learn about this source's place."""
        return self.has_path_of(place, name) or self == self.also_at(place, name)

    def also_at(self, place: Place, name: str) -> "Record":
        """With a copy of its source, which may replace the output but not prune it: the original may be alive."""
        return self._replace(birthplace=hash_text(f"copy {place.absolute}/{name}"))

    def has_path_of(self, place: Place, name: str) -> bool:
        """A path is all that is left to go by once the folder has been deleted."""
        if self.absolute_place == hash_text(f"{place.absolute}/{name}"):
            return True
        return self.relative_place == hash_text(f"{place.from_output}/{name}")

    def is_from_earlier(self, place: Place, name: str) -> bool:
        """Whether its source was this one in a format that it has since left."""
        earlier = (other for other in in_other_formats(name) if self.is_from(place, other))
        return any(is_gone(os.path.join(place.absolute, other)) for other in earlier)


def record_at(path: str) -> Record | None:
    """If `path` is an ordinary, readable file that has one."""
    with suppress(OSError):
        return Record.parse(read_record(path) or "") if os.path.isfile(path) else None
    return None


def hash_text(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:_DIGITS]


def places_of(place: Place, name: str) -> Iterator[str]:
    return (hash_text(f"{folder}/{name}") for folder in place)


def stamp_of(status: os.stat_result) -> str:
    """Programs set the size and the date at will, but not the inode or its time of change."""
    return hash_text(f"{status.st_size} {status.st_mtime_ns} {status.st_ino} {status.st_ctime_ns}")


def lineage_of(command: str) -> int:
    """Its bits in a Bloom filter, so that one field holds any number of commands."""
    return sum({1 << byte % (4 * _DIGITS) for byte in bytes.fromhex(hash_text(command))})


def lineage_text(bits: int) -> str:
    return f"{bits:0{_DIGITS}x}"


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


def add_checksum(file: BinaryIO, record: Record) -> None:
    """Put the finished file's hash into the record that it holds. Editors keep metadata, so only this shows an edit."""
    span = _span(file, record)
    if span is None:
        raise RuntimeError("the encoder dropped the record")
    _replace(file, span, record, record._replace(checksum=hash_file(file, span)))


def rewrite(file: BinaryIO, record: Record, revised: Record) -> None:
    """In an untouched file, which stays so."""
    span = _span(file, record)
    assert span is not None and len(revised.text) == len(record.text)
    _replace(file, span, record, revised)


def _replace(file: BinaryIO, span: range, record: Record, revised: Record) -> None:
    old, new = mark(record.text), mark(revised.text)
    file.seek(0)
    if file.read(len(_PNG)) == _PNG:
        # A CRC is linear: swapping the end of a chunk changes it by the difference between the two ends' own.
        file.seek(span.stop - _CRC_BYTES)
        crc = int.from_bytes(file.read(_CRC_BYTES)) ^ zlib.crc32(old) ^ zlib.crc32(new)
        new += crc.to_bytes(_CRC_BYTES)
    file.seek(span.start)
    file.write(new)


def is_untouched(file: BinaryIO, record: Record) -> bool:
    span = _span(file, record)
    return span is not None and hash_file(file, span) == record.checksum


def _span(file: BinaryIO, record: Record) -> range | None:
    wanted = mark(record.text)
    for start in range(0, file.seek(0, os.SEEK_END), _BLOCK):
        file.seek(start)
        if (found := file.read(_BLOCK + len(wanted)).find(wanted)) >= 0:
            return range(start + found, start + found + len(wanted) + _CRC_BYTES)
    return None

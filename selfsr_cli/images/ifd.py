"""The image file directories of TIFF and EXIF. Libraries guess a tag's type anew, and drop types they do not know."""

import struct
from collections.abc import Container
from fractions import Fraction
from io import SEEK_END
from typing import Any, BinaryIO, NamedTuple

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, DOUBLE, LONG8, UTF8 = 1, 2, 3, 4, 5, 7, 12, 16, 129
PHOTO, GPS, INTEROPERABILITY = 0x8769, 0x8825, 0xA005
_SUBDIRECTORIES = {0: (PHOTO, GPS), PHOTO: (INTEROPERABILITY,)}
_NUMBERS = {3: "H", 4: "I", 5: "I", 8: "h", 9: "i", 10: "i", 11: "f", 12: "d", 13: "I", 16: "Q", 18: "Q"}
_BYTES, _FRACTIONS, _PLACES = (BYTE, ASCII, 6, UNDEFINED, UTF8), (RATIONAL, 10), (13, LONG8, 18)


class Tag(NamedTuple):
    type: int
    value: Any  # bytes, a Directory, or a tuple of numbers in which a fraction takes two


Directory = dict[int, Tag]


class Structure(NamedTuple):
    order: str = "<"
    big: bool = False  # BigTIFF

    @classmethod
    def of(cls, file: BinaryIO) -> tuple["Structure", int]:
        """A file's structure, and where its first directory lies."""
        file.seek(0)
        header = file.read(16).ljust(16, b"\0")
        structure = cls("<" if header[:2] == b"II" else ">", 43 in header[2:4])
        return structure, struct.unpack_from(structure.order + structure._place, header, 8 if structure.big else 4)[0]

    def header(self) -> bytes:
        """For a file whose first directory follows at once."""
        fields = ("HHHQ", 43, 8, 0, 16) if self.big else ("HI", 42, 8)
        return (b"II" if self.order == "<" else b"MM") + self._pack(*fields)

    def read(self, file: BinaryIO, offset: int, wanted: Container[int] = range(65536), group: int = 0) -> Directory:
        """Tags that cannot be read are left out: they do not make the picture a damaged one."""
        unspent = end = file.seek(0, SEEK_END)
        count, entry = struct.Struct(self.order + self._count), self._entry
        file.seek(min(offset, end))
        entries = file.read(entry.size * min(count.unpack(file.read(count.size).ljust(count.size))[0], 65535))
        tags: Directory = {}
        for code, kind, number, data in entry.iter_unpack(entries[: len(entries) // entry.size * entry.size]):
            number *= 1 + (kind in _FRACTIONS)
            length = number * struct.calcsize(_NUMBERS.get(kind, "s"))
            if code not in wanted or kind not in (*_NUMBERS, *_BYTES) or not 0 < length <= unspent:
                continue
            if length > len(data):
                file.seek(min(struct.unpack(self.order + self._place, data)[0], end))
                if len(data := file.read(length)) < length:
                    continue
                unspent -= length  # so that values which overlap cannot multiply the file
            value = (
                data[:length] if kind in _BYTES else struct.unpack_from(f"{self.order}{number}{_NUMBERS[kind]}", data)
            )
            if code in _SUBDIRECTORIES.get(group, ()) and kind in (LONG, *_PLACES) and value[0]:
                tags[code] = Tag(LONG, self.read(file, value[0], group=code))
            elif code not in (PHOTO, GPS, INTEROPERABILITY) and kind not in _PLACES:
                tags[code] = Tag(kind, value)
        return tags

    def pack(self, tags: Directory, offset: int, following: int = 0, gap: int = 0) -> bytes:
        """A directory, its values, `gap` bytes and its subdirectories, to be stored at `offset`."""
        inline = struct.calcsize(self._place)
        start = offset + struct.calcsize(self._count) + len(tags) * self._entry.size + inline
        entries, values = {}, bytearray()
        for code, (kind, value) in sorted(tags.items(), key=lambda item: (isinstance(item[1].value, dict), item[0])):
            if isinstance(value, dict):
                place = start + len(values) + gap
                values += bytes(gap) + self.pack(value, place)
                kind, value, gap = LONG8 if self.big else LONG, (place,), 0
            data = value if kind in _BYTES else self._pack(f"{len(value)}{_NUMBERS[kind]}", *value)
            if len(data) > inline:
                place = start + len(values)
                values += data + bytes(len(data) % 2)
                data = self._pack(self._place, place)
            entries[code] = self._entry.pack(code, kind, len(value) // (1 + (kind in _FRACTIONS)), data)
        table = b"".join(entries[code] for code in sorted(entries))
        return self._pack(self._count, len(tags)) + table + self._pack(self._place, following) + values

    def _pack(self, layout: str, *values: float) -> bytes:
        return struct.pack(self.order + layout, *values)

    @property
    def _count(self) -> str:
        return "Q" if self.big else "H"

    @property
    def _place(self) -> str:
        return "Q" if self.big else "I"

    @property
    def _entry(self) -> struct.Struct:
        return struct.Struct(self.order + ("HHQ8s" if self.big else "HHI4s"))


def number_in(tags: Directory, code: int) -> float | None:
    """The first value of a numeric tag."""
    kind, value = tags.get(code, (BYTE, b""))
    if kind in _BYTES or isinstance(value, dict):
        return None
    return float(value[0]) if kind not in _FRACTIONS else value[0] / value[1] if value[1] else None


def text_in(tags: Directory, code: int) -> bytes:
    kind, value = tags.get(code, (BYTE, b""))
    return bytes(value.rstrip(b"\0")) if kind in _BYTES else b""


def text(value: bytes) -> Tag:
    return Tag(ASCII, value + b"\0")


def rational(value: float) -> Tag:
    most = 2**32 - 1
    return Tag(
        RATIONAL, Fraction(min(value, most)).limit_denominator(int(most / max(value, 1)) or 1).as_integer_ratio()
    )

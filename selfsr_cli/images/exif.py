"""EXIF as typed tags. Pillow reads and packs the directories; its own `Exif` class would guess the types anew."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any, BinaryIO, NamedTuple

from selfsr_cli.core.frame import Size

PREFIX = b"Exif\0\0"
BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED = 1, 2, 3, 4, 5, 7
ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 274, 282, 283, 296
PHOTO, GPS, INTEROPERABILITY = 0x8769, 0x8825, 0xA005
_MAKER_NOTE = 0x927C
_SUBDIRECTORIES = {0: (PHOTO, GPS), PHOTO: (INTEROPERABILITY,)}
_HEIGHTS, _WIDTHS = (257, 0xA003), (256, 0xA002)
_STALE = {
    *(273, 279, 330, 513, 514),  # places of thumbnails and other image data
    *(0x9214, 0xA214),  # the subject's place in pixels
    *(0xA20E, 0xA20F, 0xA210),  # pixels for each length of the sensor
}


class Tag(NamedTuple):
    type: int
    value: Any  # a subdirectory's value is a Directory


Directory = dict[int, Tag]


@dataclass(frozen=True)
class Exif:
    """The main image's tags. The thumbnail's directory is never read."""

    tags: Directory = field(default_factory=dict)
    byte_order: bytes = b"II"  # kept, because comments and maker notes are stored in it
    note_offset: int = 0  # where the maker note lay: many point into themselves from the start of the block

    @classmethod
    def of_block(cls, block: bytes | None) -> "Exif":
        """Tags that cannot be read are left out: they do not make the picture a damaged one."""
        if block:
            with suppress(SyntaxError):
                block = block.removeprefix(PREFIX)
                first = int.from_bytes(block[4:8], "little" if block[:2] == b"II" else "big")
                exif = cls.of_file(BytesIO(block), first)
                return replace(exif, note_offset=block.find(exif._maker_note))
        return cls()

    @classmethod
    def of_file(cls, file: BinaryIO, offset: int) -> "Exif":
        """The directory at `offset` in a file of TIFF's structure."""
        file.seek(0)
        header = file.read(16).ljust(16, b"\0")
        return cls(_read_directory(file, header if header[2] == 43 else header[:8], offset), header[:2])

    def __bool__(self) -> bool:
        return bool(self.tags)

    @property
    def orientation(self) -> int | None:
        value = self._value(ORIENTATION)
        return value if value in range(1, 9) else None

    @property
    def dpi(self) -> tuple[float, float] | None:
        per_inch = {None: 1, 2: 1, 3: 2.54}.get(self._value(RESOLUTION_UNIT), 0)
        with suppress(TypeError, ValueError):
            across, down = (float(self._value(code)) * per_inch for code in (X_RESOLUTION, Y_RESOLUTION))
            if 0 < across < 1e7 and 0 < down < 1e7:
                return across, down
        return None

    def with_dpi(self, dpi: tuple[float, float] | None) -> "Exif":
        if not dpi:
            return self
        across, down = (Tag(RATIONAL, each) for each in dpi)
        return replace(
            self, tags=self.tags | {X_RESOLUTION: across, Y_RESOLUTION: down, RESOLUTION_UNIT: Tag(SHORT, 2)}
        )

    def resized(self, size: Size) -> "Exif":
        """For the same picture, upright and at `size`."""
        fresh = {ORIENTATION: Tag(SHORT, 1)}
        fresh |= dict.fromkeys(_HEIGHTS, Tag(LONG, size[0])) | dict.fromkeys(_WIDTHS, Tag(LONG, size[1]))

        def revise(tags: Directory) -> Directory:
            return {
                code: Tag(LONG, revise(tag.value)) if code == PHOTO else fresh.get(code, tag)
                for code, tag in tags.items()
                if code not in _STALE
            }

        return replace(self, tags=revise(self.tags))

    def block(self) -> bytes:
        """As files store it, without PREFIX; nothing if there are no tags."""
        if not self.tags:
            return b""
        block = _header(self.byte_order) + pack_directory(self.tags, 8, self.byte_order)
        gap = self.note_offset - block.find(self._maker_note)
        return block[:8] + pack_directory(self.tags, 8, self.byte_order, gap=gap) if gap > 0 else block

    @property
    def _maker_note(self) -> bytes:
        note = (self._value(PHOTO) or {}).get(_MAKER_NOTE)
        return note.value if note and isinstance(note.value, bytes) else b""

    def _value(self, code: int) -> Any:
        return self.tags[code].value if code in self.tags else None


def pack_directory(tags: Directory, offset: int, byte_order: bytes = b"II", big: bool = False, gap: int = 0) -> bytes:
    """The directory and its values, `gap` bytes, then its subdirectories; to be stored at `offset`."""
    directory = _pillow_directory(_header(byte_order, big))
    for code, tag in tags.items():
        directory.tagtype[code] = tag.type
        directory[code] = 0 if isinstance(tag.value, dict) else tag.value
    end, appended = offset + len(directory.tobytes(offset)), bytes(gap)
    for code, tag in tags.items():
        if isinstance(tag.value, dict):
            directory[code] = end + len(appended)
            appended += pack_directory(tag.value, end + len(appended), byte_order, big)
    return bytes(directory.tobytes(offset)) + appended


def _read_directory(file: BinaryIO, header: bytes, offset: int, group: int = 0) -> Directory:
    directory = _pillow_directory(header)
    file.seek(offset)
    directory.load(file)
    tags: Directory = {}
    for code in directory:
        kind, value = directory.tagtype[code], directory[code]
        if code in (PHOTO, GPS, INTEROPERABILITY):
            if code in _SUBDIRECTORIES.get(group, ()) and isinstance(value, int) and value > 0:
                tags[code] = Tag(LONG, _read_directory(file, header, value, code))
        elif kind <= 12:  # the later types are places in the file
            # Pillow reads text as Latin-1 but writes ASCII, unless it is given bytes.
            tags[code] = Tag(kind, value.encode("latin-1") if kind == ASCII else value)
    return tags


def _header(byte_order: bytes, big: bool = False) -> bytes:
    if big:
        return b"II+\0\x08\0\0\0" + bytes(8)
    return b"II*\0\x08\0\0\0" if byte_order == b"II" else b"MM\0*\0\0\0\x08"


def _pillow_directory(header: bytes) -> Any:
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    # In a group that Pillow does not know, it takes each tag as it is, and does not hold it to a table.
    return ImageFileDirectory_v2(header, group=-1)

"""EXIF as typed tags."""

from dataclasses import dataclass, field, replace
from io import BytesIO

from selfsr_cli.core.frame import Size
from selfsr_cli.images.ifd import (
    GPS,
    INTEROPERABILITY,
    LONG,
    PHOTO,
    SHORT,
    UNDEFINED,
    Directory,
    Structure,
    Tag,
    number_in,
    rational,
    text_in,
)

PREFIX = b"Exif\0\0"
DESCRIPTION, ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 270, 274, 282, 283, 296
Density = tuple[float, float]  # pixels for each unit of length: across, down

_MAKER_NOTE, _USER_COMMENT, _UNICODE = 0x927C, 0x9286, b"UNICODE\0"
_PERSONAL = {DESCRIPTION, 306, 315, 33432, GPS, 0x9003}  # dates, authorship and place
_HEIGHTS, _WIDTHS = (257, 0xA003), (256, 0xA002)
_STALE = {
    *(273, 279, 330, 513, 514),  # places of thumbnails and other image data
    *(0x9214, 0xA214),  # the subject's place in pixels
    *(0xA20E, 0xA20F, 0xA210),  # pixels for each length of the sensor
    0xEA1C,  # padding
}


@dataclass(frozen=True)
class Exif:
    """The main image's tags. The thumbnail's directory is never read."""

    tags: Directory = field(default_factory=dict)
    order: str = "<"  # kept, because comments and maker notes are stored in it
    note_offset: int = 0  # where the maker note lay: many point into themselves from the start of the block

    @classmethod
    def of_block(cls, block: bytes | None) -> "Exif":
        block = (block or b"").removeprefix(PREFIX)
        if block[:4] not in (b"II*\0", b"MM\0*"):
            return cls()
        structure, first = Structure.of(BytesIO(block))
        exif = cls(structure.read(BytesIO(block), first), structure.order)
        return replace(exif, note_offset=block.find(text_in(exif._photo, _MAKER_NOTE)))

    def __bool__(self) -> bool:
        return bool(self.tags)

    @property
    def orientation(self) -> int | None:
        value = number_in(self.tags, ORIENTATION)
        return int(value) if value and value in range(1, 9) else None

    @property
    def density(self) -> Density | None:
        across, down = (number_in(self.tags, code) or 0 for code in (X_RESOLUTION, Y_RESOLUTION))
        return (across, down) if 0 < across < 1e7 and 0 < down < 1e7 else None

    @property
    def dpi(self) -> Density | None:
        per_inch = {None: 1, 2.0: 1, 3.0: 2.54}.get(number_in(self.tags, RESOLUTION_UNIT))
        return (self.density[0] * per_inch, self.density[1] * per_inch) if self.density and per_inch else None

    @property
    def is_personal(self) -> bool:
        return bool(_PERSONAL & {*self.tags, *self._photo}) or self.has_comment

    @property
    def has_comment(self) -> bool:
        return bool(text_in(self._photo, _USER_COMMENT)[8:].strip(b"\0 "))

    @property
    def states_adobe_rgb(self) -> bool:
        """Cameras say so without a profile."""
        return INTEROPERABILITY in self._photo and text_in(self._photo[INTEROPERABILITY].value, 1) == b"R03"

    def with_resolution(self, dpi: Density | None, shape: Density | None = None) -> "Exif":
        """A `shape` has no unit."""
        if not (density := dpi or shape):
            return self
        stated = dict(zip((X_RESOLUTION, Y_RESOLUTION), map(rational, density), strict=True))
        return replace(self, tags=self.tags | stated | {RESOLUTION_UNIT: Tag(SHORT, (2 if dpi else 1,))})

    def with_orientation(self, orientation: int) -> "Exif":
        return replace(self, tags=self.tags | {ORIENTATION: Tag(SHORT, (orientation,))})

    def with_comment(self, comment: str) -> "Exif":
        encoding = "utf-16-le" if self.order == "<" else "utf-16-be"
        value = b"ASCII\0\0\0" + comment.encode() if comment.isascii() else _UNICODE + comment.encode(encoding)
        photo = self._photo | {_USER_COMMENT: Tag(UNDEFINED, value)}
        return replace(self, tags=self.tags | {PHOTO: Tag(LONG, photo)})

    def little_endian(self) -> "Exif":
        comment = self._photo[_USER_COMMENT].value if text_in(self._photo, _USER_COMMENT) else b""
        swapped = replace(self, order="<")
        if self.order == "<" or not comment.startswith(_UNICODE):
            return swapped
        return swapped.with_comment(comment[8:].decode("utf-16-be", "replace"))

    def resized(self, size: Size) -> "Exif":
        """For the same picture, upright and at `size`."""
        fresh = {ORIENTATION: Tag(SHORT, (1,))}
        fresh |= dict.fromkeys(_HEIGHTS, Tag(LONG, size[:1])) | dict.fromkeys(_WIDTHS, Tag(LONG, size[1:]))

        def revise(tags: Directory) -> Directory:
            return {
                code: Tag(LONG, revise(tag.value)) if code == PHOTO else fresh.get(code, tag)
                for code, tag in tags.items()
                if code not in _STALE
            }

        return replace(self, tags=revise(self.tags))

    def without(self, code: int) -> "Exif":
        tags = self.tags | {PHOTO: Tag(LONG, _without(self._photo, code))} if code in self._photo else self.tags
        return replace(self, tags=_without(tags, code))

    def within(self, most: int) -> "Exif":
        """Without its longest tags, as far as its block would be longer than `most` bytes."""
        exif = replace(self, note_offset=0) if len(self.block()) > most else self
        while len(exif.block()) > most:
            tags = _without(exif.tags, PHOTO) | exif._photo or exif.tags
            exif = exif.without(max(tags, key=lambda code: len(Structure().pack({code: tags[code]}, 0))))
        return exif

    def block(self) -> bytes:
        """As files store it, without PREFIX; nothing if there are no tags."""
        if not self.tags:
            return b""
        structure = Structure(self.order)
        block = structure.header() + structure.pack(self.tags, 8)
        note = text_in(self._photo, _MAKER_NOTE)
        gap = self.note_offset - block.find(note)
        return block[:8] + structure.pack(self.tags, 8, gap=gap) if note and gap > 0 else block

    @property
    def _photo(self) -> Directory:
        return self.tags[PHOTO].value if PHOTO in self.tags else {}


def _without(tags: Directory, code: int) -> Directory:
    return {other: tag for other, tag in tags.items() if other != code}

"""The boxes of ISO base media files, which HEIC, AVIF, JPEG XL and JPEG 2000 share."""

from collections.abc import Iterator

Box = tuple[bytes, bytes]  # type and content


def read_boxes(data: bytes, skipping: tuple[bytes, ...] = ()) -> Iterator[Box]:
    """The boxes that follow one another in `data`. Those of a type in `skipping` come empty, to spare the copy."""
    place = 0
    while place + 8 <= len(data):
        length, name, start = int.from_bytes(data[place : place + 4]), data[place + 4 : place + 8], place + 8
        if length == 1:
            length, start = int.from_bytes(data[start : start + 8]), start + 8
        place = max(place + length, start) if length else len(data)
        yield name, b"" if name in skipping else data[start:place]


def box(name: bytes, *contents: bytes) -> bytes:
    return b"".join([(8 + sum(map(len, contents))).to_bytes(4), name, *contents])

"""Tell a JPEG that is only untidy from one that lacks pixels. libjpeg warns of both alike, and fills in with grey."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from selfsr_cli.core.frame import Pixels

_MARKER = re.compile(rb"(?<!\xff)\xff++([^\x00])")
_RESTARTS, _END = range(0xD0, 0xD8), b"\xff\xd9"
_BETWEEN_SCANS = (0xC4, 0xDA, 0xDB, 0xDD, 0xFE, *range(0xE0, 0xF0))
_FILLER = b"\xa5\x5a\x33" * 4
_SPARE_INTERVALS = b"".join(bytes([0xFF, marker]) + _FILLER for marker in _RESTARTS)
_TRUE_ZEROS = 2  # at the end of coded data; more are padding, or the part of a download that never came
_LOST_SECTOR = bytes(512)


def decode_untidy(data: bytes, scan_start: int, has_more_scans: bool, decode: Callable[[bytes], Pixels]) -> Pixels:
    """Decode with and without filler after each run of coded data. The two agree only if none ran short."""
    plain, filled = bytearray(data[:scan_start]), bytearray(data[:scan_start])
    for coded, following in runs(data, scan_start, has_more_scans):
        coded = coded[: len(coded.rstrip(b"\0")) + _TRUE_ZEROS]
        plain += coded + following
        filled += coded + _FILLER + _SPARE_INTERVALS * (following[1] not in _RESTARTS) + following
    if plain.find(_LOST_SECTOR, scan_start) > 0:
        raise ValueError("a stretch of its pixels is blank")
    pixels = decode(bytes(plain))
    if not np.array_equal(pixels, decode(bytes(filled))):
        raise EOFError("some of its pixels are missing")
    return pixels


def runs(data: bytes, place: int, has_more_scans: bool) -> Iterator[tuple[bytes, bytes]]:
    """Each run of coded data, and the marker or segment that follows it."""
    restarts = 0
    while found := _MARKER.search(data, place):
        marker, end = found[1][0], found.end()
        if marker in _RESTARTS:
            if marker != _RESTARTS[restarts % 8]:
                raise EOFError("some of its pixels are missing")
            restarts += 1
        elif has_more_scans and marker in _BETWEEN_SCANS:
            restarts, end = 0, end + max(int.from_bytes(data[end : end + 2]), 2)
            if end >= len(data):
                raise EOFError("it ends too early")
        else:
            break
        yield data[place : found.start()], data[found.end() - 2 : end]
        place = end
    yield data[place : found.start()] if found else data[place:].rstrip(b"\xff"), _END

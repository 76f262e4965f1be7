"""PNG's framing. The image libraries deflate at a quarter of ISA-L's speed, and drop or garble other chunks."""

import os
import struct
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from selfsr_cli.core.frame import Pixels
from selfsr_cli.images.metadata import Chunk
from selfsr_cli.images.picture import Layout

SIGNATURE = b"\x89PNG\r\n\x1a\n"
BROKEN = b"????"
_FILTER_UP = 2
_BLOCK_BYTES = 1 << 19  # rows are filtered and deflated while they are in the cache


def read_chunks(file: BinaryIO, passing_over: tuple[bytes, ...] = ()) -> Iterator[Chunk]:
    """Walk the whole file, since metadata may follow the pixels; that also finds a cut before any work is done.

    An ancillary chunk with a wrong checksum comes under the name BROKEN, as viewers pass over it.
    """
    end = file.seek(0, os.SEEK_END)
    file.seek(len(SIGNATURE))
    while file.tell() + 12 <= end:
        length, name = struct.unpack(">I4s", file.read(8))
        if name == b"IEND":
            return
        if name in passing_over or file.tell() + length > end:
            file.seek(length + 4, os.SEEK_CUR)
            continue
        data = file.read(length)
        if file.read(4) != _checksum(name, data):
            if name[:1].isupper() or name in (b"acTL", b"fcTL", b"fdAT", b"tRNS"):
                raise ValueError(f"its {name.decode('latin-1')} chunk has a wrong checksum")
            name = BROKEN
        yield name, data
    if file.tell() > end:  # only the last chunk, which is empty, may be missing
        raise EOFError("it ends too early")


def write_chunks(file: BinaryIO, chunks: Iterable[Chunk]) -> None:
    for name, data in chunks:
        file.write(len(data).to_bytes(4) + name)
        file.write(data)
        file.write(_checksum(name, data))


def packed(chunks: Iterable[Chunk]) -> bytes:
    file = BytesIO()
    write_chunks(file, [*chunks, (b"IEND", b"")])
    return SIGNATURE + file.getvalue()


def header(layout: Layout) -> Chunk:
    kind = 2 * (layout.colours == 3) + 4 * layout.alpha
    return b"IHDR", struct.pack(">IIBB3x", layout.size[1], layout.size[0], layout.bits, kind)


def deflated(strips: Iterable[Pixels]) -> Iterator[bytes]:
    """The pieces of one image's data: each row as its difference from the row above."""
    deflater = isal_zlib.compressobj(1)
    above: Pixels | int = 0
    for strip in strips:
        step = 1 + _BLOCK_BYTES // strip[0].nbytes
        for block in (strip[top : top + step] for top in range(0, len(strip), step)):
            rows = np.ascontiguousarray(block, block.dtype.newbyteorder(">")).reshape(len(block), -1).view(np.uint8)
            lines = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
            lines[:, 0] = _FILTER_UP
            np.subtract(rows[0], above, out=lines[0, 1:])
            np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
            above = rows[-1].copy()
            if piece := deflater.compress(lines.data):
                yield piece
    yield deflater.flush()


def _checksum(name: bytes, data: bytes) -> bytes:
    return isal_zlib.crc32(data, isal_zlib.crc32(name)).to_bytes(4)

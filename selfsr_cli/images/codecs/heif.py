"""The container of HEIC and AVIF, as far as the libraries leave it to us: they give a profile or code points, never
both, and the only AVIF encoder that takes code points takes no other metadata.
"""

import struct
from collections.abc import Iterator
from io import BytesIO

from selfsr_cli.images.boxes import Box, box, read_boxes

_FULL = bytes(4)  # the version and flags that start some boxes


def primary_properties(data: bytes) -> list[Box]:
    """In the order in which they apply."""
    meta = _meta(data)
    if b"iprp" not in meta:
        return []
    boxes = dict(read_boxes(meta[b"iprp"]))
    properties, primary = list(read_boxes(boxes[b"ipco"])), int.from_bytes(meta[b"pitm"][4:])
    return [properties[index - 1] for index in dict(_associations(boxes[b"ipma"]))[primary] if index]


def with_metadata(encoded: bytes, properties: list[Box], exif: bytes, xmp: bytes) -> bytes:
    """Add to a still as libavif writes it: item 1 is the colour, any other is alpha, and each is in one piece."""
    meta = _meta(encoded)
    pieces = [encoded[start : start + length] for start, length in struct.iter_unpack(">6xII", meta[b"iloc"][8:])]
    entries, references = meta[b"iinf"][6:], meta.get(b"iref", _FULL)
    # The record is in the XMP, which comes last and so near the end of the file.
    for kind, data in ((b"Exif\0", exif and _FULL + exif), (b"mime\0application/rdf+xml\0", xmp)):
        if data:
            pieces.append(data)
            entries += box(b"infe", struct.pack(">B3xH2x", 2, len(pieces)), kind)
            references += box(b"cdsc", struct.pack(">3H", len(pieces), 1, 1))

    boxes = dict(read_boxes(meta[b"iprp"]))
    known, links = len(list(read_boxes(boxes[b"ipco"]))), boxes[b"ipma"]
    added = bytes(range(known + 1, known + 1 + len(properties)))
    links = links[:10] + bytes([links[10] + len(added)]) + links[11 : 11 + links[10]] + added + links[11 + links[10] :]
    meta[b"iprp"] = box(b"ipco", boxes[b"ipco"], *(box(*each) for each in properties)) + box(b"ipma", links)
    meta[b"iinf"] = _FULL + len(pieces).to_bytes(2) + entries
    meta |= {b"iref": references} if references != _FULL else {}

    def head(start: int) -> bytes:
        meta[b"iloc"] = _FULL + struct.pack(">BxH", 0x44, len(pieces))
        for item, piece in enumerate(pieces, 1):
            meta[b"iloc"] += struct.pack(">H2xHII", item, 1, start, len(piece))
            start += len(piece)
        return box(*next(read_boxes(encoded))) + box(b"meta", _FULL, *(box(*each) for each in meta.items()))

    return head(len(head(0)) + 8) + box(b"mdat", *pieces)


def _meta(data: bytes) -> dict[bytes, bytes]:
    return dict(read_boxes(dict(read_boxes(data, skipping=(b"mdat",))).get(b"meta", b"")[4:]))


def _associations(ipma: bytes) -> Iterator[tuple[int, list[int]]]:
    """Each item, with the numbers of its properties."""
    item_bytes, index_bytes, rest = 4 if ipma[0] else 2, 1 + ipma[3] % 2, BytesIO(ipma[8:])
    while item := rest.read(item_bytes):
        indices = (int.from_bytes(rest.read(index_bytes)) for _ in range(int.from_bytes(rest.read(1))))
        yield int.from_bytes(item), [index % 2 ** (8 * index_bytes - 1) for index in indices]

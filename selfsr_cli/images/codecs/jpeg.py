"""JPEG. libvips does the pixels; Pillow reads the header, which has the quantisation tables."""

import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from selfsr_cli.core.frame import Compression, Pixels
from selfsr_cli.images import exif, vips, xmp
from selfsr_cli.images.formats import FORMATS
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.orientation import upright_size
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Layout, PictureFile

_APP0, _APP1, _APP2, _APP13, _COMMENT = 0xE0, 0xE1, 0xE2, 0xED, 0xFE
_SEGMENT_BYTES = 65533
_XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
_IPTC_RESOURCE = 0x0404
_MARKER = re.compile(rb"\xff[^\x00\xff]")


class Reader(PictureFile):
    """Only the main image: those that phones append to it are previews, depth maps and gain maps."""

    natural_format = FORMATS["jpeg"]
    lossless = False

    def _read_header(self) -> list[Layout]:
        self.header = JpegImageFile(self.file)
        self.scan_start = self.file.tell()
        info = self.header.info
        per_inch = {1: 1, 2: 2.54}.get(info.get("jfif_unit", 0), 0)
        across, down = (density * per_inch for density in info.get("jfif_density", (0, 0)))
        self.found = Metadata(
            icc=info.get("icc_profile") or b"",
            dpi=(across, down) if across and down else None,
            exif=exif.Exif.of_block(info.get("exif")),
            xmp=info.get("xmp", b""),
            iptc=info.get("photoshop", {}).get(_IPTC_RESOURCE, b""),
            comments=tuple(content for marker, content in self.header.applist if marker == "COM"),
        )
        return [
            Layout(upright_size((self.header.height, self.header.width), self.found.orientation), self.header.layers)
        ]

    def _read_metadata(self, page: int) -> Metadata:
        return self.found

    def _orientation(self, page: int) -> int:
        return self.found.orientation

    def _compression(self, page: int) -> Compression:
        return _compression_of(self.header)

    def _decode(self) -> Iterator[Pixels]:
        yield vips.to_array(vips.load("jpeg", self._tidied()))

    def _tidied(self) -> bytes:
        """libjpeg warns of padding between segments, and of zeros for a sequential scan's parameters, just as it does
        of broken pixels. Some phones and scanners always write them."""
        header, place = bytearray(self._data[:2]), 2
        while marker := _MARKER.search(self._data, place, self.scan_start):
            place = marker.end() + int.from_bytes(self._data[marker.end() : marker.end() + 2])
            header += self._data[marker.start() : place]
        if header[-3:-1] == bytes(2) and "progressive" not in self.header.info:
            header[-3:] = 0, 63, 0
        return self._data if self._data.startswith(header) else bytes(header) + self._data[self.scan_start :]


def _compression_of(header: JpegImageFile) -> Compression:
    _, across, down, tables = zip(*header.layer, strict=True)
    if not set(tables) <= set(header.quantization):  # a later scan may bring its own
        return Compression("jpeg")
    return Compression(
        "jpeg",
        tuple(np.array(header.quantization[number]).reshape(8, 8) for number in tables),
        (max(down) // min(down), max(across) // min(across)),
    )


def write(file: BinaryIO, output: Output) -> None:
    segments = b"".join(
        struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content
        for marker, content in _segments(output)
        if len(content) <= _SEGMENT_BYTES
    )
    vips.encode(
        file,
        output.layout,
        next(output.frames),
        lambda image, target: image.jpegsave_target(target, Q=output.quality, subsample_mode="off", keep="none"),
        lambda head: head[:2] + segments + head[2:],
    )


def _segments(output: Output) -> Iterator[tuple[int, bytes]]:
    """libvips would keep the DPI only in EXIF, rewrite that, and drop comments."""
    metadata = output.metadata
    if metadata.dpi or output.layout.colours != 4:
        density = (min(max(round(dpi), 1), 65535) for dpi in metadata.dpi or (1, 1))
        yield _APP0, b"JFIF\0\1\2" + struct.pack(">BHHH", bool(metadata.dpi), *density, 0)
    if metadata.exif:
        yield _APP1, exif.PREFIX + metadata.exif.block()
    packet = xmp.with_record(metadata.xmp, output.record)
    if len(_XMP_PREFIX + packet) > _SEGMENT_BYTES:
        packet = xmp.with_record(b"", output.record)
    if packet:
        yield _APP1, _XMP_PREFIX + packet
    parts = _split(metadata.icc, _SEGMENT_BYTES - 14)
    for number, part in enumerate(parts, 1):
        yield _APP2, b"ICC_PROFILE\0" + bytes([number, len(parts)]) + part
    if iptc := metadata.iptc:
        resource = struct.pack(">4sHHI", b"8BIM", _IPTC_RESOURCE, 0, len(iptc)) + iptc + bytes(len(iptc) % 2)
        yield _APP13, b"Photoshop 3.0\0" + resource
    for comment in metadata.comments:
        yield from ((_COMMENT, part) for part in _split(comment, _SEGMENT_BYTES))


def _split(data: bytes, length: int) -> list[bytes]:
    return [data[start : start + length] for start in range(0, len(data), length)]

"""JPEG. libvips does the pixels. The segments are read and written here, since it drops and rewrites some."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

import numpy as np

from selfsr_cli.core.frame import Compression, Pixels
from selfsr_cli.images import vips
from selfsr_cli.images.codecs.jpeg_scans import decode_untidy, runs
from selfsr_cli.images.conversion import Conversion
from selfsr_cli.images.formats import FORMATS, WEB_QUALITY, Encoding
from selfsr_cli.images.metadata import Metadata, as_resource, exif, iptc_among, xmp
from selfsr_cli.images.metadata.placement import Placement
from selfsr_cli.images.orientation import upright_size
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Layout, PictureFile, refuse_kind
from selfsr_cli.images.record import mark
from selfsr_cli.images.samples import stretched

Segment = tuple[int, bytes]  # marker and content

_TABLES, _SCAN, _APP0, _APP1, _APP2, _APP13, _APP14, _COMMENT = 0xDB, 0xDA, 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE
_ORDINARY, _PROGRESSIVE, _LOSSLESS, _ARITHMETIC = (0xC0, 0xC1, 0xC2), (0xC2, 0xCA), 0xC3, (0xC9, 0xCA)  # kinds of frame
_JFIF, _ICC, _PHOTOSHOP = b"JFIF\0", b"ICC_PROFILE\0", b"Photoshop 3.0\0"
_XMP, _MORE_XMP = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
_SEGMENT_BYTES = 65533
_XMP_ROOM = 1000  # for the prefix, the record and the pointer to an extension
_ZIGZAG = np.argsort(sorted(range(64), key=lambda i: (i // 8 + i % 8, i % 8 * (-1) ** (i // 8 + i % 8))))


class Reader(PictureFile):
    """Only the main image: those that phones append to it are previews, depth maps and gain maps."""

    natural_format = FORMATS["jpeg"]

    def _read_header(self) -> list[Layout]:
        self.segments = list(_read_segments(self.file))
        self.scan_start = self.file.tell()
        frames = [each for each in self.segments if each[0] in (*_ORDINARY, _LOSSLESS, *_ARITHMETIC)]
        if not frames:
            refuse_kind("a hierarchical JPEG, or JPEG-LS")
        self.kind, self.frame = frames[0]
        self.lossless = self.kind == _LOSSLESS
        self.bits, height, width, colours = struct.unpack_from(">BHHB", self.frame)
        if colours not in (1, 3, 4) or (self.bits == 9 and colours > 1):  # FFmpeg's own lossless colour transform
            refuse_kind(f"a JPEG of {colours} channels of {self.bits} bits")
        self.found = self._metadata()
        return [
            Layout(upright_size((height, width), self.found.orientation), colours, bits=8 if self.bits <= 8 else 16)
        ]

    def _metadata(self) -> Metadata:
        def contents(marker: int, prefix: bytes = b"") -> list[bytes]:
            return [data[len(prefix) :] for each, data in self.segments if each == marker and data.startswith(prefix)]

        unit, across, down = struct.unpack_from(">2xBHH", b"".join([*contents(_APP0, _JFIF), bytes(7)]))
        per_inch = {1: 1, 2: 2.54}.get(unit)
        extension = b"".join(part[40:] for part in sorted(contents(_APP1, _MORE_XMP)))  # by GUID, length and offset
        return Metadata(
            icc=b"".join(part[2:] for part in sorted(contents(_APP2, _ICC))),
            dpi=(across * per_inch, down * per_inch) if across and down and per_inch else None,
            shape=(across, down) if across and down and across != down and not per_inch else None,
            exif=exif.Exif.of_block(b"".join(contents(_APP1, exif.PREFIX))),
            xmp=xmp.joined(next(iter(contents(_APP1, _XMP)), b""), extension),
            iptc=iptc_among(b"".join(contents(_APP13, _PHOTOSHOP))),
            comments=tuple(contents(_COMMENT)),
        )

    def _read_metadata(self, page: int) -> Metadata:
        return self.found

    def _orientation(self, page: int) -> int:
        return self.found.orientation

    def _compression(self, page: int) -> Compression | None:
        if self.lossless:
            return None
        tables, data = {}, b"".join(content for marker, content in self.segments if marker == _TABLES)
        while data:
            is_wide, number = divmod(data[0], 16)
            steps = np.frombuffer(data, ">u2" if is_wide else "u1", 64, 1)
            tables[number], data = steps[_ZIGZAG].reshape(8, 8).astype(int), data[1 + steps.nbytes :]
        across, down = np.divmod(list(self.frame[7::3]), 16)
        if self.bits != 8 or not set(self.frame[8::3]) <= set(tables):  # a later scan may bring its own
            return Compression("jpeg")
        subsampling = int(max(down) // min(down)), int(max(across) // min(across))
        return Compression("jpeg", tuple(tables[number] for number in self.frame[8::3]), subsampling)

    def _decode(self) -> Iterator[Pixels]:
        yield self._pixels()

    def _pixels(self) -> Pixels:
        is_ordinary = self.kind in _ORDINARY and self.bits == 8

        def leniently(data: bytes) -> Pixels:
            if is_ordinary:
                return vips.to_array(vips.load("jpeg", data, "error", unlimited=True))
            import imagecodecs

            pixels = stretched(imagecodecs.jpeg8_decode(data), 2**self.bits - 1)
            return ~pixels if self.layouts[0].colours == 4 else pixels

        if self._data.rfind(b"\xff\xd9") >= self.scan_start:
            if self.kind in _ARITHMETIC:  # whose coder may leave off its last bytes
                return leniently(self._data)
            if is_ordinary:
                with suppress(ValueError):
                    return vips.to_array(vips.load("jpeg", self._data))
        return decode_untidy(self._data, self.scan_start, self._has_more_scans, leniently)

    @property
    def _has_more_scans(self) -> bool:
        return self.kind in _PROGRESSIVE or self.segments[-1][1][0] < self.layouts[0].colours

    def copy_as(self, file: BinaryIO, encoding: Encoding, record: str) -> list[str] | None:
        """The pixels stay as they are stored, so the orientation stays too."""
        if encoding.format != "jpeg" or encoding.quality is not None:
            return None
        orientation, layout = self.found.orientation, self.layouts[0]
        size = upright_size(layout.size, orientation)
        unturned = replace(self.found, exif=self.found.exif.with_orientation(1))
        metadata = Conversion(layout, layout, unturned, Placement(size, size), encoding, FORMATS["jpeg"]).metadata
        tags = metadata.exif.with_orientation(orientation) if orientation != 1 else metadata.exif
        coding = [each for each in self.segments if each[0] < _APP0 or each[0] == _APP14]
        is_jfif = any(marker == _APP0 and data.startswith(_JFIF) for marker, data in self.segments)
        if not is_jfif:  # that header would declare the channels to be YCbCr
            tags = tags.with_resolution(metadata.dpi, metadata.shape)
        lost = list(metadata.lost)
        file.write(
            b"\xff\xd8" + _packed([*_segments(replace(metadata, exif=tags), mark(record), is_jfif, lost), *coding])
        )
        file.writelines(chain.from_iterable(runs(self._data, self.scan_start, self._has_more_scans)))
        return lost


def _read_segments(file: BinaryIO) -> Iterator[Segment]:
    """Up to the first scan's header. Some phones and scanners put padding between them."""
    marker = previous = 0
    while marker != _SCAN:
        if not (byte := file.read(1)):
            raise EOFError("it ends too early")
        marker, previous = byte[0] if previous == 0xFF else 0, byte[0]
        if marker not in (0, 1, 0xFF, *range(0xD0, 0xDA)):  # those have no content
            yield marker, file.read(max(int.from_bytes(file.read(2)) - 2, 0))


def write(file: BinaryIO, output: Output) -> None:
    segments = _packed(
        _segments(output.metadata, output.record, bool(output.metadata.dpi) or output.layout.colours != 4, output.lost)
    )
    is_for_web = output.quality < WEB_QUALITY
    options = {"Q": output.quality, "subsample_mode": "on" if is_for_web else "off", "optimize_coding": is_for_web}
    vips.encode(
        file,
        output.layout,
        next(output.frames),
        lambda image, target: image.jpegsave_target(target, keep="none", **options),
        lambda head: head[:2] + segments + head[2:],
    )


def _packed(segments: Iterable[Segment]) -> bytes:
    return b"".join(struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data for marker, data in segments)


def _segments(metadata: Metadata, record: bytes, is_jfif: bool, lost: list[str]) -> Iterator[Segment]:
    if is_jfif:
        density = metadata.dpi or metadata.shape or (1, 1)
        whole = (min(max(round(each), 1), 65535) for each in density)
        yield _APP0, _JFIF + b"\1\2" + struct.pack(">BHHH", bool(metadata.dpi), *whole, 0)
    if tags := metadata.exif.within(_SEGMENT_BYTES - len(exif.PREFIX)):
        yield _APP1, exif.PREFIX + tags.block()
    if tags.tags != metadata.exif.tags:
        lost.append("the longest EXIF tags")
    packet, extension, guid = xmp.split(metadata.xmp, _SEGMENT_BYTES - _XMP_ROOM)
    if len(packet := xmp.with_record(packet, record)) > _SEGMENT_BYTES - len(_XMP):
        packet, extension = xmp.with_record(b"", record), b""
        lost.append("XMP")
    if packet:
        yield _APP1, _XMP + packet
    for start, part in _split(extension, len(_MORE_XMP) + 40):
        yield _APP1, _MORE_XMP + guid + struct.pack(">II", len(extension), start) + part
    parts = _split(metadata.icc, len(_ICC) + 2)
    for number, (_, part) in enumerate(parts, 1):
        yield _APP2, _ICC + bytes([number, len(parts)]) + part
    resource = metadata.iptc and as_resource(metadata.iptc)
    yield from ((_APP13, _PHOTOSHOP + part) for _, part in _split(resource, len(_PHOTOSHOP)))
    yield from ((_COMMENT, part) for comment in metadata.comments for _, part in _split(comment, 0))


def _split(data: bytes, prefix_bytes: int) -> list[tuple[int, bytes]]:
    """Parts that fit a segment, each with its offset."""
    length = _SEGMENT_BYTES - prefix_bytes
    return [(start, data[start : start + length]) for start in range(0, len(data), length)]

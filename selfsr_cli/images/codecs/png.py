"""PNG. libvips decodes the pixels of stills; the metadata is carried chunk by chunk."""

import re
import struct
import zlib
from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from selfsr_cli.core.frame import Pixels
from selfsr_cli.images import vips
from selfsr_cli.images.codecs import apng
from selfsr_cli.images.codecs.png_chunks import SIGNATURE, deflated, header, read_chunks, write_chunks
from selfsr_cli.images.exif import Exif
from selfsr_cli.images.metadata import Chunk, Metadata
from selfsr_cli.images.orientation import upright_size
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Layout, PictureFile
from selfsr_cli.lazy import lazy

_LOOK = (b"gAMA", b"cHRM", b"sRGB", b"mDCV", b"cLLI")
_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_XMP = b"XML:com.adobe.xmp"
# ImageMagick and GIMP store whole blocks as hexadecimal text, and the first also copies single tags.
_RAW_EXIF, _RAW_XMP = (b"Raw profile type exif", b"Raw profile type APP1"), b"Raw profile type xmp"
_STALE_TEXT = re.compile(rb"exif:(?:thumbnail:.*|Orientation|Pixel[XY]Dimension|(?:Exif)?Image(?:Width|Length))")
_LONGEST_TEXT = 64 << 20
_INCH = 0.0254


class Reader(PictureFile):
    def _read_header(self) -> list[Layout]:
        self.chunks = list(read_chunks(self.file, passing_over=(b"IDAT", b"fdAT")))
        self.by_type = dict(reversed(self.chunks))
        width, height, bits, kind = struct.unpack_from(">IIBB", self.by_type[b"IHDR"])
        size = upright_size((height, width), self._orientation(0))
        layout = Layout(size, 3 if kind & 2 else 1, bool(kind & 4) or b"tRNS" in self.by_type, max(bits, 8))
        self.animation = apng.read_animation(self.chunks)
        if not self.animation:
            return [layout]
        self.decodes_all_at_once = True
        return [layout] * len(self.animation.delays())

    @lazy
    def _metadata(self) -> Metadata:
        texts = {data.partition(b"\0")[0]: (name, data) for name, data in self.chunks if name in _TEXT}
        raw_exif = next((_raw_profile(texts[key]) for key in _RAW_EXIF if key in texts), None)
        xmp = _text(texts[_XMP]) if _XMP in texts else _raw_profile(texts[_RAW_XMP]) if _RAW_XMP in texts else b""
        across, down, metric = struct.unpack(">IIB", self.by_type.get(b"pHYs", bytes(9)))
        look = _LOOK if metric or across == down else (*_LOOK, b"pHYs")  # without a unit it gives the pixels' shape
        cicp = self.by_type.get(b"cICP")
        return Metadata(
            icc=_inflate(self.by_type[b"iCCP"].partition(b"\0")[2][1:]) if b"iCCP" in self.by_type else b"",
            cicp=(cicp[0], cicp[1]) if cicp else None,
            png_look=tuple((name, self.by_type[name]) for name in look if name in self.by_type),
            dpi=(_dpi(across), _dpi(down)) if metric and across and down else None,
            exif=Exif.of_block(self.by_type.get(b"eXIf", raw_exif)),
            xmp=xmp,
            png_text=tuple(chunk for chunk in self.chunks if chunk[0] in _TEXT and _is_users_text(chunk)),
            comments=(_text(texts[b"Comment"]),) if b"Comment" in texts else (),
        )

    def _read_metadata(self, page: int) -> Metadata:
        return self._metadata

    def _orientation(self, page: int) -> int:
        return self._metadata.orientation

    def _decode(self) -> Iterator[Pixels]:
        if self.animation:
            deque(read_chunks(self.file), maxlen=0)  # OpenCV would not notice a bad checksum
            yield from apng.decode(self._data, self.layouts[0])
        else:
            yield vips.to_array(vips.load("png", self._data, unlimited=True))


def _is_users_text(chunk: Chunk) -> bool:
    key = chunk[1].partition(b"\0")[0]
    return key not in (_XMP, _RAW_XMP, *_RAW_EXIF) and not _STALE_TEXT.fullmatch(key)


def _dpi(per_metre: int) -> float:
    """A whole DPI comes back whole, though PNG counts in whole pixels for each metre."""
    nearest = round(per_metre * _INCH)
    return nearest if abs(nearest / _INCH - per_metre) < 1 else per_metre * _INCH


def _inflate(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, _LONGEST_TEXT)


def _text(chunk: Chunk) -> bytes:
    name, value = chunk[0], chunk[1].partition(b"\0")[2]
    if name == b"iTXt":
        text = value[2:].split(b"\0", 2)[2]
        return _inflate(text) if value[0] else text
    return _inflate(value[1:]) if name == b"zTXt" else value


def _raw_profile(chunk: Chunk) -> bytes:
    return bytes.fromhex(b"".join(_text(chunk).split(b"\n")[3:]).decode())


def write(file: BinaryIO, output: Output) -> None:
    if output.animation:
        pixels = apng.chunks(output, output.animation)
    else:
        pixels = ((b"IDAT", piece) for piece in deflated(next(output.frames)))
    file.write(SIGNATURE)
    write_chunks(
        file, chain([header(output.layout)], _chunks(output.metadata, output.record), pixels, [(b"IEND", b"")])
    )


def _chunks(metadata: Metadata, record: bytes) -> Iterator[Chunk]:
    if record:
        yield b"tEXt", b"selfsr\0" + record
    if metadata.cicp:
        yield b"cICP", bytes([*metadata.cicp, 0, 1])
    if metadata.icc:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)
    if metadata.dpi:
        yield b"pHYs", struct.pack(">IIB", *(min(round(dpi / _INCH), 2**31 - 1) for dpi in metadata.dpi), 1)
    overruled = {b"pHYs": metadata.dpi, b"sRGB": metadata.icc}
    yield from (chunk for chunk in metadata.png_look if not overruled.get(chunk[0]))
    if metadata.exif:
        yield b"eXIf", metadata.exif.block()
    if metadata.xmp:
        yield b"iTXt", _XMP + bytes(5) + metadata.xmp
    yield from metadata.png_text
    if metadata.comments and not metadata.png_text:
        yield b"iTXt", b"Comment" + bytes(5) + b"\n".join(metadata.comments).decode(errors="replace").encode()

"""PNG. libvips decodes the pixels of stills; the metadata is carried chunk by chunk."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

from selfsr_cli.core.frame import Pixels
from selfsr_cli.images import vips
from selfsr_cli.images.codecs import apng
from selfsr_cli.images.codecs.png_chunks import BROKEN, SIGNATURE, deflated, header, packed, read_chunks, write_chunks
from selfsr_cli.images.metadata import Chunk, Metadata, as_resource, comment_text, iptc_among
from selfsr_cli.images.metadata.exif import Exif
from selfsr_cli.images.orientation import upright_size
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Layout, PictureFile
from selfsr_cli.lazy import lazy

_LOOK = (b"gAMA", b"cHRM", b"sRGB", b"mDCV", b"cLLI")
_PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT")
_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_XMP = b"XML:com.adobe.xmp"
# ImageMagick and GIMP store whole blocks as hexadecimal text, and the first also copies single tags.
_RAW_EXIF, _RAW_XMP = (b"Raw profile type exif", b"Raw profile type APP1"), b"Raw profile type xmp"
_RAW_IPTC = (b"Raw profile type iptc", b"Raw profile type 8bim")
_HOUSEKEEPING = re.compile(rb"selfsr|Software|Raw profile type .*|(?:date|icc|png|jpeg|tiff|Thumb):.*")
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
        texts, lost = {}, ["a chunk with a wrong checksum"] * (BROKEN in self.by_type)
        for name, data in self.chunks:
            try:
                if name in (*_TEXT, b"iCCP"):
                    key = name if name == b"iCCP" else data.partition(b"\0")[0]
                    texts[key] = (
                        _raw_profile(_text(name, data)) if key.startswith(b"Raw profile") else _text(name, data)
                    )
            except (zlib.error, IndexError):
                lost.append("a chunk that cannot be read")
        icc, resources = texts.pop(b"iCCP", b""), next((texts[key] for key in _RAW_IPTC if key in texts), b"")
        exif = Exif.of_block(self.by_type.get(b"eXIf") or next((texts[key] for key in _RAW_EXIF if key in texts), None))
        across, down, metric = struct.unpack(">IIB", self.by_type.get(b"pHYs", b"").ljust(9, b"\0")[:9])
        primaries, transfer, _, is_full_range = self.by_type.get(b"cICP", b"").ljust(4, b"\1")[:4]
        return Metadata(
            icc=icc or texts.get(b"Raw profile type icc", b""),
            cicp=(primaries, transfer) if b"cICP" in self.by_type else None,
            narrow_range=not is_full_range,
            look=tuple((name, self.by_type[name]) for name in _LOOK if name in self.by_type),
            dpi=(_dpi(across), _dpi(down)) if metric and across and down else None,
            shape=(across, down) if not metric and across and down and across != down else None,
            exif=exif,
            xmp=texts.get(_XMP) or texts.get(_RAW_XMP, b""),
            iptc=iptc_among(resources) if resources.startswith(b"8BIM") else resources,
            comments=tuple(
                text if key in (b"Comment", b"parameters") else b"%s: %s" % (key.decode("latin-1").encode(), text)
                for key, text in texts.items()
                if _is_users(key) and not _HOUSEKEEPING.fullmatch(key) and not (exif and key.startswith(b"exif:"))
            ),
            png_text=tuple(each for each in self.chunks if each[0] in _TEXT and _is_users(each[1].partition(b"\0")[0])),
            lost=tuple(lost),
        )

    def _read_metadata(self, page: int) -> Metadata:
        return self._metadata

    def _orientation(self, page: int) -> int:
        return self._metadata.orientation

    def _decode(self) -> Iterator[Pixels]:
        is_tidy = BROKEN not in self.by_type and not self._metadata.lost and b"IEND" in self._data[-12:]
        if is_tidy and b"acTL" not in self.by_type:
            data = self._data
        else:  # the decoders get only what they need, with its checksums checked
            chunks = [chunk for chunk in read_chunks(self.file) if chunk[0] in _PIXELS]
            if self.animation:
                yield from apng.decode(chunks, self.layouts[0])
                return
            data = packed(apng.as_still(chunks))
        yield vips.to_array(vips.load("png", data, unlimited=True))


def _is_users(key: bytes) -> bool:
    return key not in (_XMP, _RAW_XMP, *_RAW_EXIF, *_RAW_IPTC) and not _STALE_TEXT.fullmatch(key)


def _dpi(per_metre: int) -> float:
    """A whole DPI comes back whole, though PNG counts in whole pixels for each metre."""
    nearest = round(per_metre * _INCH)
    return nearest if abs(nearest / _INCH - per_metre) < 1 else per_metre * _INCH


def _inflate(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, _LONGEST_TEXT)


def _text(name: bytes, data: bytes) -> bytes:
    """In UTF-8, unless it is a profile. Many programs put that where Latin-1 belongs."""
    value = data.partition(b"\0")[2]
    if name == b"iTXt":
        text = value[2:].split(b"\0", 2)[2]
        return _inflate(text) if value[0] else text
    text = value if name == b"tEXt" else _inflate(value[1:])
    is_utf8 = name == b"iCCP" or text.decode(errors="replace").encode() == text
    return text if is_utf8 else text.decode("latin-1").encode()


def _raw_profile(text: bytes) -> bytes:
    with suppress(ValueError):
        return bytes.fromhex(b"".join(text.split(b"\n")[3:]).decode())
    return b""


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
        yield b"cICP", bytes([*metadata.cicp, 0, not metadata.narrow_range])
    if metadata.icc:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)
    if density := metadata.dpi or metadata.shape:
        whole = (min(max(round(each / (_INCH if metadata.dpi else 1)), 1), 2**31 - 1) for each in density)
        yield b"pHYs", struct.pack(">IIB", *whole, bool(metadata.dpi))
    yield from (
        (name, data) for name, data in metadata.look if name in _LOOK and not (name == b"sRGB" and metadata.icc)
    )
    if metadata.exif:
        yield b"eXIf", metadata.exif.block()
    if metadata.xmp:
        yield b"iTXt", _XMP + bytes(5) + metadata.xmp
    if resource := metadata.iptc and as_resource(metadata.iptc):
        yield (
            b"tEXt",
            b"%s\0\nIPTC profile\n%8d\n%s\n" % (_RAW_IPTC[0], len(resource), resource.hex("\n", -36).encode()),
        )
    yield from metadata.png_text
    if metadata.comments and not metadata.png_text:
        yield b"iTXt", b"Comment" + bytes(5) + comment_text(metadata.comments).encode()

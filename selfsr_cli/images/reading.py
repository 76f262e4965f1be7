"""Open an image file by its content."""

import re
from importlib import import_module
from typing import BinaryIO

from selfsr_cli.errors import ImageError
from selfsr_cli.images.picture import Picture

_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "webp": rb"RIFF....WEBP",
    "gif": rb"GIF8[79]a",
    "bmp": rb"BM.{12}.\0\0\0",
    "avif_sequence": rb"....ftypavis",
    "avif": rb"....ftyp(?:....){0,8}avif",
    "heic": rb"....ftyp(?:hei[cxms]|hev[cx]|m[is]f1)",
}
_CODEC = re.compile(b"|".join(b"(?P<%s>%s)" % (name.encode(), start) for name, start in _SIGNATURES.items()), re.DOTALL)


def open_picture(file: BinaryIO) -> Picture:
    """Read the header of a seekable file, which must stay open while the picture is in use."""
    file.seek(0)
    start = file.read(64)
    if not start:
        raise ImageError("is empty. Copy the file again.")
    if not (found := _CODEC.match(start)):
        raise ImageError("is not a PNG, JPEG, TIFF, WebP, GIF, AVIF, BMP or HEIC image. Convert it to one of those.")
    picture: Picture = import_module(f"selfsr_cli.images.codecs.{found.lastgroup}").Reader(file)
    return picture

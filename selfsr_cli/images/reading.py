"""Open an image file by its content."""

import re
from importlib import import_module
from typing import BinaryIO

from selfsr_cli.errors import ImageError
from selfsr_cli.images.formats import READABLE
from selfsr_cli.images.picture import Picture


def open_picture(file: BinaryIO) -> Picture:
    """Read the header of a seekable file, which must stay open while the picture is in use."""
    file.seek(0)
    start = file.read(64)
    if not start:
        raise ImageError("is empty. Copy the file again.")
    for format in READABLE:
        if re.match(format.signature, start, re.DOTALL):
            picture: Picture = import_module(f"selfsr_cli.images.codecs.{format.name}").Reader(file)
            return picture
    *others, last = (format.title for format in READABLE)
    raise ImageError(f"is not a {', '.join(others)} or {last} file. Convert it to one of those.")

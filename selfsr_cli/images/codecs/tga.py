"""TGA, by Pillow. The record is its image ID."""

from collections.abc import Iterator
from typing import BinaryIO

from PIL.TgaImagePlugin import TgaImageFile

from selfsr_cli.core.frame import Pixels
from selfsr_cli.images import pillow
from selfsr_cli.images.formats import FORMATS
from selfsr_cli.images.output import Output

_DESCRIPTOR, _ALPHA_BITS = 17, 0x0F  # a byte of the header, and a part of it


class Reader(pillow.Reader):
    plugin = TgaImageFile
    natural_format = FORMATS["tga"]

    def _decode(self) -> Iterator[Pixels]:
        (pixels,) = super()._decode()
        if self.layouts[0].alpha and not self._data[_DESCRIPTOR] & _ALPHA_BITS and not pixels[..., -1].any():
            pixels[..., -1] = 255  # the fourth byte is only padding
        yield pixels


def write(file: BinaryIO, output: Output) -> None:
    file.write(pillow.encode(output, "TGA", id_section=output.record))

"""Pillow: frames in and out, for what libvips lacks. Its plugins are opened directly, past its limit on sizes."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any, ClassVar

import numpy as np
from PIL import Image, ImageFile

from selfsr_cli.core.frame import Pixels
from selfsr_cli.errors import ImageError
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Layout, PictureFile, library_message


class Reader(PictureFile):
    """For a still of 8 bits."""

    plugin: ClassVar[type[ImageFile.ImageFile]]

    def _read_header(self) -> list[Layout]:
        self.image = image = self.plugin(self.file)
        colours = 1 if image.mode in ("1", "L", "LA") else 3
        has_alpha = image.has_transparency_data or getattr(image.palette, "rawmode", "") in ("BGRA", "BGRA;15Z")
        return [Layout((image.height, image.width), colours, has_alpha)]

    def _decode(self) -> Iterator[Pixels]:
        return to_frames(self.image, self.layouts[0], range(1))


def to_frames(image: Image.Image, layout: Layout, numbers: range) -> Iterator[Pixels]:
    mode = ("L" if layout.colours == 1 else "RGB") + "A" * layout.alpha
    for number in numbers:
        image.seek(number)
        yield np.array(image.convert(mode))


def encode(output: Output, format: str, **options: Any) -> bytes:
    """Encode 8-bit frames, all of which Pillow holds at once."""
    first, *others = (_to_image(strips, output.layout) for strips in output.frames)
    if output.animation:
        delays = [round(delay) for delay in output.animation.delays()]
        options |= {"save_all": True, "append_images": others, "duration": delays, "loop": output.animation.plays}
    encoded = BytesIO()
    try:
        first.save(encoded, format, **options)
    except (OSError, RuntimeError, ValueError) as error:
        raise ImageError(f"could not be encoded ({library_message(error)}). Try another format.") from error
    return encoded.getvalue()


def _to_image(strips: Iterator[Pixels], layout: Layout) -> Image.Image:
    pixels = np.concatenate(list(strips))
    return Image.fromarray(pixels[..., 0] if layout.channels == 1 else pixels)

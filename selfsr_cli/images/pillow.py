"""Pillow: frames in and out, for what libvips lacks."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from selfsr_cli.core.frame import Pixels
from selfsr_cli.errors import ImageError
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Layout, library_message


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

"""The frames of an animated PNG. Pillow would cut them to 8 bits, and blends partly transparent ones wrongly."""

import struct
from collections.abc import Iterator
from fractions import Fraction
from itertools import count

import cv2
import numpy as np

from selfsr_cli.core.frame import Pixels
from selfsr_cli.images.codecs.png_chunks import deflated, packed
from selfsr_cli.images.metadata import Chunk
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Animation, Layout


def read_animation(chunks: list[Chunk]) -> Animation | None:
    controls = [struct.unpack_from(">HH", data, 20) for name, data in chunks if name == b"fcTL"]
    header = dict(chunks).get(b"acTL")
    if not header or len(controls) < 2:
        return None
    delays = [1000 * part / (whole or 100) for part, whole in controls]
    return Animation(lambda: delays, plays=int.from_bytes(header[4:]))


def decode(chunks: list[Chunk], layout: Layout) -> Iterator[Pixels]:
    _, animation = cv2.imdecodeanimation(np.frombuffer(packed(_without_poster(chunks)), np.uint8))
    return map(layout.from_opencv, animation.frames)


def as_still(chunks: list[Chunk]) -> list[Chunk]:
    """For an animation of one frame, or none."""
    return [chunk for chunk in _without_poster(chunks) if chunk[0] not in (b"acTL", b"fcTL", b"fdAT")]


def _without_poster(chunks: list[Chunk]) -> list[Chunk]:
    """Pixels before the first frame are for viewers that cannot animate. That frame takes their place."""
    names = [name for name, _ in chunks]
    if b"acTL" not in names or b"fcTL" not in names or names.index(b"fcTL") < names.index(b"IDAT"):
        return chunks
    kept, frames, numbers = [], 0, count()
    for name, data in chunks:
        frames += name == b"fcTL"
        if name == b"fdAT" and frames == 1:
            kept.append((b"IDAT", data[4:]))
        elif name != b"IDAT":
            kept.append((name, next(numbers).to_bytes(4) + data[4:] if name in (b"fcTL", b"fdAT") else data))
    return kept


def chunks(output: Output, animation: Animation) -> Iterator[Chunk]:
    """Each frame stores the rectangle that changed, which replaces what was there."""
    yield b"acTL", struct.pack(">II", len(output.layouts), animation.plays)
    numbers = count()
    previous = None
    for strips, delay in zip(output.frames, animation.delays(), strict=True):
        pixels = np.concatenate(list(strips))
        changed = np.ones(output.layout.size, bool) if previous is None else (pixels != previous).any(axis=2)
        left, top, width, height = cv2.boundingRect(changed.view(np.uint8)) if changed.any() else (0, 0, 1, 1)
        yield b"fcTL", struct.pack(">5I2H2x", next(numbers), width, height, left, top, *_seconds(delay))
        for piece in deflated([pixels[top : top + height, left : left + width]]):
            yield (b"IDAT", piece) if previous is None else (b"fdAT", next(numbers).to_bytes(4) + piece)
        previous = pixels


def _seconds(milliseconds: float) -> tuple[int, int]:
    """As a fraction of two 16-bit numbers."""
    seconds = min(milliseconds / 1000, 65535)
    return Fraction(seconds).limit_denominator(int(65535 / max(seconds, 1))).as_integer_ratio()

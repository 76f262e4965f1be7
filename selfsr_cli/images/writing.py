"""Write a picture's new pixels, with what still holds of its metadata."""

from collections import deque
from collections.abc import Iterable, Sequence
from importlib import import_module
from itertools import chain
from typing import BinaryIO

from selfsr_cli.core.frame import Pixels, Size
from selfsr_cli.errors import ImageError
from selfsr_cli.images.conversion import Conversion, stored_layout, target_of
from selfsr_cli.images.formats import DEFAULT_QUALITY, Encoding, Format
from selfsr_cli.images.limits import check_format
from selfsr_cli.images.metadata.placement import Placement
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Picture
from selfsr_cli.images.record import mark


def write_picture(
    file: BinaryIO,
    picture: Picture,
    sizes: Sequence[Size],
    frames: Iterable[Iterable[Pixels]],
    encoding: Encoding,
    record: str = "",
) -> list[str]:
    """Encode `frames`, the full-width strips of each of the picture's frames at `sizes`, into an empty file.

    Strips are asked for in order, as the encoder needs them, and maybe from another thread while this one waits.
    What they or the file raise comes out unchanged. For TIFF the file must be seekable.
    Returns what the source states and the file does not, though the user did not ask for it to go.
    """
    check_format(picture, sizes, encoding)
    if [layout.size for layout in picture.layouts] == list(sizes) and (
        lost := picture.copy_as(file, encoding, record)
    ) is not None:
        deque(chain.from_iterable(frames), maxlen=0)  # for the producer's own accounts
        return lost
    animated = picture.animation is not None
    target = target_of(encoding, animated)
    if 32 not in target.depths and any(layout.bits == 32 for layout in picture.layouts):
        _check_unit_range(picture, target)
    layouts = [stored_layout(*pair, target) for pair in zip(picture.layouts, sizes, strict=True)]
    pages = {layout.size: size for layout, size in zip(picture.layouts, sizes, strict=True)}
    conversions = [
        Conversion(source, stored, picture.metadata(page), Placement(source.size, stored.size, pages), encoding, target)
        for page, (source, stored) in enumerate(zip(picture.layouts[: 1 if animated else None], layouts, strict=False))
    ]
    output = Output(
        layouts,
        [conversion.metadata for conversion in conversions],
        (map(conversions[0 if animated else page], strips) for page, strips in enumerate(frames)),
        picture.animation,
        quality=DEFAULT_QUALITY if encoding.quality is None else encoding.quality,
        lossless=picture.lossless and encoding.quality is None,
        record=mark(record),
        lost=[what for conversion in conversions for what in conversion.metadata.lost],
    )
    import_module(f"selfsr_cli.images.codecs.{target.name}").write(file, output)
    return list(dict.fromkeys(output.lost))


def _check_unit_range(picture: Picture, target: Format) -> None:
    for frame in picture.frames():
        low, high = float(frame.pixels.min()), float(frame.pixels.max())
        if not (low >= -1 / 255 and high <= 256 / 255):
            raise ImageError(f"has values from {low:g} to {high:g}, and {target.title} holds only 0 to 1. Use -f tiff.")

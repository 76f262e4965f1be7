"""The refusals that a header is enough for."""

import math
from collections.abc import Sequence

from selfsr_cli.core.frame import Size
from selfsr_cli.errors import ImageError
from selfsr_cli.images.formats import BOOK, FORMATS, WEB_QUALITY, Encoding
from selfsr_cli.images.picture import Picture

_WORKING_BYTES = 12  # for each input pixel, beside the decoded frame: the core's float planes
_ROWS_IN_FLIGHT = 2048  # of the output, between tiles and encoder


def check_limits(
    picture: Picture, sizes: Sequence[Size], encoding: Encoding, max_megapixels: float = 2000, memory: float = math.inf
) -> None:
    """Raise ImageError unless the picture can be written at `sizes`, given `memory` bytes to do it in."""
    megapixels = sum(height * width for height, width in sizes) / 1e6
    if megapixels > max_megapixels:
        frames = f" in {len(sizes)} {_parts(picture)}" if len(sizes) > 1 else ""
        raise ImageError(
            f"would have {_figure(megapixels)} megapixels{frames}, and the limit is {_figure(max_megapixels)}. "
            "Choose a smaller size, or raise --max-megapixels."
        )
    check_format(picture, sizes, encoding)
    if (needed := memory_needed(picture, sizes, encoding)) > memory:
        streamed = FORMATS[encoding.format].pages or _whole_frame_bytes(picture, sizes, encoding) == 0
        raise ImageError(
            f"needs about {needed >> 20:,} MB of memory, and {int(memory) >> 20:,} MB are at hand. "
            + ("Free some, or use a larger machine." if streamed else "Choose a smaller size, or -f tiff.")
        )


def check_format(picture: Picture, sizes: Sequence[Size], encoding: Encoding) -> None:
    """Raise ImageError if the format would lose frames, pages or bands, or cannot be that large."""
    if encoding.format == BOOK.name:
        raise ImageError("is one picture, and a CBZ is made only from a CBZ. Choose another output.")
    target = FORMATS[encoding.format]
    for layout in picture.layouts:
        is_exotic = layout.bits == 32 and layout.dtype.name not in ("float16", "float32")
        if not target.bands and (layout.bands or (is_exotic and 32 in target.depths)):
            what = f"{layout.channels} bands" if layout.bands else f"samples of {layout.dtype}"
            raise ImageError(f"has {what}, which {target.title} cannot hold. Use -f tiff.")
    if len(sizes) > 1 and not target.pages and not (picture.animation and target.animation):
        others = "-f png, webp, gif, avif or jxl" if picture.animation else "-f tiff"
        raise ImageError(f"has {len(sizes)} {_parts(picture)}, and {target.title} holds only one. Use {others}.")
    for height, width in sizes:
        if max(height, width) > target.longest_side:
            raise ImageError(
                f"would be {width}x{height}, and {target.title} ends at {target.longest_side:,} pixels a side. "
                f"Choose a smaller size{'' if target.pages else ', or -f tiff'}."
            )


def memory_needed(picture: Picture, sizes: Sequence[Size], encoding: Encoding) -> int:
    """Roughly the most bytes that upscaling this one picture takes."""
    frame = max(
        2 * layout.nbytes
        + _WORKING_BYTES * layout.area
        + min(height, _ROWS_IN_FLIGHT) * width * layout.channels * layout.dtype.itemsize
        for layout, (height, width) in zip(picture.layouts, sizes, strict=True)
    )
    decoded = sum(layout.nbytes for layout in picture.layouts[1:]) if picture.decodes_all_at_once else 0
    return picture.file_bytes + frame + decoded + _whole_frame_bytes(picture, sizes, encoding)


def _whole_frame_bytes(picture: Picture, sizes: Sequence[Size], encoding: Encoding) -> int:
    """The part that follows the output's size, because something cannot stream."""
    target = FORMATS[encoding.format]
    frames_held = 0
    if picture.animation:
        frames_held = 4 + (len(sizes) if target.name in ("webp", "avif") else 0)  # Pillow takes all frames at once
    is_optimised = target.name == "jpeg" and (encoding.quality or 100) < WEB_QUALITY  # from all coefficients at once
    return sizes[0][0] * sizes[0][1] * (target.encoder_bytes + 4 * frames_held + 4 * is_optimised)


def _parts(picture: Picture) -> str:
    return "frames" if picture.animation else "pages"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"

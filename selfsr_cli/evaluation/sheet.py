"""Lay out labelled panels as one 8-bit picture in their source's colour space."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from selfsr_cli.core.frame import Frame, Pixels, Size, full_scale
from selfsr_cli.images.conversion import Conversion
from selfsr_cli.images.formats import FORMATS, Encoding
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.metadata.placement import Placement
from selfsr_cli.images.picture import Layout, Picture, PlainPicture

GAP, LABEL_HEIGHT, FOOTER_HEIGHT, NARROWEST = 8, 30, 16, 200
MOST_IN_A_ROW = 3


def sheet_size(panel: Size, count: int) -> Size:
    (rows, columns), (height, width) = _grid(count), _cell(panel)
    return rows * height + FOOTER_HEIGHT, columns * width + GAP


class Sheet(PlainPicture):
    """`panels` are labels and pixels like those of `source`. Measurements and floats are shown by `levels`."""

    def __init__(
        self, panels: Sequence[tuple[str, Pixels]], footer: str, source: Picture, levels: tuple[float, float]
    ) -> None:
        layout, size = source.layouts[0], (panels[0][1].shape[0], panels[0][1].shape[1])
        is_scaled = layout.bits == 32 or (layout.is_measurement and layout.bits > 8)
        layout = replace(layout, bits=32 if is_scaled else layout.bits, wide_type="float32")
        metadata, encoding = replace(source.metadata(), calibration={}), Encoding("png", strip=True)
        self._shown = Conversion(layout, Layout(size), metadata, Placement(layout.size, size), encoding, FORMATS["png"])
        (height, width), columns = _cell(size), _grid(len(panels))[1]
        image = Image.new("RGB", sheet_size(size, len(panels))[::-1], "#202020")
        pen = ImageDraw.Draw(image)
        for index, (label, pixels) in enumerate(panels):
            top, left = index // columns * height, index % columns * width + GAP
            colour, alpha = pixels[..., : layout.colours], pixels[..., pixels.shape[2] - layout.alpha :]
            if is_scaled:
                black, white = map(np.float64, levels)
                colour = np.nan_to_num((colour.clip(black, white) - black) / (white - black))
                alpha = alpha / np.float32(full_scale(alpha.dtype))
            pixels = np.dstack([colour, alpha])
            image.paste(Image.fromarray(self._shown(pixels)), (left, top + LABEL_HEIGHT))
            font_size = min(17, 17 * (width - GAP) / max(ImageFont.load_default(17).getlength(label), 1))
            pen.text((left, top + LABEL_HEIGHT // 2), label, "white", anchor="lm", font_size=max(font_size, 1))
        pen.text((GAP, image.height - GAP), footer, "#b0b0b0", anchor="ls", font_size=12)
        super().__init__(Frame(np.asarray(image)))

    def metadata(self, page: int = 0) -> Metadata:
        return self._shown.metadata


def _grid(count: int) -> tuple[int, int]:
    rows = math.ceil(count / MOST_IN_A_ROW)
    return rows, math.ceil(count / rows)


def _cell(panel: Size) -> Size:
    return LABEL_HEIGHT + panel[0] + GAP, max(panel[1], NARROWEST) + GAP

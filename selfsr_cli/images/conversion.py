"""Bring pixels to what a format can hold, so that they look as much the same as they can."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from selfsr_cli.core.frame import Pixels, Size
from selfsr_cli.errors import ImageError
from selfsr_cli.images import vips
from selfsr_cli.images.formats import Format
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.picture import Layout

_SRGB_PRIMARIES, _P3_PRIMARIES = (1, 2, 5, 6), 12  # with unspecified and the near-equal ones of SD television
_SRGB_TRANSFERS = (1, 2, 6, 13, 14, 15)  # viewers show all of these with sRGB's curve
_ICC_SPACES = {1: b"GRAY", 3: b"RGB ", 4: b"CMYK"}
_USUAL_GAMMA = 1 / 2.2


def stored_layout(source: Layout, size: Size, target: Format, animated: bool) -> Layout:
    depths = (8,) if animated and target.name == "avif" else target.depths
    return replace(
        source,
        size=size,
        colours=source.colours if source.colours in target.colours else 3,
        alpha=source.alpha and target.alpha,
        bits=next((bits for bits in depths if bits >= source.bits), depths[-1]),
    )


class Conversion:
    """Call it on each strip. `metadata` describes the colours of the results."""

    def __init__(self, source: Layout, stored: Layout, metadata: Metadata, target: Format) -> None:
        self.source, self.stored = source, stored
        self.steps: list[Callable[[Pixels], Pixels]] = []
        metadata = _with_fewest_code_points(metadata, target)
        if source.bits == 32 and stored.bits != 32:
            self.steps.append(lambda strip: _rounded(strip * 65535, np.uint16))
        if (gamma := _unusual_gamma(metadata)) and target.name != "png":
            self.steps.append(lambda strip: self._with_usual_gamma(strip, gamma))
        changes_model = source.colours != stored.colours
        if metadata.icc and (changes_model or not target.icc) and metadata.icc[16:20] != _ICC_SPACES[source.colours]:
            metadata = replace(metadata, icc=b"")  # viewers ignore a profile for other channels
        if (changes_model and source.colours == 4) or (metadata.icc and (changes_model or not target.icc)):
            profile = metadata.icc
            self.steps.append(lambda strip: self._to_srgb(strip, profile))
            metadata = replace(metadata, icc=b"")
        elif changes_model:
            self.steps.append(lambda strip: strip[..., [0, 0, 0, 1][: source.channels + 2]])
        if source.alpha and not stored.alpha:
            self.steps.append(self._on_white)
        if stored.bits == 8 and source.bits > 8:
            self.steps.append(lambda strip: _rounded(strip / np.float32(257), np.uint8))
        self.metadata = metadata

    def __call__(self, strip: Pixels) -> Pixels:
        for step in self.steps:
            strip = step(strip)
        return strip

    def _with_usual_gamma(self, strip: Pixels, gamma: float) -> Pixels:
        top = np.iinfo(strip.dtype).max
        curve = _rounded(top * np.linspace(0, 1, top + 1) ** (_USUAL_GAMMA / gamma), strip.dtype.type)
        return np.dstack([curve[strip[..., : self.source.colours]], strip[..., self.source.colours :]])

    def _to_srgb(self, strip: Pixels, profile: bytes) -> Pixels:
        colours = self.source.colours
        image = vips.with_fields(vips.from_array(strip[..., :colours], colours), {"icc-profile-data": profile})
        srgb = image.icc_transform("srgb", embedded=True, black_point_compensation=True, depth=8 * strip.itemsize)
        return np.dstack([vips.to_array(srgb), strip[..., colours:]])

    def _on_white(self, strip: Pixels) -> Pixels:
        top = np.iinfo(strip.dtype).max
        white = np.float32(0 if self.stored.colours == 4 else top)
        return _rounded(white + (strip[..., :-1] - white) * (strip[..., -1:] / np.float32(top)), strip.dtype.type)


def _rounded(values: Pixels, dtype: type[np.uint8 | np.uint16]) -> Pixels:
    return np.clip(np.rint(values), 0, np.iinfo(dtype).max).astype(dtype)


def _with_fewest_code_points(metadata: Metadata, target: Format) -> Metadata:
    """sRGB needs no name, and Display P3 has a profile, which more viewers understand."""
    if not metadata.cicp:
        return metadata
    primaries, transfer = metadata.cicp
    if transfer in _SRGB_TRANSFERS and primaries in (*_SRGB_PRIMARIES, _P3_PRIMARIES):
        icc = vips.library().Image.profile_load("p3") if primaries == _P3_PRIMARIES else b""
        return replace(metadata, cicp=None, png_look=(), icc=metadata.icc or icc)  # the code points overruled gamma
    if target.cicp or metadata.icc:
        return metadata
    raise ImageError(f"has HDR or wide-gamut colour that {target.title} cannot describe. Use -f png or -f avif.")


def _unusual_gamma(metadata: Metadata) -> float | None:
    """A PNG's gamma, if it is in force and not what viewers assume without one."""
    chunks = dict(metadata.png_look)
    if metadata.icc or metadata.cicp or b"sRGB" in chunks:
        return None
    gamma = int.from_bytes(chunks.get(b"gAMA", b"")) / 100_000
    return gamma if gamma and abs(gamma - _USUAL_GAMMA) > 0.01 else None

"""Bring pixels to what a format can hold, so that they look as much the same as they can."""

import struct
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from selfsr_cli.core.frame import Pixels, Size, full_scale, stored_as
from selfsr_cli.errors import ImageError
from selfsr_cli.images import vips
from selfsr_cli.images.formats import FORMATS, Encoding, Format
from selfsr_cli.images.ifd import number_in
from selfsr_cli.images.metadata import Metadata, calibration
from selfsr_cli.images.metadata.placement import Placement
from selfsr_cli.images.picture import Layout
from selfsr_cli.images.samples import full_range

SRGB_PRIMARIES, P3_PRIMARIES = (1, 2, 5, 6), 12  # with unspecified and the near-equal ones of SD television
SRGB_TRANSFERS = (1, 2, 6, 13, 14, 15)  # viewers show all of these with sRGB's curve
HDR_TRANSFERS = (16, 18)  # PQ and HLG
SRGB = (1, 13)  # its primaries and transfer function
_ICC_SPACES = {1: b"GRAY", 3: b"RGB ", 4: b"CMYK"}
_USUAL_GAMMA = 1 / 2.2
_SRGB_CHROMATICITIES = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)  # white, red, green, blue


def target_of(encoding: Encoding, animated: bool) -> Format:
    target = FORMATS[encoding.format]
    if animated and target.name == "avif":  # Pillow writes these
        return replace(target, title="animated AVIF", depths=(8,), holds=target.holds - {"cicp"})
    return target


def stored_layout(source: Layout, size: Size, target: Format) -> Layout:
    return replace(
        source,
        size=size,
        colours=source.colours if source.colours in target.colours else 3,
        alpha=source.alpha and target.alpha,
        bits=next((bits for bits in target.depths if bits >= source.bits), target.depths[-1]),
    )


class Conversion:
    """Call it on each strip. `metadata` is the source's, and becomes that of the results."""

    def __init__(
        self,
        source: Layout,
        stored: Layout,
        metadata: Metadata,
        placement: Placement,
        encoding: Encoding,
        target: Format,
    ) -> None:
        self.source, self.stored, self.target = source, stored, target
        self.steps: list[Callable[[Pixels], Pixels]] = []
        if metadata.exif.states_adobe_rgb and not metadata.icc and (encoding.strip or target.name != "jpeg"):
            metadata = replace(metadata, icc=_profile("adobergb"))
        self.metadata = metadata.revised(placement, encoding).held_by(target)
        if source.bits == 32 and stored.bits != 32:
            self.steps.append(lambda strip: stored_as(strip * np.float32(65535), np.uint16))
        if "calibration" not in target.holds and number_in(metadata.calibration, calibration.PHOTOMETRIC) == 0:
            self._on_colours(lambda colour: full_scale(colour.dtype) - colour)
        self._state_code_points()
        if target.name != "png":
            self._apply_png_look()
        self._change_colour_model()
        if source.alpha and not stored.alpha and encoding.alpha_is_data:
            self.steps.append(lambda strip: strip[..., :-1])
            self.metadata = self.metadata.losing("the alpha channel")
        elif source.alpha and not stored.alpha:
            self.steps.append(self._on_white)
        if stored.bits == 8 and source.bits > 8:
            self.steps.append(lambda strip: stored_as(strip / np.float32(257), np.uint8))

    def __call__(self, strip: Pixels) -> Pixels:
        for step in self.steps:
            strip = step(strip)
        return strip

    def _on_colours(self, step: Callable[[Pixels], Pixels]) -> None:
        colours = self.source.colours
        self.steps.append(lambda strip: np.dstack([step(strip[..., :colours]), strip[..., colours:]]))

    def _state_code_points(self) -> None:
        """They overrule a profile and gamma. sRGB needs no name, and Display P3 has a profile, which is safer."""
        metadata, is_held = self.metadata, "cicp" in self.target.holds
        if not metadata.cicp or (is_held and self.target.name == "png" and metadata.icc):
            return
        primaries, transfer = metadata.cicp
        if transfer in SRGB_TRANSFERS and primaries in (*SRGB_PRIMARIES, P3_PRIMARIES):
            is_p3 = primaries == P3_PRIMARIES and self.source.colours == 3
            icc = vips.library().Image.profile_load("p3") if is_p3 else b""
            self.metadata = replace(metadata, cicp=metadata.cicp if is_held else None, look=(), icc=icc)
        elif not is_held and metadata.icc:
            self.metadata = replace(metadata.losing("HDR or wide-gamut code points"), cicp=None, look=())
        elif not is_held:
            raise ImageError(f"has HDR or wide-gamut colour that {self.target.title} cannot describe. Use -f png.")

    def _apply_png_look(self) -> None:
        """Only PNG can state a narrow range, a gamma or chromaticities."""
        if self.metadata.narrow_range:
            self._on_colours(full_range)
        chunks = dict(self.metadata.look)
        if self.metadata.icc or self.metadata.cicp or b"sRGB" in chunks:
            return
        gamma = int.from_bytes(chunks.get(b"gAMA", b"")) / 100_000
        if gamma and abs(gamma - _USUAL_GAMMA) > 0.01:
            self._on_colours(lambda colour: _raised(colour, _USUAL_GAMMA / gamma))
        if len(chunks.get(b"cHRM", b"")) == 32 and self.source.colours == 3:
            points = np.divide(struct.unpack(">8I", chunks[b"cHRM"]), 100_000)
            if points.all() and np.abs(points - _SRGB_CHROMATICITIES).max() > 0.01:
                white, *primaries = ([x, y, 1] for x, y in points.reshape(4, 2))
                icc = _profile("rgb", whitepoint=white, primaries=np.ravel(primaries).tolist(), gamma=2.2)
                self.metadata = replace(self.metadata, icc=icc)

    def _change_colour_model(self) -> None:
        source, profile = self.source, self.metadata.icc
        changes_model = source.colours != self.stored.colours
        if not changes_model and "icc" in self.target.holds:
            return
        self.metadata = replace(self.metadata, icc=b"")
        if profile[16:20] != _ICC_SPACES[source.colours]:
            profile = b""  # viewers ignore a profile for other channels
        if profile or source.colours == 4:
            self._on_colours(lambda colour: _to_srgb(colour, profile)[..., : self.stored.colours])
        elif changes_model:
            self._on_colours(lambda grey: grey.repeat(3, 2))

    def _on_white(self, strip: Pixels) -> Pixels:
        top = np.iinfo(strip.dtype).max
        white = np.float32(0 if self.stored.colours == 4 else top)
        return stored_as(white + (strip[..., :-1] - white) * (strip[..., -1:] / np.float32(top)), strip.dtype)


def _raised(colour: Pixels, power: float) -> Pixels:
    top = np.iinfo(colour.dtype).max
    return np.asarray(stored_as(top * np.linspace(0, 1, top + 1) ** power, colour.dtype)[colour])


def _to_srgb(colour: Pixels, profile: bytes) -> Pixels:
    image = vips.with_fields(vips.from_array(colour, colour.shape[2]), {"icc-profile-data": profile})
    return vips.to_array(
        image.icc_transform("srgb", embedded=True, black_point_compensation=True, depth=8 * colour.itemsize)
    )


def _profile(name: str, **definition: object) -> bytes:
    import imagecodecs

    return imagecodecs.cms_profile(name, **definition)  # type: ignore[arg-type]

"""The positions that XMP states: faces and other regions, and a panorama's crop."""

from contextlib import suppress
from typing import Any

from selfsr_cli.images.metadata.placement import Placement
from selfsr_cli.images.orientation import swaps_axes, upright_point, upright_size

_AREAS = ("http://ns.adobe.com/xmp/sType/Area#", "http://ns.acdsee.com/sType/Area#")
_MICROSOFT = "http://ns.microsoft.com/photo/1.2/t/Region#"
_IPTC = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
_PANORAMA = "http://ns.google.com/photos/1.0/panorama/"
_DIMENSIONS = "http://ns.adobe.com/xap/1.0/sType/Dimensions#"


class _Fields:
    """The fields of one namespace in one element, whether they are attributes or children."""

    def __init__(self, node: Any, namespace: str) -> None:
        self._node, self._prefix = node, f"{{{namespace}}}"

    def text(self, name: str) -> str:
        return str(self._node.get(self._prefix + name) or self._node.findtext(self._prefix + name, ""))

    def numbers(self, *names: str) -> list[float]:
        return [float(self.text(name) or 0) for name in names]

    def update(self, **values: float | str) -> None:
        """Only those that it has."""
        for name, value in values.items():
            text = value if isinstance(value, str) else f"{value:.7g}"
            if self._prefix + name in self._node.attrib:
                self._node.set(self._prefix + name, text)
            elif (child := self._node.find(self._prefix + name)) is not None:
                child.text = text


def move_positions(graph: Any, placement: Placement, orientation: int) -> None:
    """Regions are stated for the pixels as they were stored, so they turn with them."""
    height, width = placement.before
    for applied in graph.iter("{*}AppliedToDimensions"):
        for node in applied.iter("*"):
            with suppress(ValueError):
                size = _Fields(node, _DIMENSIONS)
                across, down = size.numbers("w", "h")
                if swaps_axes(orientation) and (across - down) * (width - height) > 0:
                    orientation = 1  # these were drawn on the upright picture
                size.update(w=placement.after[1], h=placement.after[0])
    for node in graph.xpath("descendant::*[@* or *]"):
        with suppress(ValueError, OverflowError):  # what is not a number states no position
            _move_region(node, placement, orientation)
            _move_panorama(_Fields(node, _PANORAMA), placement)


def _move_region(node: Any, placement: Placement, orientation: int) -> None:
    def moved(box: list[float], anchor: float, unit: str = "") -> list[float]:
        """x, y, width, height, where x and y lie at `anchor` of the box."""
        old, new = (upright_size(placement.before, orientation), placement.after) if unit == "pixel" else ((1, 1),) * 2
        x, y, width, height = (value / side for value, side in zip(box, old[::-1] * 2, strict=True))
        x, y = upright_point(x + (0.5 - anchor) * width, y + (0.5 - anchor) * height, orientation)
        width, height = (height, width) if swaps_axes(orientation) else (width, height)
        box = [x - (0.5 - anchor) * width, y - (0.5 - anchor) * height, width, height]
        return [value * side for value, side in zip(box, new[::-1] * 2, strict=True)]

    for area in (_Fields(node, namespace) for namespace in _AREAS):
        if area.text("x"):
            x, y, width, height = moved(area.numbers(*"xywh"), 0.5, area.text("unit"))
            area.update(x=x, y=y, w=width, h=height)
    if rectangle := (region := _Fields(node, _MICROSOFT)).text("Rectangle"):
        region.update(Rectangle=", ".join(f"{value:.6f}" for value in moved([*map(float, rectangle.split(","))], 0)))
    if (boundary := _Fields(node, _IPTC)).text("rbX"):
        # A polygon's vertex has the unit of its boundary.
        unit = next(filter(None, (_Fields(each, _IPTC).text("rbUnit") for each in (node, *node.iterancestors()))), "")
        x, y, width, height = moved(boundary.numbers("rbX", "rbY", "rbW", "rbH"), 0, unit)
        turned = upright_size(placement.before, orientation)[1] / placement.before[1]
        radius = boundary.numbers("rbRx")[0] * (placement.across if unit == "pixel" else turned)
        boundary.update(rbX=x, rbY=y, rbW=width, rbH=height, rbRx=radius)


def _move_panorama(panorama: _Fields, placement: Placement) -> None:
    for factor, side, start in ((placement.across, "Width", "Left"), (placement.down, "Height", "Top")):
        for name in (
            *(f"FullPano{side}Pixels", f"CroppedAreaImage{side}Pixels", f"CroppedArea{start}Pixels"),
            *(f"LargestValidInteriorRect{side}", f"LargestValidInteriorRect{start}"),
        ):
            if panorama.text(name):
                panorama.update(**{name: round(panorama.numbers(name)[0] * factor)})

"""How large an output is to be."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from selfsr_cli.errors import SettingsError

DEFAULT_PRINT_DPI = 300
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4}


class Paper(NamedTuple):
    width: float
    height: float
    unit: str
    dpi: float = DEFAULT_PRINT_DPI

    @property
    def inches(self) -> tuple[float, float]:
        """The long side first."""
        return max(self[:2]) / _PER_INCH[self.unit], min(self[:2]) / _PER_INCH[self.unit]


@dataclass(frozen=True)
class Sizing:
    """A factor, or else a target: a width, a height or both to fit within, a short side, or paper to fit on."""

    scale: float = 2
    width: int | None = None
    height: int | None = None
    short_side: int | None = None
    paper: Paper | None = None

    @property
    def label(self) -> str:
        """What a default name gains: x2, w4000, h1080, 1920x1080, s1200 or 15x10cm."""
        if self.paper:
            return f"{self.paper.width:g}x{self.paper.height:g}{self.paper.unit}"
        if self.width and self.height:
            return f"{self.width}x{self.height}"
        sides = {"w": self.width, "h": self.height, "s": self.short_side}
        return next((f"{letter}{side}" for letter, side in sides.items() if side), f"x{self.scale:.15g}")

    def of(self, size: tuple[int, int], pixel_height: float = 1) -> tuple[int, int]:
        """The output's (height, width) for an input's. `pixel_height` is in a pixel's own widths."""
        return times(size, self.factor(size, pixel_height))

    def factor(self, size: tuple[int, int], pixel_height: float = 1) -> Fraction:
        targets = [(self.height, size[0]), (self.width, size[1]), (self.short_side, min(size))]
        factors = [Fraction(wanted, side) for wanted, side in targets if wanted]
        if self.paper:
            sides = sorted((size[0] * pixel_height, size[1]), reverse=True)
            factors = [
                Fraction(inch * self.paper.dpi / side) for inch, side in zip(self.paper.inches, sides, strict=True)
            ]
        return max(min(factors), Fraction(1)) if factors else Fraction(str(self.scale))


def paper_of(text: object) -> Paper:
    """From such as 15x10cm."""
    number = r"(\d{1,5}(?:\.\d{1,3})?)"
    found = re.fullmatch(rf"{number}x{number} ?(cm|mm|in)", str(text).lower())
    if not found or not float(found[1]) or not float(found[2]):
        raise SettingsError(f"{text} is not a size of paper such as 15x10cm, 210x297mm or 6x4in.")
    return Paper(float(found[1]), float(found[2]), found[3])


def sizing_of(
    scale: float | None,
    fit: tuple[int | None, int | None],
    short_side: int | None,
    paper: Paper | None,
    dpi: str | float,
) -> Sizing:
    """From the size options, of which one may be given."""
    given = {"a scale": scale, "a width or height": any(fit), "a short side": short_side, "a print size": paper}
    if len(names := [name for name, value in given.items() if value]) > 1:
        raise SettingsError(f"{names[0].capitalize()} cannot be combined with {names[1]}.")
    if paper and dpi == "scale":
        raise SettingsError("A print size sets the DPI, so that cannot be scale. Give a number, or leave it out.")
    return Sizing(
        scale or 2, *fit, short_side, paper._replace(dpi=dpi) if paper and not isinstance(dpi, str) else paper
    )


def times(size: tuple[int, int], factor: Fraction) -> tuple[int, int]:
    """An exact fraction makes a half round up every time."""
    height, width = (math.floor(side * factor + Fraction(1, 2)) for side in size)
    return height, width

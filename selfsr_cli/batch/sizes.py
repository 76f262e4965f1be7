"""How large an output is to be."""

import math
from dataclasses import dataclass
from fractions import Fraction

from selfsr_cli.config.ranges import MAX_SCALE
from selfsr_cli.errors import ImageError


@dataclass(frozen=True)
class Sizing:
    """A factor, or else a width, a height or both to fit within."""

    scale: float = 2
    width: int | None = None
    height: int | None = None

    @property
    def label(self) -> str:
        """What a default name gains: x2, w4000, h1080 or 1920x1080."""
        if self.width and self.height:
            return f"{self.width}x{self.height}"
        return f"w{self.width}" if self.width else f"h{self.height}" if self.height else f"x{self.scale:.15g}"

    def of(self, size: tuple[int, int]) -> tuple[int, int]:
        """The output's (height, width) for an input's."""
        return times(size, self.factor(size))

    def factor(self, size: tuple[int, int]) -> Fraction:
        factors = [
            Fraction(wanted, side) for wanted, side in zip((self.height, self.width), size, strict=True) if wanted
        ]
        factor = max(min(factors), Fraction(1)) if factors else Fraction(str(self.scale))
        if factor > MAX_SCALE:
            raise ImageError(
                f"is {size[1]}x{size[0]} and would need a scale of {float(factor):.4g}, but the most is {MAX_SCALE}.\n"
                "Ask for a smaller size, or leave it out with --exclude."
            )
        return factor


def times(size: tuple[int, int], factor: Fraction) -> tuple[int, int]:
    """An exact fraction makes a half round up every time."""
    height, width = (math.floor(side * factor + Fraction(1, 2)) for side in size)
    return height, width

"""The bounded, repeatable sample of an image from which everything is estimated."""

from math import sqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from selfsr_cli.core.colour import TO_YCBCR
from selfsr_cli.core.dct import SIDE, Floats, transform
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.lazy import lazy

# By the number of colour channels: the weights of brightness, then of any colour differences.
_MIXES = {
    1: np.array([[1]], np.float32),
    3: TO_YCBCR.astype(np.float32),
    4: np.full((1, 4), 0.25, np.float32),
}


class Sample:
    """Square blocks from all over a frame, none of which touches a transparent or masked pixel. There may be none.

    They are `most` or fewer of those that start at `origin` and at every `stride` from there.
    """

    def __init__(
        self, frame: Frame, origin: Size = (0, 0), side: int = SIDE, stride: int = SIDE, most: int = 1000
    ) -> None:
        self.frame, self.origin, self.side, self.stride, self.most = frame, origin, side, stride, most
        self.mix = _MIXES[frame.colours]

    def __len__(self) -> int:
        return len(self.colours)

    @lazy
    def colours(self) -> Floats:
        """(n, pixels, channels) on 0..255."""
        blocks = self._blocks()
        if self.frame.alpha:
            blocks = blocks[(blocks[..., -1] > 0).all(axis=1), :, :-1]
        if self.frame.levels.has_gaps:
            blocks = blocks[~self.frame.is_masked(blocks).any(axis=(1, 2))]
        return self.scaled(blocks)

    def scaled(self, colours: Pixels) -> Floats:
        """Some of the frame's colour values, rounded to 0..255 so that depth does not change an estimate."""
        if colours.dtype == np.uint8:
            return colours.astype(np.float32)
        black, white = map(np.float64, self.frame.levels[:2])
        return np.asarray(np.rint((colours.clip(black, white) - black) * (255 / (white - black))), np.float32)

    @lazy
    def luma(self) -> Floats:
        """(n, pixels) brightness."""
        colours = self.colours.reshape(-1, self.frame.colours)
        return np.asarray(colours @ self.mix[0]).reshape(-1, self.side**2)

    @lazy
    def coefficients(self) -> Floats:
        """(n, 64) cosine transform of the brightness of 8x8 blocks."""
        return transform(self.luma)

    def _blocks(self) -> Pixels:
        pixels, side = self.frame.pixels[self.origin[0] % SIDE :, self.origin[1] % SIDE :], self.side
        height, width, channels = pixels.shape
        if min(height, width) < side:
            return np.empty((0, side * side, channels), pixels.dtype)
        windows = sliding_window_view(pixels, (side, side, channels))[:: self.stride, :: self.stride, 0]
        count = windows.shape[0] * windows.shape[1]
        chosen = np.arange(min(count, self.most))
        if count > self.most:
            # Multiples of the golden ratio spread evenly without falling into step with the rows.
            chosen = np.sort((chosen * (sqrt(5) - 1) / 2 % 1 * count).astype(np.intp))
        blocks: Pixels = windows[np.divmod(chosen, windows.shape[1])]
        return blocks.reshape(-1, side * side, channels)

"""A small piecewise linear map: a perceptron with rectified layers, fitted from random weights by Adam."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from selfsr_cli.core.simd.jit import compiled, inlined
from selfsr_cli.core.simd.lanes import (
    WIDTH,
    Array,
    aligned,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    stack,
    store,
    transpose,
)

Arrays = tuple[Array, ...]

BATCH = 128

_ROWS = 8  # of a product, worked out together
_DECAY = np.float32(0.06)  # of the weights, times the rate; it keeps the map smooth between the samples
_NO_FLOOR = -1e30


class Perceptron:
    """`widths` run from the inputs to the outputs, each a multiple of 16. Only a constant input gives it a bias."""

    def __init__(self, widths: Sequence[int], random: np.random.Generator) -> None:
        self.widths = widths
        self.layers = self._like_layers()
        for layer in self.layers:
            layer[:] = random.uniform(-1, 1, layer.shape) / np.sqrt(len(layer))
        self.layers[-1][:] = 0  # so that it starts by changing nothing
        self._moments = self._like_layers(), self._like_layers()

    def __call__(self, inputs: Array) -> Array:
        outputs = np.empty((len(inputs), self.widths[-1]), np.float32)
        _evaluate(self.layers, inputs, self._activations(), outputs)
        return outputs

    def fit(self, inputs: Array, targets: Array, batches: Array, rates: Array) -> None:
        """One step towards the least squared error for each row of `batches`, which holds indices of samples."""
        scratch = self._activations(), self._activations(), self._like_layers(), self._like_layers()
        _fit(self.layers, *self._moments, inputs, targets, batches, rates, *scratch)

    def _like_layers(self) -> Arrays:
        return _zeros(list(pairwise(self.widths)))

    def _activations(self) -> Arrays:
        return _zeros([(BATCH, width) for width in self.widths])


def _zeros(shapes: Sequence[tuple[int, int]]) -> Arrays:
    arrays = tuple(aligned(*shape) for shape in shapes)
    for array in arrays:
        array[:] = 0
    return arrays


@compiled
def _multiply(left: Array, right: Array, floor: float, result: Array) -> None:
    """result = max(left @ right, floor)"""
    sums, columns = stack((_ROWS,)), result.shape[1]
    for top in range(0, len(result), _ROWS):
        for first in range(0, columns, WIDTH):
            for i in range(_ROWS):
                sums[i] = splat(0)
            for k in range(len(right)):
                row = load(right, k * columns + first)
                for i in range(_ROWS):
                    sums[i] += left[np.uintp(top + i), np.uintp(k)] * row
            for i in range(_ROWS):
                store(result, (top + i) * columns + first, maximum(sums[i], floor))


@inlined
def _forward(layers: Arrays, activations: Arrays) -> None:
    for depth in range(len(layers)):
        floor = 0.0 if depth < len(layers) - 1 else _NO_FLOOR
        _multiply(activations[depth], layers[depth], floor, activations[depth + 1])


@inlined
def _copy(source: Array, target: Array) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@compiled
def _evaluate(layers: Arrays, inputs: Array, activations: Arrays, outputs: Array) -> None:
    for first in range(0, len(inputs), BATCH):
        count = min(BATCH, len(inputs) - first)
        for row in range(count):
            _copy(inputs[first + row], activations[0][row])
        _forward(layers, activations)
        for row in range(count):
            _copy(activations[-1][row], outputs[first + row])


@compiled
def _transpose(matrix: Array, result: Array) -> None:
    """Into the memory of `result`, whatever its shape."""
    square, (rows, columns) = stack((WIDTH,)), matrix.shape
    for top in range(0, rows, WIDTH):
        for left in range(0, columns, WIDTH):
            for i in range(WIDTH):
                square[i] = load(matrix, (top + i) * columns + left)
            transpose(square, 0)
            for i in range(WIDTH):
                store(result, (left + i) * rows + top, square[i])


@inlined
def _descend(layer: Array, slope: Array, mean: Array, square: Array, rate: float) -> None:
    for i in range(0, layer.size, WIDTH):
        now = load(slope, i) + 1e-9  # keeps an idle unit's moments from becoming denormal, and slow
        first, second = 0.9 * load(mean, i) + 0.1 * now, 0.99 * load(square, i) + 0.01 * now * now
        store(mean, i, first)
        store(square, i, second)
        store(layer, i, load(layer, i) * (1 - rate * _DECAY) - rate * first / sqrt(second + 1e-12))


@compiled
def _fit(
    layers: Arrays, means: Arrays, squares: Arrays, inputs: Array, targets: Array, batches: Array, rates: Array,
    activations: Arrays, errors: Arrays, slopes: Arrays, spares: Arrays,
) -> None:  # fmt: skip
    for step in range(len(batches)):
        for row in range(BATCH):
            _copy(inputs[batches[step, row]], activations[0][row])
        _forward(layers, activations)
        for row in range(BATCH):
            for i in range(targets.shape[1]):
                errors[-1][row, i] = activations[-1][row, i] - targets[batches[step, row], i]
        for depth in range(len(layers) - 1, -1, -1):
            layer, active, error = layers[depth], activations[depth], errors[depth]
            _multiply(active.T, errors[depth + 1], _NO_FLOOR, slopes[depth])
            if depth:
                _transpose(layer, spares[depth])
                _multiply(errors[depth + 1], spares[depth].reshape(layer.shape[::-1]), _NO_FLOOR, error)
                for i in range(0, error.size, WIDTH):  # no error passes through an idle unit
                    store(error, i, load(error, i) * minimum(load(active, i) * 1e20, 1))
            _descend(layer, slopes[depth], means[depth], squares[depth], rates[step])

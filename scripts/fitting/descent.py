"""Gradient descent, for both networks of the fit."""

from collections.abc import Callable
from typing import Any

import autograd
import numpy as np
from numpy.random import Generator

from fitting.damage import Array

Layers = dict[str, Array]  # each has its biases as a last row

_WARM_UP = 100  # steps
_LONGEST_GRADIENT = 2


def random_layers(shapes: dict[str, tuple[int, int]], random: Generator) -> Layers:
    return {
        name: (random.uniform(-1, 1, (inputs + 1, outputs)) / inputs**0.5).astype(np.float32)
        for name, (inputs, outputs) in shapes.items()
    }


def descend(
    layers: Layers, loss: Callable[[Layers, Array, float], Any], count: int, recipe: dict[str, Any], random: Generator
) -> None:
    """By AdamW, in place. `loss` is given a batch of row numbers below `count`, and the share of the steps done."""
    means, squares = ({name: np.zeros_like(layer) for name, layer in layers.items()} for _ in range(2))
    for step in range(recipe["steps"]):
        progress = step / recipe["steps"]
        gradients = autograd.grad(loss)(layers, random.integers(count, size=recipe["batch"]), progress)
        length = float(np.sqrt(sum(np.vdot(each, each) for each in gradients.values())))
        rate = recipe["rate"] * min((step + 1) / _WARM_UP, 1 - progress)
        for name, layer in layers.items():
            gradient = gradients[name] / max(length / _LONGEST_GRADIENT, 1)
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += max(0.002, 1 / (step + 1)) * (gradient**2 - squares[name])
            layer[:-1] *= 1 - rate * recipe["decay"]
            layer -= rate * means[name] / np.sqrt(squares[name] + 1e-12)

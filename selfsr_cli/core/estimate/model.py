"""The fitted model: from an image's features to the choice with the least expected loss. scripts/fitting makes it."""

from collections.abc import Mapping
from functools import cache
from math import tanh
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from selfsr_cli.core.dct import Floats
from selfsr_cli.core.degradation.kernels import Kernel
from selfsr_cli.core.estimate.features import Features

FILE = Path(__file__).with_name("model.npz")
LAYERS = "patch 1", "fact", "patch 2", "rating", "image 1", "image 2", "answer"  # each with its biases as a last row

# The family of kernels, by softness: from sampled, through box-like (1) and bicubic (3), to blurred.
_ALIASING = 1, 1, 0.5, 0, 0, 0, 0, 0, 0, 0
_BLUR = 0.08, 0.27, 0.19, 0, 0.26, 0.38, 0.5, 0.65, 0.85, 1.1  # sigma in input pixels
SOFTEST = len(_BLUR) - 1


class Choice(NamedTuple):
    """Each is a continuous function of the features."""

    softness: float
    sharpening: float
    noise: float
    hardness: float  # the chance that edges were drawn on the pixel grid


def kernel_at(softness: float) -> Kernel:
    """With its blur in input pixels. Between two knots it is the variance that changes evenly."""
    aliasing, variance = (
        float(np.interp(softness, range(SOFTEST + 1), each)) for each in (_ALIASING, np.square(_BLUR))
    )
    return Kernel("point", variance**0.5) if aliasing == 1 else Kernel("bicubic", variance**0.5, aliasing)


def choose(features: Features) -> Choice:
    """The mean answer of a few networks. The first three of its values are positions along rows of knots."""
    model = _model()
    patches = np.array([features.patches[name] for name in model["patch features"].tolist()], np.float32).T
    facts = np.array([features.facts[name] for name in model["facts"].tolist()], np.float32)
    patches = (patches - model["patch means"]) / model["patch spreads"]
    facts = (facts - model["fact means"]) / model["fact spreads"]
    layers = [model[name] for name in LAYERS]
    members = (dict(zip(LAYERS, each, strict=True)) for each in zip(*layers, strict=True))
    softness, sharpening, noise, odds = np.mean([answers(each, patches[None], facts[None])[0] for each in members], 0)

    def along(knots: Floats, position: float) -> float:
        return float(np.interp(position, range(len(knots)), knots))

    return Choice(
        min(max(float(softness), 0), SOFTEST),
        along(model["sharpenings"], sharpening),
        along(model["noises"], noise),
        (1 + tanh(odds / 2)) / 2,
    )


def answers(layers: Mapping[str, Floats], patches: Floats, facts: Floats, numpy: Any = np) -> Floats:
    """(images, 4) from (images, patches, features) and (images, facts). The fit passes a `numpy` that has gradients.

    Each patch is described by a perceptron, and rated in a few ways. The means under each rating go to another.
    """

    def through(name: str, values: Floats) -> Floats:
        return dense(layers[name], values, numpy)

    described = positive(through("patch 2", positive(through("patch 1", patches) + through("fact", facts)[:, None])))
    ratings = numpy.swapaxes(through("rating", described), 1, 2)
    weights = numpy.exp(2 * (ratings - numpy.max(ratings, axis=2, keepdims=True)))
    weights = weights / numpy.sum(weights, axis=2, keepdims=True)
    means = [(weights @ each).reshape(len(facts), -1) for each in (described, patches)]
    pooled = numpy.concatenate([*means, facts], axis=1)
    return through("answer", positive(through("image 2", positive(through("image 1", pooled)))))


def dense(layer: Floats, values: Floats, numpy: Any) -> Floats:
    rows = numpy.dot(values.reshape(-1, values.shape[-1]), layer[:-1]) + layer[-1]
    return cast(Floats, rows.reshape(*values.shape[:-1], -1))


def positive(values: Floats) -> Floats:
    return values * (values > 0)


@cache
def _model() -> dict[str, Floats]:
    with np.load(FILE) as stored:
        return {name: each.astype(np.float32) if each.dtype.kind == "f" else each for name, each in stored.items()}

"""Fit the network whose answers have the least loss over the examples."""

from typing import Any, NamedTuple

import autograd.numpy as anp
import numpy as np
from autograd.scipy.special import logsumexp
from autograd.tracer import getval

from fitting.damage import Array
from fitting.descent import Layers, descend, random_layers
from fitting.trials import STEPS
from selfsr_cli.core.estimate.model import LAYERS, answers

# The tables have side valleys, so answers are also drawn towards each example's best: much at first, and then little.
_WARM_UP, _FIRST_PULL, _LAST_PULL = 0.3, 0.4, 0.012
_HARDNESS = 2  # dB that a unit of its logistic loss counts for
HARD = 0  # the class of hard edges


class Table(NamedTuple):
    """Features with a mean of 0 and a spread of 1, and losses, for each example."""

    patches: Array  # those of all examples, one after the other
    counts: Array
    facts: Array
    by_kernel: Array  # [example, softness, sharpening]
    by_noise: Array
    classes: Array  # of damage. Having to name them too teaches the network what to look at


def fit(table: Table, recipe: dict[str, Any], seed: tuple[int, ...]) -> Layers:
    random, best, starts = np.random.default_rng(seed), _best(table), np.cumsum(table.counts) - table.counts
    layers = random_layers(_shapes(table, **recipe["widths"]), random)
    layers["answer"][-1, :3] = best.mean(0)

    def loss(layers: Layers, rows: Array, progress: float) -> float:
        spread = (random.random((len(rows), 1)) + np.arange(recipe["patches"]) * (5**0.5 - 1) / 2) % 1
        patches = table.patches[starts[rows, None] + (spread * table.counts[rows, None]).astype(int)]
        given, classes = answers(layers, patches.astype(np.float32), table.facts[rows], anp), table.classes[rows]
        is_hard = classes == HARD
        misses = anp.sum(anp.sqrt(1 + (given[:, :3] - best[rows]) ** 2), axis=1) * ~is_hard
        pull = max(_FIRST_PULL * (1 - progress / _WARM_UP), _LAST_PULL)
        hardness = anp.logaddexp(0, given[:, 3] * np.where(is_hard, np.float32(-1), 1))
        surprise = logsumexp(given[:, 4:], axis=1) - given[np.arange(len(rows)), 4 + classes]
        return anp.mean(
            looked_up(table, rows, given) + pull * misses + _HARDNESS * hardness + recipe["naming"] * surprise
        )

    descend(layers, loss, len(best), recipe, random)
    return layers | {"answer": layers["answer"][:, :4]}


def looked_up(table: Table, rows: Array, given: Array) -> Array:
    """The loss of each answer, interpolated linearly, and growing beyond the tables' ends."""
    last = np.float32([*table.by_kernel.shape[1:], table.by_noise.shape[1]]) - 1
    wanted = given[:, :3] * np.float32([STEPS, 1, 1])
    inside = anp.clip(wanted, 0, last)
    cells = np.minimum(np.floor(getval(inside)), last - 1)
    (i, j, k), (down, across, louder) = cells.astype(int).T, (inside - cells).T

    def between(first: Array, second: Array, share: Array) -> Array:
        return first + (second - first) * share

    by_kernel = (between(table.by_kernel[rows, i + y, j], table.by_kernel[rows, i + y, j + 1], across) for y in (0, 1))
    by_noise = between(table.by_noise[rows, k], table.by_noise[rows, k + 1], louder)
    return between(*by_kernel, down) + by_noise + anp.sum((2 * (wanted - inside) / last) ** 2, axis=1)


def _shapes(table: Table, patch: int, ratings: int, image: int) -> dict[str, tuple[int, int]]:
    features, facts = table.patches.shape[1], table.facts.shape[1]
    inputs = features, facts, patch, patch, ratings * (patch + features) + facts, image, image // 2
    outputs = patch, patch, patch, ratings, image, image // 2, 4 + 1 + int(table.classes.max())
    return dict(zip(LAYERS, zip(inputs, outputs, strict=True), strict=True))


def _best(table: Table) -> Array:
    """Each example's middle answer among those within about 0.1 dB of its best."""
    kernel = np.exp((table.by_kernel.min((1, 2), keepdims=True) - table.by_kernel) / 0.1)
    noise = np.exp((table.by_noise.min(1, keepdims=True) - table.by_noise) / 0.1)
    middles = [each @ np.arange(each.shape[1]) / each.sum(1) for each in (kernel.sum(2), kernel.sum(1), noise)]
    return (np.transpose(middles) / [STEPS, 1, 1]).astype(np.float32)

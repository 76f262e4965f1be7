"""The stages of the fit, on all cores. Each piece of work has its own seed, so their number changes nothing."""

import multiprocessing
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import cv2
import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from fitting import network
from fitting.damage import Array, Damage
from fitting.examples import Recipe, Sources, examples
from fitting.surrogate import Truth, fit_surrogate
from fitting.trials import STEPS, Trial, tried
from selfsr_cli.core.estimate.compression import quantisation_in
from selfsr_cli.core.estimate.features import features_of
from selfsr_cli.core.estimate.model import LAYERS, SOFTEST, kernel_at
from selfsr_cli.core.workers import Workers

_RESAMPLINGS = "bicubic", "lanczos", "bilinear", "box", "sampled", "linear"
_BLURS = 0.35, 0.5, 0.7, 0.9  # between the classes of blurred examples
_work: Callable[[int], Any]


class Described(NamedTuple):
    patches: Array
    facts: dict[str, float]
    clues: Array | None  # hard edges have none
    damage: Damage
    patch_features: list[str]


def trials(recipe: Recipe, among: Sources) -> list[Trial]:
    def one(number: int) -> Trial | None:
        random = np.random.default_rng([recipe["seed"], 1, number])
        (example,) = examples(recipe, among, 1, random)
        with Workers(1) as workers:
            return None if example.truth is None else tried(example, recipe["trials"], workers, random)

    return [trial for trial in _each(one, recipe["trials"]["count"], "trials") if trial]


def described(recipe: Recipe, among: Sources) -> list[Described]:
    def one(number: int) -> list[Described]:
        random, wanted, rows = np.random.default_rng([recipe["seed"], 2, number]), recipe["examples"], []
        siblings = examples(recipe, among, wanted["damages"], random)
        truth = None if siblings[0].truth is None else Truth(siblings[0].truth, siblings[0].scale)
        for example in siblings:
            frame = example.frame()
            codec = quantisation_in(frame)
            if features := features_of(frame, example.scale, codec):
                patches = random.permutation(np.float16(list(features.patches.values())).T)[: wanted["patches"]]
                clues = truth and truth.clues(frame.pixels, example.damage.noise, codec)
                rows.append(Described(patches.copy(), features.facts, clues, example.damage, list(features.patches)))
        return rows

    return [row for rows in _each(one, recipe["examples"]["scenes"], "scenes") for row in rows]


def losses(recipe: Recipe, tried: list[Trial], rows: list[Described]) -> tuple[Array, Array]:
    """Of each example by kernel and by noise, as the recipe's `loss` has it. Hard edges get 0."""
    clues, scores, slopes = map(np.array, zip(*tried, strict=True))
    surrogate, loss = fit_surrogate(clues, scores, recipe["surrogate"], recipe["seed"]), recipe["loss"]
    scores = surrogate(np.array([clues[0] if row.clues is None else row.clues for row in rows]))
    bicubic = next(STEPS * knot for knot in range(SOFTEST) if not any(kernel_at(knot)[1:]))
    slopes = slopes - slopes[:, bicubic, recipe["trials"]["sharpenings"].index(0), None, None]
    waxiness = loss["waxiness"] * np.arange(len(recipe["trials"]["noises"]))

    is_lossy = np.array([bool(row.facts["lossy"]) for row in rows])
    for files, taste in [(is_lossy, loss["lossy"]), (~is_lossy, loss["lossless"])]:
        shortfall = np.maximum(taste["slope"] - np.quantile(slopes, taste["but for"], axis=0), 0)
        scores[files] += (
            taste["harm"] * np.maximum(scores[files], 0) + np.r_[taste["dullness"] * shortfall.ravel(), waxiness]
        )
    scores[np.array([row.clues is None for row in rows])] = 0
    return scores[:, : slopes[0].size].reshape(-1, *slopes[0].shape), scores[:, slopes[0].size :]


def model(recipe: Recipe, rows: list[Described], by_kernel: Array, by_noise: Array) -> dict[str, Array]:
    """The arrays that `selfsr_cli.core.estimate.model` reads."""
    some = np.concatenate([row.patches[:8] for row in rows], dtype=np.float32)
    facts = np.float32([list(row.facts.values()) for row in rows])
    means, spreads = zip(*map(_mean_and_spread, (some, facts)), strict=True)
    patches = np.concatenate([((row.patches - means[0]) / spreads[0]).astype(np.float16) for row in rows])
    counts, classes = np.array([(len(row.patches), _class_of(row)) for row in rows]).T
    table = network.Table(patches, counts, (facts - means[1]) / spreads[1], by_kernel, by_noise, classes)

    def member(number: int) -> dict[str, Array]:
        return network.fit(table, recipe["network"], (recipe["seed"], 3, number))

    members = list(_each(member, recipe["network"]["members"], "networks"))
    return {
        **{name: np.float16([each[name] for each in members]) for name in LAYERS},
        "patch features": np.array(rows[0].patch_features),
        "patch means": means[0],
        "patch spreads": spreads[0],
        "facts": np.array(list(rows[0].facts)),
        "fact means": means[1],
        "fact spreads": spreads[1],
        **{knots: np.float32(recipe["trials"][knots]) for knots in ("noises", "sharpenings")},
    }


def _mean_and_spread(rows: Array) -> tuple[Array, Array]:
    """A feature that a narrow recipe never varies is left as large as it is."""
    spread = rows.std(0, float)
    return rows.mean(0, float).astype(np.float32), np.where(spread > 1e-4, spread, 1).astype(np.float32)


def _class_of(row: Described) -> int:
    if row.clues is None:
        return network.HARD
    if row.damage.enlarged:
        return 3 + len(_RESAMPLINGS) + len(_BLURS)
    if row.damage.blur:
        return 2 + len(_RESAMPLINGS) + int(np.searchsorted(_BLURS, row.damage.blur))
    return 1 if row.damage.sharpening else 2 + _RESAMPLINGS.index(row.damage.resample)


def _each(work: Callable[[int], Any], count: int, what: str) -> Iterable[Any]:
    """Forked processes inherit `work`, and with it the originals."""
    global _work
    _work = work
    cv2.setNumThreads(0)
    with threadpool_limits(1), multiprocessing.get_context("fork").Pool() as pool:
        return list(tqdm(pool.imap(_call, range(count), 1 + count // 1000), what, count, disable=None))


def _call(number: int) -> Any:
    return _work(number)

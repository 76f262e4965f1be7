"""Damaged pictures whose truth is known, drawn from the recipe."""

from fractions import Fraction
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from fitting.damage import Array, Damage, blurred, encoded, to_bytes
from fitting.drawings import drawing, texture
from fitting.originals import Original, fonts, is_held_out, originals
from selfsr_cli.core.frame import Frame
from selfsr_cli.images.reading import open_picture

Recipe = dict[str, Any]
Sources = dict[str, list[Original]]

_FILTERS = Image.Resampling.LANCZOS, Image.Resampling.BICUBIC, Image.Resampling.HAMMING


class Example(NamedTuple):
    kind: str
    scale: float
    file: bytes
    truth: Array | None = None  # hard edges have none
    damage: Damage = Damage()

    def frame(self) -> Frame:
        return next(open_picture(BytesIO(self.file)).frames())


def sources(recipe: Recipe, cache: Path) -> tuple[Sources, Sources]:
    """Those to fit on, and those that are held out."""
    groups = {group: list(originals(group, cache)) for group in ("photos", "graphics", "sprites")}
    faces = fonts(cache)
    groups["drawings"] = [
        Original(f"drawing {n}", drawing(n, faces, recipe["seed"])) for n in range(recipe["drawings"])
    ]
    groups["textures"] = [Original(f"texture {n}", texture(n, recipe["seed"])) for n in range(recipe["drawings"])]
    fitted, held = (
        {
            name: [each for each in group if is_held_out(each, recipe["held_out"]) == out]
            for name, group in groups.items()
        }
        for out in (False, True)
    )
    return fitted, held


def draw(value: Any, random: Generator) -> Any:
    if isinstance(value, dict):
        weights = np.array(list(value.values()), float)
        return list(value)[random.choice(len(value), p=weights / weights.sum())]
    if isinstance(value, list):
        low, high, chance = [*value, 1][:3]
        return random.uniform(low, high) if random.random() < chance else 0
    return value


def examples(recipe: Recipe, among: Sources, count: int, random: Generator) -> list[Example]:
    """One scene, damaged in `count` ways. For hard edges, as many pictures."""
    name = _by_weight(recipe["scenes"], random)
    scene = recipe["scenes"][name]
    group, scale, side = (
        among[draw(scene["sources"], random)],
        draw(scene["scale"], random),
        draw(scene["side"], random),
    )
    images = [group[index].image for index in random.integers(len(group), size=count)]
    if not scene["kinds"]:
        return [Example(name, scale, encoded(_hard(each, round(side), scene, random), "png")) for each in images]
    changes = _drawn(scene["changes"], random)
    truth = _truth(images[0], side * scale, scale, random, **changes)
    kinds = [_by_weight(scene["kinds"], random) for _ in range(count)]
    damages = [Damage(grey=changes["grey"], **_drawn(scene["kinds"][kind]["damage"], random)) for kind in kinds]
    return [
        Example(kind, scale, each.file(truth, scale, random), truth, each)
        for kind, each in zip(kinds, damages, strict=True)
    ]


def _by_weight(choices: Recipe, random: Generator) -> str:
    return draw({name: choice["weight"] for name, choice in choices.items()}, random)


def _drawn(values: Recipe, random: Generator) -> Recipe:
    return {key: draw(value, random) for key, value in values.items()}


def _box(image: Image.Image, side: float, random: Generator) -> tuple[int, int, int, int]:
    """The more detailed of two places."""
    width, height = (min(int(side), each) for each in image.size)
    corners = random.integers(0, [image.width - width + 1, image.height - height + 1], (2, 2)).tolist()
    boxes = [(left, top, left + width, top + height) for left, top in corners]
    return max(boxes, key=lambda box: np.std(image.resize((16, 16), Image.Resampling.NEAREST, box), axis=(0, 1)).sum())


def _truth(
    image: Image.Image, side: float, scale: float, random: Generator, *,
    zoom: float, blur: float, sharpening: float, grain: float, gamma: float, contrast: float, grey: bool,
) -> Array:  # fmt: skip
    factor = max(min(2**zoom, min(image.size) / min(side, 80 * scale)), 1)
    piece = image.crop(_box(image, side * factor, random))
    piece = piece.resize([round(each / factor) for each in piece.size], _FILTERS[random.integers(len(_FILTERS))])
    values = np.asarray(piece.convert("L").convert("RGB") if grey else piece, np.float32)
    unit = Fraction(scale).numerator
    values = np.rot90(values[: len(values) // unit * unit, : values.shape[1] // unit * unit], random.integers(4))
    values = blurred(255 * cv2.pow(np.ascontiguousarray(values) / 255, gamma), blur)
    values += np.float32(sharpening) * (values - blurred(values, 1))
    values = (values - values.mean()) * np.float32(contrast) + values.mean()
    if grain:
        noise = blurred(random.standard_normal(values.shape, np.float32), random.uniform(0.1, 0.7))
        noise += np.float32(1 if grey else random.uniform(0.3, 1)) * (noise[..., :1] - noise)
        values += noise * np.float32(grain / noise.std())
    return to_bytes(values)


def _hard(image: Image.Image, side: int, scene: Recipe, random: Generator) -> Image.Image:
    if "levels" in scene:
        steps, grey = draw(scene["levels"], random) - 1, image.convert("L").reduce(int(random.integers(1, 3)))
        is_dithered = random.random() < 0.2
        image = (
            grey.convert("1") if is_dithered else grey.point(lambda level: round(level / 255 * steps) * 255 // steps)
        )
    else:
        side //= int(random.integers(1, 5))
    piece, times = image.crop(_box(image, side, random)), draw(scene["repeat"], random)
    return piece.resize([times * each for each in piece.size], Image.Resampling.NEAREST)

"""Drawn originals: pages of text, flat graphics, comics with screentone, and textures without edges."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from fitting.damage import to_bytes

SIDE = 640
_OVERSAMPLING = 3
_LARGE = SIDE * _OVERSAMPLING
_LETTERS = list("eeettaaooiinnsshhrdlcumwfgypbvk        TAIS0123,.")


def drawing(number: int, fonts: Sequence[Path], seed: int) -> Image.Image:
    random = np.random.default_rng([seed, number])
    return (_page, _page, _graphic, _comic)[number % 4](random, fonts).reduce(_OVERSAMPLING)


def texture(number: int, seed: int) -> Image.Image:
    """Waves, weaves or a random field, as cloth, microscopes and height maps give. Nothing in it shows a blur."""
    random, (y, x) = np.random.default_rng([seed, 0, number]), np.mgrid[:SIDE, :SIDE]
    size = 20 ** random.random()
    if number % 2:
        field = cv2.GaussianBlur(random.standard_normal((SIDE, SIDE)), (0, 0), size)
    else:
        field = np.zeros((SIDE, SIDE))
        for turn, bend, pitch in random.uniform(0, [np.pi, 6, 1], (random.integers(1, 5), 3)):
            warp = bend * np.sin(x / 50 + turn) * np.cos(y / 70)
            field += np.sin((x * np.cos(turn) + y * np.sin(turn) + warp) / (size * (0.7 + pitch)))
    tint = random.uniform(8, 55) * random.uniform(random.choice([0.5, 1]), 1, 3)
    return Image.fromarray(to_bytes(_colour(random, 90, 170) + field[..., None] / field.std() * tint))


def _colour(random: Generator, low: int = 0, high: int = 255) -> tuple[int, ...]:
    return tuple(random.integers(low, high + 1, 3).tolist())


def _write(image: Image.Image, random: Generator, fonts: Sequence[Path], top: int, ink: tuple[int, ...]) -> int:
    """One paragraph. Returns where it ends."""
    size = int(_OVERSAMPLING * 14 * 4 ** random.random())
    font, left = ImageFont.truetype(random.choice(fonts), size), int(random.integers(_LARGE // 8))
    for _ in range(random.integers(1, 7)):
        ImageDraw.Draw(image).text((left, top), "".join(random.choice(_LETTERS, random.integers(15, 100))), ink, font)
        top += int(1.35 * size)
    return top


def _page(random: Generator, fonts: Sequence[Path]) -> Image.Image:
    is_dark = random.random() < 0.2
    paper = _colour(random, 10, 50) if is_dark else _colour(random, random.choice([215, 255]))
    image, top = Image.new("RGB", (_LARGE, _LARGE), paper), 0
    while top < _LARGE:
        ink = _colour(random, 170) if is_dark else _colour(random, 0, random.choice([0, 60, 200]))
        top = _write(image, random, fonts, top, ink) + int(random.integers(120))
        if random.random() < 0.3:
            ImageDraw.Draw(image).line([(0, top), (_LARGE, top)], ink, int(random.integers(3, 12)))
    return image


def _shape(image: Image.Image, random: Generator, fill: object, outline: object) -> None:
    pen, width = ImageDraw.Draw(image), int(random.integers(4, 24))
    centre, radius = random.uniform(0, _LARGE, 2), _LARGE * 0.02 * 14 ** random.random()
    box = [*(centre - radius * random.uniform(0.4, 1, 2)).tolist(), *(centre + radius).tolist()]
    match random.integers(4):
        case 0:
            pen.ellipse(box, fill, outline, width)
        case 1:
            pen.rounded_rectangle(box, radius * random.random() / 4, fill, outline, width)
        case 2:
            pen.polygon((centre + radius * random.normal(size=(4, 2))).ravel().tolist(), fill, outline, width)
        case _:
            pen.arc(box, *random.uniform(0, 360, 2).tolist(), outline or fill, width)


def _graphic(random: Generator, fonts: Sequence[Path]) -> Image.Image:
    corners = np.clip(random.normal(_colour(random), random.choice([0, 30]), (2, 2, 3)), 0, 255).astype(np.uint8)
    image = Image.fromarray(corners).resize((_LARGE, _LARGE), Image.Resampling.BILINEAR)
    outline = random.choice([None, "black"])
    for _ in range(random.integers(8, 70)):
        _shape(image, random, _colour(random), outline)
    _write(image, random, fonts, int(random.integers(_LARGE)), _colour(random))
    return image


def _comic(random: Generator, fonts: Sequence[Path]) -> Image.Image:
    tones = Image.new("L", (_LARGE, _LARGE), 255)
    for _ in range(40):
        _shape(tones, random, int(random.choice([0, 255, 255, 120, 170, 215])), 0)
    y, x = np.ogrid[:_LARGE, :_LARGE]
    turn, pitch = random.choice([np.pi / 4, random.uniform(0, np.pi)]), _OVERSAMPLING * random.uniform(6, 18)
    along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    screen = 127.5 + 63 * sum(np.cos((2 * np.pi / pitch * each).astype(np.float32)) for each in (along, across))
    image = Image.fromarray(np.asarray(tones) > screen).convert("RGB")
    _write(image, random, fonts, int(random.integers(_LARGE)), (0, 0, 0))
    return image

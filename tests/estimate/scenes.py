"""Originals, and damage made by other libraries than the ones under test."""

from functools import cache
from io import BytesIO

import cv2
import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageFont

from selfsr_cli.core.estimate.estimator import estimate
from selfsr_cli.core.frame import Compression, Frame
from selfsr_cli.core.settings import DegradationSettings


@cache
def photo(name):
    pixels = getattr(skimage.data, name)()
    return np.ascontiguousarray(np.atleast_3d(pixels)[: len(pixels) // 24 * 24, : pixels.shape[1] // 24 * 24])


def text(size, antialiased=True):
    page = Image.new("RGB", (480, 288), (225, 228, 235))
    draw = ImageDraw.Draw(page)
    draw.fontmode = "L" if antialiased else "1"
    for number, top in enumerate(range(4, page.height, size * 3 // 2)):
        line = "Sphinx of black quartz, judge my vow 0123456789. " * 3
        draw.text((4, top), line[number * 3 :], (30, 30, 40), ImageFont.load_default(size))
    return np.asarray(page)


def to_bytes(values):
    return np.atleast_3d(np.clip(np.round(values), 0, 255).astype(np.uint8))


def bicubic(pixels, scale=2):
    image = Image.fromarray(pixels.squeeze())
    return np.atleast_3d(image.resize((image.width // scale, image.height // scale), Image.Resampling.BICUBIC))


def lanczos(pixels, scale=2):
    image = Image.fromarray(pixels.squeeze())
    return np.atleast_3d(image.resize((image.width * scale, image.height * scale), Image.Resampling.LANCZOS))


def box(pixels, scale=2):
    return np.atleast_3d(Image.fromarray(pixels.squeeze()).reduce(scale))


def sampled(pixels, scale=2, blur=0):
    """No antialiasing but a Gaussian of `blur` small pixels."""
    values = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), blur * scale) if blur else pixels.astype(np.float32)
    return to_bytes(cv2.resize(values, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_CUBIC))


def noisy(pixels, sigma):
    return to_bytes(pixels + np.random.default_rng(0).normal(0, sigma, pixels.shape))


def coded(pixels, codec, quality):
    """The frame that reading such a file gives."""
    file = BytesIO()
    Image.fromarray(pixels.squeeze()).save(file, codec, quality=quality)
    image = Image.open(file)
    tables = tuple(np.reshape(table, (8, 8)) for table in getattr(image, "quantization", {}).values())
    bits = 8 * len(file.getvalue()) / (image.width * image.height)
    return Frame(np.atleast_3d(image), compression=Compression(codec, tables, (2, 2), bits=bits))


def estimated(frame, scale=2, **stated):
    return estimate(frame if isinstance(frame, Frame) else Frame(frame), scale, DegradationSettings(**stated))


def psnr(result, truth):
    return 10 * np.log10(255**2 / np.mean((np.squeeze(result) - np.squeeze(truth).astype(float)) ** 2))

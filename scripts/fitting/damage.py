"""What happens to a picture between the scene and the file. It shares no code with selfsr's own model of that."""

from dataclasses import dataclass
from io import BytesIO
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

from selfsr_cli.core import colour

Array = NDArray[Any]

LUMA = colour.LUMA.astype(np.float32)
_ANTIALIASED = {name: Image.Resampling[name.upper()] for name in ("bicubic", "lanczos", "bilinear")}
_OTHERS = {"box": cv2.INTER_AREA, "sampled": cv2.INTER_CUBIC, "linear": cv2.INTER_LINEAR}


@dataclass(frozen=True)
class Damage:
    """The steps, in their order. Lengths are in pixels of the reduced picture, and levels on 0..255."""

    gamma: float = 1  # 2.2 blurs and reduces in linear light
    blur: float = 0  # Gaussian sigma
    defocus: float = 0  # radius of a disc
    glow: float = 0  # the share of light that is spread over `glow_radius`
    glow_radius: float = 1.5
    resample: str = "bicubic"
    enlarged: float = 0  # the picture was this much smaller, and a fine JPEG
    enlarger: str = "bicubic"
    noise: float = 0  # sigma in each channel
    grain: float = 0  # Gaussian sigma over which the noise is alike
    grey_noise: float = 0  # the share of its variance that all channels have in common
    inset: bool = False  # noise covers only a rectangle
    mosaic: bool = False  # a Bayer filter, and demosaicing
    smoothing: float = 0  # a camera's noise reduction: the range of a bilateral filter
    sharpening: float = 0  # the amount of an unsharp mask
    sharpening_radius: float = 1
    grey: bool = False  # stored without colour, and so without colour in its noise
    colours: int = 0  # a dithered palette
    codec: str = "png"
    quality: int = 75
    full_chroma: bool = False
    saved_again: str = ""  # in this format, which hides the codec

    @property
    def suffix(self) -> str:
        return self.saved_again or self.codec

    def file(self, original: Array, scale: float, random: Generator) -> bytes:
        """Of an RGB `original` whose sides are multiples of the scale."""
        small = self._reduced(original.astype(np.float32), scale)
        if self.enlarged:
            whole = Image.fromarray(to_bytes(small))
            smaller = whole.resize([round(side / self.enlarged) for side in whole.size], Image.Resampling.BOX)
            stored = Image.open(BytesIO(encoded(smaller, "jpeg", quality=93)))
            small = np.asarray(stored.resize(whole.size, Image.Resampling[self.enlarger.upper()]), np.float32)
        image = Image.fromarray(to_bytes(self._processed(small + self._noise(small.shape, random))))
        if self.grey:
            image = image.convert("L").convert("RGB")
        if self.colours:
            image = image.quantize(palette=image.quantize(self.colours)).convert("RGB")
        chroma = {"subsampling": 0} if self.full_chroma and self.codec == "jpeg" else {}
        data = encoded(image, self.codec, quality=round(self.quality), **chroma)
        return encoded(Image.open(BytesIO(data)), self.saved_again, quality=92) if self.saved_again else data

    def _reduced(self, scene: Array, scale: float) -> Array:
        size = round(scene.shape[1] / scale), round(scene.shape[0] / scale)
        light = blurred(cv2.pow(scene / 255, self.gamma), self.blur * scale)
        if self.defocus:
            steps = np.arange(-np.ceil(self.defocus * scale), np.ceil(self.defocus * scale) + 1)
            disc = np.clip(self.defocus * scale + 0.5 - np.hypot.outer(steps, steps), 0, 1)
            light = cv2.filter2D(light, -1, disc / disc.sum())
        if self.resample in _ANTIALIASED:
            small = np.dstack([Image.fromarray(x).resize(size, _ANTIALIASED[self.resample]) for x in cv2.split(light)])
        else:
            small = cv2.resize(light, size, interpolation=_OTHERS[self.resample])
        small = small + np.float32(self.glow) * (blurred(small, self.glow_radius) - small)
        return 255 * (small if self.gamma == 1 else cv2.pow(np.maximum(small, 0), 1 / self.gamma))

    def _noise(self, shape: tuple[int, ...], random: Generator) -> Array:
        own, common = random.standard_normal(shape, np.float32), random.standard_normal((*shape[:2], 1), np.float32)
        noise = blurred((1 - self.grey_noise) ** 0.5 * own + self.grey_noise**0.5 * common, self.grain)
        noise *= self.noise / noise.std()
        if self.inset:
            noise[: int(shape[0] * random.uniform(0.3, 0.7))] = 0
        return noise

    def _processed(self, small: Array) -> Array:
        if self.mosaic:
            rows, columns = np.indices(small.shape[:2]) % 2
            bayer = np.take_along_axis(to_bytes(small), (rows + columns)[..., None], 2)
            small = cv2.cvtColor(bayer, cv2.COLOR_BayerRGGB2RGB_VNG).astype(np.float32)
        if self.smoothing:
            small = cv2.bilateralFilter(small, 5, 3 * self.smoothing, 1.5)
        return small + np.float32(self.sharpening) * (small - blurred(small, self.sharpening_radius))


def blurred(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma) if sigma else values


def to_bytes(values: Array) -> Array:
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def encoded(image: Image.Image, codec: str, **options: object) -> bytes:
    file = BytesIO()
    image.save(file, codec, compress_level=1, **options)
    return file.getvalue()

"""Measure the gain over Lanczos on images whose damage selfsr is not told.

    python scripts/damage.py ORIGINALS -s 2 -s 3 -k bicubic -k jpeg75 -c fast

Each original in the folder is reduced and damaged in each way, saved as a file, and upscaled by the command.
The reductions are Pillow's and OpenCV's, so they share no code with selfsr's own model of them.
"""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import cv2
import numpy as np
from PIL import Image

LUMA = np.array([0.299, 0.587, 0.114])
HARM = -0.1  # dB


@dataclass(frozen=True)
class Damage:
    resample: Image.Resampling | None = Image.Resampling.BICUBIC  # None samples without antialiasing
    blur: float = 0  # Gaussian sigma in pixels of the reduced image
    noise: float = 0
    codec: str | None = None
    quality: int = 75
    saved_again: bool = False  # as PNG, which hides the codec

    def reduce(self, original: np.ndarray, scale: float) -> np.ndarray:
        size = round(original.shape[1] / scale), round(original.shape[0] / scale)
        image = original.astype(np.float32)
        if self.blur:
            image = cv2.GaussianBlur(image, (0, 0), self.blur * scale)
        if self.resample is None:
            small = cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)
        elif self.resample == Image.Resampling.BOX:
            small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        else:
            small = np.dstack([Image.fromarray(plane).resize(size, self.resample) for plane in cv2.split(image)])
        small = small + np.random.default_rng(0).normal(0, self.noise, small.shape)
        return small.round().clip(0, 255).astype(np.uint8)

    def save(self, original: np.ndarray, scale: float, folder: Path, name: str) -> Path:
        image = Image.fromarray(self.reduce(original, scale))
        encoded = BytesIO()
        image.save(encoded, self.codec or "png", quality=self.quality)
        path = folder / f"{name}.{'png' if self.saved_again else self.codec or 'png'}"
        if self.saved_again:
            Image.open(encoded).save(path)
        else:
            path.write_bytes(encoded.getvalue())
        return path


KINDS = {
    "bicubic": Damage(),
    "lanczos": Damage(Image.Resampling.LANCZOS),
    "box": Damage(Image.Resampling.BOX),
    "bilinear": Damage(Image.Resampling.BILINEAR),
    "aliased": Damage(None),
    "soft": Damage(None, blur=0.55),
    "noise3": Damage(noise=3),
    "noise10": Damage(noise=10),
    "jpeg40": Damage(codec="jpeg", quality=40),
    "jpeg75": Damage(codec="jpeg"),
    "jpeg92": Damage(codec="jpeg", quality=92),
    "jpeg-as-png": Damage(codec="jpeg", saved_again=True),
    "aliased-jpeg": Damage(None, codec="jpeg", quality=90),
    "soft-noise-jpeg": Damage(None, blur=0.5, noise=5, codec="jpeg", quality=80),
    "webp": Damage(codec="webp"),
    "avif": Damage(codec="avif", quality=60),
}


def read(path: Path) -> np.ndarray:
    return np.asarray(Image.open(path).convert("RGB"))


def gains(result: np.ndarray, baseline: np.ndarray, truth: np.ndarray, border: int = 4) -> tuple[float, float]:
    """dB by which the result beats the baseline, in luma and in RGB."""
    ours, theirs = ((image - truth.astype(float))[border:-border, border:-border] for image in (result, baseline))

    def decibels(view: Callable[[np.ndarray], np.ndarray]) -> float:
        return float(10 * np.log10((np.mean(view(theirs) ** 2) + 1e-9) / (np.mean(view(ours) ** 2) + 1e-9)))

    return decibels(lambda error: error @ LUMA), decibels(lambda error: error)


def measure(originals: dict[str, np.ndarray], damage: Damage, scale: float, flags: list[str]) -> np.ndarray:
    """A row of `gains` for each original."""
    unit = Fraction(scale).limit_denominator(20).numerator  # sides that are multiples of this reduce exactly
    truths = {name: x[: len(x) // unit * unit, : x.shape[1] // unit * unit] for name, x in originals.items()}
    with TemporaryDirectory() as inputs, TemporaryDirectory() as outputs:
        paths = {name: damage.save(truth, scale, Path(inputs), name) for name, truth in truths.items()}
        command = [sys.executable, "-m", "selfsr_cli", "upscale", inputs, "-s", str(scale), "-f", "png", "-o", outputs]
        subprocess.run([*command, "-q", *flags], check=True)
        rows = []
        for name, truth in truths.items():
            baseline = Image.fromarray(read(paths[name])).resize(truth.shape[1::-1], Image.Resampling.LANCZOS)
            rows.append(gains(read(Path(outputs, f"{name}.png")), np.asarray(baseline), truth))
    return np.array(rows)


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("flags", nargs=-1, type=click.UNPROCESSED)
@click.option("-s", "--scale", "scales", type=float, multiple=True, default=[2.0], help="Repeatable.")
@click.option("-k", "--kind", "kinds", type=click.Choice(list(KINDS)), multiple=True, help="Repeatable. Default: all.")
def main(folder: Path, flags: tuple[str, ...], scales: tuple[float, ...], kinds: tuple[str, ...]) -> None:
    originals = {path.stem: read(path) for path in sorted(folder.glob("*.png"))}
    if not originals:
        raise click.UsageError(f"{folder} holds no PNG files.")
    click.echo(f"| Damage | Scale | Mean luma dB | Mean RGB dB | Worst of either | Its image | Below {HARM} |")
    click.echo("| --- " * 7 + "|")
    for scale in scales:
        for kind in kinds or KINDS:
            rows = measure(originals, KINDS[kind], scale, list(flags))
            luma, colour = rows.mean(axis=0)
            least = rows.min(axis=1)
            worst, harmed = list(originals)[least.argmin()], np.count_nonzero(least < HARM)
            click.echo(f"| {kind} | {scale:g} | {luma:+.2f} | {colour:+.2f} | {rows.min():+.2f} | {worst} | {harmed} |")


if __name__ == "__main__":
    main()

"""Measure the gain over Lanczos on images whose damage selfsr is not told.

    python scripts/damage.py ORIGINALS -s 2 -s 3 -k bicubic -k jpeg75 -c fast

Each original in the folder is reduced and damaged in each way, saved as a file, and upscaled by the command.
The reductions are Pillow's and OpenCV's, so they share no code with selfsr's own model of them.
"""

import subprocess
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from fitting.damage import LUMA, Damage
from PIL import Image

HARM = -0.3  # dB

KINDS = {
    "bicubic": Damage(),
    "lanczos": Damage(resample="lanczos"),
    "box": Damage(resample="box"),
    "bilinear": Damage(resample="bilinear"),
    "aliased": Damage(resample="sampled"),
    "soft": Damage(resample="sampled", blur=0.55),
    "very-soft": Damage(blur=1),
    "noise3": Damage(noise=3),
    "noise10": Damage(noise=10),
    "jpeg40": Damage(codec="jpeg", quality=40),
    "jpeg75": Damage(codec="jpeg"),
    "jpeg92": Damage(codec="jpeg", quality=92),
    "jpeg-as-png": Damage(codec="jpeg", saved_again="png"),
    "aliased-jpeg": Damage(resample="sampled", codec="jpeg", quality=90),
    "webp": Damage(codec="webp"),
    "avif": Damage(codec="avif", quality=60),
    "scan": Damage(blur=0.5, noise=3, grain=0.6, codec="jpeg", quality=90),
    "camera": Damage(
        resample="box", blur=0.5, glow=0.15, noise=2, mosaic=True, sharpening=0.4, codec="jpeg", quality=92
    ),
    "sharpened": Damage(sharpening=0.7, codec="jpeg", quality=90),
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
    truths = [x[: len(x) // unit * unit, : x.shape[1] // unit * unit] for x in originals.values()]
    with TemporaryDirectory() as inputs, TemporaryDirectory() as outputs:
        paths = [Path(inputs, f"{number}.{damage.suffix}") for number in range(len(truths))]
        for path, truth in zip(paths, truths, strict=True):
            path.write_bytes(damage.file(truth, scale, np.random.default_rng(0)))
        command = [sys.executable, "-m", "selfsr_cli", "upscale", inputs, "-s", str(scale), "-f", "png", "-o", outputs]
        subprocess.run([*command, "-q", *flags], check=True)
        rows = []
        for path, truth in zip(paths, truths, strict=True):
            baseline = Image.fromarray(read(path)).resize(truth.shape[1::-1], Image.Resampling.LANCZOS)
            rows.append(gains(read(Path(outputs, f"{path.stem}.png")), np.asarray(baseline), truth))
    return np.array(rows)


def report(originals: dict[str, np.ndarray], scales: Sequence[float], kinds: Sequence[str], flags: list[str]) -> None:
    click.echo(f"| Damage | Scale | Mean luma dB | Mean RGB dB | Worst of either | Its image | Below {HARM} |")
    click.echo("| --- " * 7 + "|")
    for scale in scales:
        for kind in kinds:
            rows = measure(originals, KINDS[kind], scale, flags)
            luma, colour = rows.mean(axis=0)
            least = rows.min(axis=1)
            worst, harmed = list(originals)[least.argmin()], np.count_nonzero(least < HARM)
            click.echo(f"| {kind} | {scale:g} | {luma:+.2f} | {colour:+.2f} | {rows.min():+.2f} | {worst} | {harmed} |")


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("flags", nargs=-1, type=click.UNPROCESSED)
@click.option("-s", "--scale", "scales", type=float, multiple=True, default=[2.0], help="Repeatable.")
@click.option("-k", "--kind", "kinds", type=click.Choice(list(KINDS)), multiple=True, help="Repeatable. Default: all.")
def main(folder: Path, flags: tuple[str, ...], scales: tuple[float, ...], kinds: tuple[str, ...]) -> None:
    originals = {path.stem: read(path) for path in sorted(folder.glob("*.png"))}
    if not originals:
        raise click.UsageError(f"{folder} holds no PNG files.")
    report(originals, scales, kinds or list(KINDS), list(flags))


if __name__ == "__main__":
    main()

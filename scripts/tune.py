"""Compare variations of a preset on a folder of originals: dB over Lanczos, and CPU time.

    python scripts/tune.py originals/ -c best "pyramid.step=1.15" "patches.size=6 patches.features=31"

Each argument is one variation. Tune on other images than those whose scores you mean to quote.
"""

import argparse
import time
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from selfsr_cli.config.loading import load_settings
from selfsr_cli.core.degradation.degrade import degrade
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.frame import Frame, Pixels
from selfsr_cli.core.interpolate import interpolate
from selfsr_cli.core.workers import Workers
from selfsr_cli.evaluation.metrics import score as score_of
from selfsr_cli.pipeline.stills import on_pool, upscaled


def psnr(result: Pixels, truth: Pixels, border: int) -> float:
    return score_of(Frame(result), Frame(truth), "full", border).psnr


@cache
def problem(path: Path, scale: int, degradation: Degradation) -> tuple[Pixels, Frame, float]:
    """An original's luma, its reduction, and Lanczos's score."""
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    height, width = grey.shape[0] // scale, grey.shape[1] // scale
    truth = np.ascontiguousarray(grey[: height * scale, : width * scale, None])
    small = Frame(degrade(Frame(truth), (height, width), degradation))
    return truth, small, psnr(interpolate(small, truth.shape[:2], "lanczos"), truth, scale)


def score(paths: list[Path], scale: int, config: str, overrides: list[str], workers: Workers) -> tuple[float, float]:
    """The mean gain in dB, and CPU seconds for each output megapixel. What is `auto` counts as clean bicubic."""
    settings = load_settings(config, overrides).settings
    stated = {"blur": settings.degradation.blur, "resample": settings.degradation.resample}
    degradation = Degradation(**{key: value for key, value in stated.items() if value != "auto"})
    problems = [problem(path, scale, degradation) for path in paths]

    def run(small: Frame) -> Pixels:
        size = small.size[0] * scale, small.size[1] * scale
        return on_pool(workers, lambda: upscaled(small, size, settings, workers, degradation))[0]

    run(problems[0][1])  # compiles
    start = time.process_time()
    gains = [psnr(run(small), truth, scale) - baseline for truth, small, baseline in problems]
    return float(np.mean(gains)), (time.process_time() - start) / sum(truth.size for truth, _, _ in problems) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("variations", nargs="*")
    parser.add_argument("-c", "--config", default="balanced")
    parser.add_argument("--set", default="", help="settings that all variations share")
    parser.add_argument("--scales", default="2,3")
    parser.add_argument("--every", type=int, default=1, help="take one image in this many")
    options = parser.parse_intermixed_args()
    paths = sorted(options.folder.glob("*.png"))[:: options.every]
    scales = [int(scale) for scale in options.scales.split(",")]
    cv2.setNumThreads(0)
    with Workers(1) as workers:
        for variation in ["", *options.variations]:
            overrides = f"{options.set} {variation}".split()
            scores = [score(paths, scale, options.config, overrides, workers) for scale in scales]
            cells = (
                f"x{scale} {gain:.3f} dB {cost:.3f} s/MP" for scale, (gain, cost) in zip(scales, scores, strict=True)
            )
            print(f"{np.mean([gain for gain, _ in scores]):.3f} dB", *cells, variation, sep=" | ", flush=True)


if __name__ == "__main__":
    main()

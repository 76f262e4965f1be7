"""Degrade an original, upscale it again or find another tool's result, and score that beside interpolation."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import BinaryIO, NamedTuple

import numpy as np

from selfsr_cli.batch.identity import has_image_suffix
from selfsr_cli.batch.job import Job, Task, failure
from selfsr_cli.batch.one_file import do_file
from selfsr_cli.batch.state.source import Contents, unreadable
from selfsr_cli.batch.system import memory_at_hand
from selfsr_cli.config.loading import Chosen
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.interpolate import interpolate
from selfsr_cli.core.settings import DegradationSettings, Settings
from selfsr_cli.core.workers import Workers
from selfsr_cli.errors import ImageError
from selfsr_cli.evaluation.degrading import degraded, trimmed
from selfsr_cli.evaluation.metrics import Luma, score
from selfsr_cli.images.formats import Encoding
from selfsr_cli.images.limits import check_limits
from selfsr_cli.images.picture import Picture
from selfsr_cli.images.reading import open_picture
from selfsr_cli.pipeline.operation import Operation
from selfsr_cli.pipeline.rendering import Rendering
from selfsr_cli.pipeline.sizes import Sizing
from selfsr_cli.pipeline.stills import FirstFrame, on_pool, upscaled

WARM_UP_SIDE = 64


class Result(NamedTuple):
    psnr: float
    ssim: float
    seconds: float  # NaN for another tool's result


class Evaluation(NamedTuple):
    input: str
    scores: dict[str, Result]  # by "bicubic", "lanczos", and each rival's label or "results"; empty after an error
    degradation: dict[str, object] | None = None  # what the upscaler assumed
    error: str | None = None


@dataclass
class Evaluator:
    """A task's `output` is where the result is to be found (`finds`) or saved (`saves`)."""

    rivals: dict[str, Chosen]  # by the label of their column; all have one degradation
    scale: float
    luma: Luma
    border: int
    workers: Workers
    blind: bool = False
    finds: bool = False
    saves: bool = False
    _is_warm: bool = False

    @property
    def chosen(self) -> Chosen:
        return next(iter(self.rivals.values()))

    def evaluate(self, task: Task) -> Evaluation:
        try:
            evaluation, result = on_pool(self.workers, lambda: self._score(task))
        except (ImageError, OSError, MemoryError) as error:
            cause = unreadable(error) if isinstance(error, OSError) else str(error) or "ran out of memory."
            return Evaluation(task.source, {}, error=failure(task.source, None, "bad input", str(cause)).error)
        if not self.saves:
            return evaluation
        saved = do_file(task, Job(self.chosen, _Saving(Sizing(self.scale), self.blind, result)), self.workers)
        return evaluation._replace(error=saved.error)

    def _score(self, task: Task) -> tuple[Evaluation, Pixels]:
        with Contents(task.source).open() as file:
            original = _first_frame(file)
        truth = trimmed(original, self.scale)
        if min(truth.size) <= 2 * self.border:
            raise ImageError(f"has nothing left inside a border of {self.border}. Choose a smaller --border.")
        low, applied = degraded(original, self.scale, self.chosen.settings)
        if not self._is_warm:  # the first call loads or compiles code, which is no part of an image's time
            corner = replace(low, pixels=low.pixels[:WARM_UP_SIDE, :WARM_UP_SIDE].copy())
            interpolate(corner, Sizing(self.scale).of(corner.size), "lanczos")
            for chosen in () if self.finds else self.rivals.values():
                self._upscale(chosen.settings, corner, Sizing(self.scale).of(corner.size), applied)
            self._is_warm = True

        def scored(result: Frame, seconds: float) -> Result:
            return Result(*score(result, truth, self.luma, self.border), seconds)

        scores = {}
        for kernel in ("bicubic", "lanczos"):
            start = time.perf_counter()
            pixels = interpolate(low, truth.size, kernel)
            scores[kernel] = scored(replace(truth, pixels=pixels), time.perf_counter() - start)
        if self.finds:
            found = self._found(task, original.size, truth.size)
            return Evaluation(task.source, scores | {"results": scored(found, np.nan)}), found.pixels
        for label, chosen in self.rivals.items():
            start = time.perf_counter()
            pixels, assumed = self._upscale(chosen.settings, low, truth.size, applied)
            scores[label] = scored(replace(truth, pixels=pixels), time.perf_counter() - start)
        return Evaluation(task.source, scores, assumed.as_settings()), pixels

    def _upscale(self, settings: Settings, low: Frame, size: Size, applied: Degradation) -> tuple[Pixels, Degradation]:
        # These two say what is wanted of the result, and give nothing of the damage away.
        wanted = DegradationSettings(trust=settings.degradation.trust, hard_edges=settings.degradation.hard_edges)
        settings = replace(settings, degradation=wanted)
        return upscaled(low, size, settings, self.workers, None if self.blind else applied)

    def _found(self, task: Task, original: Size, size: Size) -> Frame:
        """The result with the original's name in any format, maybe with what `degrade` and `upscale` add to it."""
        folder, stem = os.path.dirname(task.output), os.path.splitext(os.path.basename(task.source))[0]
        stems = [stem + down + up for down in ("", f"_div{self.scale:g}") for up in ("", f"_x{self.scale:g}")]
        names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        matches = [name for name in names if has_image_suffix(name) and os.path.splitext(name)[0] in stems]
        if not matches:
            raise ImageError(f"has no result in {folder}. Name it {stem}, with any image suffix.")
        if len(matches) > 1:
            raise ImageError(f"has {len(matches)} results in {folder}: {', '.join(matches)}. Keep one.")
        path = os.path.join(folder, matches[0])
        try:
            with Contents(path).open() as file:
                found = _first_frame(file)
        except ImageError as error:
            raise ImageError(f"its result {path} {error}") from error
        if found.size not in (size, original):
            raise ImageError(
                f"its result {path} has {found.size[1]}x{found.size[0]} pixels, not {size[1]}x{size[0]}. "
                f"Upscale the output of `selfsr degrade -s {self.scale:g}` by {self.scale:g}."
            )
        return replace(found, pixels=found.pixels[: size[0], : size[1]])


def _first_frame(file: BinaryIO) -> Frame:
    picture = FirstFrame(open_picture(file))
    check_limits(picture, [picture.layouts[0].size], Encoding("tiff"), np.inf, memory_at_hand())
    return next(picture.frames())


@dataclass(frozen=True)
class _Saving(Operation):
    """Writes a result that is at hand, under the rules of any other output."""

    blind: bool
    pixels: Pixels

    def asked(self, request: str) -> str:
        return f"evaluate blind={self.blind} {request}"

    def picture(self, file: BinaryIO) -> Picture:
        return FirstFrame(super().picture(file))

    def sizes(self, picture: Picture) -> list[Size]:
        return [Frame(self.pixels).size]

    def renderer(self) -> Callable[[Rendering], None]:
        return lambda work: work.write([[self.pixels]])

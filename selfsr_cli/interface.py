"""The Python interface: check the arguments once, then call what the command line calls."""

import math
import os
from numbers import Integral, Real
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from selfsr_cli import host
from selfsr_cli.batch.job import STREAM, Job, Outcome, Task
from selfsr_cli.batch.one_file import do_file
from selfsr_cli.batch.system import usable_cores
from selfsr_cli.config.loading import Config, load_settings
from selfsr_cli.config.ranges import checked_dpi, checked_scale
from selfsr_cli.core.frame import Frame
from selfsr_cli.core.workers import Workers
from selfsr_cli.errors import ImageError, SettingsError
from selfsr_cli.images.formats import FORMATS, format_of_suffix
from selfsr_cli.pipeline.operation import Operation
from selfsr_cli.pipeline.sizes import Sizing, paper_of, sizing_of

Sample = TypeVar("Sample", bound=np.generic)


def upscale(
    array: NDArray[Sample],
    scale: float = 2,
    config: Config = None,
    *,
    method: str | None = None,
    sharpen: float | None = None,
    denoise: float | None = None,
    jobs: int | None = None,
) -> NDArray[Sample]:
    """Return a larger copy of an image, with the same type and channels.

    array  : (height, width) or (height, width, channels): grey, grey and alpha, RGB or RGBA, with straight alpha.
             uint8, uint16 or float. Float colour may have any range; float alpha runs from 0 to 1.
             NaN and infinity stay where they are.
    scale  : above 1, up to 16. Sides are rounded to the nearest pixel.
    config : a preset's name, the path of a YAML file, or a mapping with the same keys as such a file.
    method : "linear-mapping", "lrmr" or "nearest"; it beats `config`.
    sharpen, denoise : from 0 to 2, as on the command line; they beat `config`.
    jobs   : threads to use; by default one for each core that the process may use.

    Raises ImageError for a bad array and SettingsError for any other bad argument.
    """
    frame = _frame_of(array)
    size = Sizing(checked_scale(scale)).of(frame.size)
    settings = load_settings(config, method=method, sharpen=sharpen, denoise=denoise).settings
    from selfsr_cli.pipeline.stills import on_pool, upscaled

    with host.visit(), _workers(jobs) as workers:
        pixels, _ = on_pool(workers, lambda: upscaled(frame, size, settings, workers))
    return pixels.reshape(size + array.shape[2:]).astype(array.dtype, copy=False)


def upscale_file(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    scale: float | None = None,
    config: Config = None,
    *,
    method: str | None = None,
    sharpen: float | None = None,
    denoise: float | None = None,
    width: int | None = None,
    height: int | None = None,
    short_side: int | None = None,
    print: str | None = None,
    quality: int | None = None,
    dpi: Literal["keep", "scale"] | float = "keep",
    strip: bool = False,
    keep_times: bool = False,
    overwrite: bool = False,
    max_megapixels: float = 2000,
    jobs: int | None = None,
) -> Outcome:
    """Do what `selfsr upscale SOURCE -o TARGET` does, with the options of the same names.

    The scale is 2 unless a size is given; `width` and `height` together are --fit. The target's suffix sets its format.
    Returns the fields of a `--json` line; `status` is "done", or "skipped" if the target needs no work from this call.
    Raises ImageError if the source cannot be read or the target may not be written, SettingsError for bad arguments.
    """
    source, target = _path("source", source), _path("target", target)
    sizing = sizing_of(
        None if scale is None else checked_scale(scale),
        (_count("width", width), _count("height", height)),
        _count("short_side", short_side),
        None if print is None else paper_of(print),
        checked_dpi(dpi),
    )
    if not format_of_suffix(os.path.splitext(target)[1]) or os.path.isdir(target):
        raise SettingsError(
            f"target is {target}, but it must be a file with the suffix of one of {', '.join(FORMATS)}."
        )
    if os.path.isdir(source):
        raise ImageError(f"{source} is a folder. Call upscale_file for each image in it.")
    job = Job(
        load_settings(config, method=method, sharpen=sharpen, denoise=denoise),
        Operation(sizing),
        quality=_count("quality", quality, most=100),
        dpi=checked_dpi(dpi),
        strip=bool(strip),
        keep_times=bool(keep_times),
        max_megapixels=_positive("max_megapixels", max_megapixels),
        existing="overwrite" if overwrite else "check",
    )
    with host.visit(), _workers(jobs) as workers:
        outcome = do_file(Task.between(source, target), job, workers)
    if outcome.status == "failed":
        raise ImageError(outcome.error)
    return outcome


def _frame_of(array: object) -> Frame:
    if not isinstance(array, np.ndarray) or np.ma.isMaskedArray(array):
        raise ImageError(
            f"The image is a {type(array).__name__}, but it must be a plain NumPy array. "
            "Convert it with np.asarray, or pass a path to upscale_file."
        )
    if array.ndim not in (2, 3) or not array.size or (array.ndim == 3 and array.shape[2] > 4):
        raise ImageError(
            f"The array has the shape {array.shape}, but it must be (height, width) or (height, width, channels), "
            "with 1 to 4 channels last and no empty side."
        )
    if array.dtype.kind != "f" and array.dtype.name not in ("uint8", "uint16"):
        raise ImageError(f"The array holds {array.dtype}. Convert it to uint8, uint16 or float32.")
    pixels = np.ascontiguousarray(np.atleast_3d(array), array.dtype.name if array.itemsize <= 8 else "float64")
    return Frame(pixels, alpha=pixels.shape[2] in (2, 4))


def _workers(jobs: int | None) -> Workers:
    return Workers(_count("jobs", jobs) or usable_cores())


def _path(name: str, value: Any) -> str:
    if not isinstance(value, str | bytes | os.PathLike) or "\0" in (path := os.fsdecode(value)) or not path:
        raise SettingsError(f"{name} is {value!r}, but it must be a path.")
    return os.path.join(os.curdir, path) if path == STREAM else path


def _count(name: str, value: Any, most: float = math.inf) -> int | None:
    if value is None:
        return None
    if not isinstance(value, Integral) or not 1 <= int(value) <= most:
        limit = f" to {most}" if most < math.inf else " up"
        raise SettingsError(f"{name} is {value!r}, but it must be a whole number from 1{limit}.")
    return int(value)


def _positive(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise SettingsError(f"{name} is {value!r}, but it must be a number above 0.")
    return float(value)

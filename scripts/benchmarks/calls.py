"""The benchmark's measurements that need a Python process of their own. Each prints a line of JSON.

python scripts/benchmarks/calls.py CALL FOLDER OUTPUT SCALE JOBS [CONFIG [METHOD]]
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image, ImageSequence

ENCODING = {".jpg": {"quality": 95, "subsampling": 0}, ".png": {"compress_level": 2}}  # as selfsr writes them


def frames_of(path):
    with Image.open(path) as image:
        return [frame.convert("RGB" if frame.mode == "P" else frame.mode) for frame in ImageSequence.Iterator(image)]


def enlarged(image, scale):
    return image.resize([int(side * scale + 0.5) for side in image.size], Image.Resampling.LANCZOS)


def lanczos_files(paths, output, scale, jobs):
    """Pillow's Lanczos, from files to files. Pillow reads 16-bit colour as 8-bit."""

    def one(path):
        first, *rest = frames = [enlarged(frame, scale) for frame in frames_of(path)]
        options = {"save_all": True, "append_images": rest} if rest else ENCODING.get(path.suffix, {})
        first.save(output / path.name, **options)
        return sum(frame.width * frame.height for frame in frames)

    with ThreadPoolExecutor(jobs) as pool:
        return {"pixels": sum(pool.map(one, paths))}


def lanczos_arrays(paths, output, scale, jobs):
    return timed(lambda image: enlarged(image, scale), [frame for path in paths for frame in frames_of(path)])


def python_arrays(paths, output, scale, jobs, config, method=None):
    import numpy as np

    import selfsr_cli

    arrays = [np.asarray(frame) for path in paths for frame in frames_of(path)]
    return timed(lambda array: selfsr_cli.upscale(array, scale, config, method=method, jobs=jobs), arrays)


def python_files(paths, output, scale, jobs, config, method=None):
    import selfsr_cli

    for path in paths:
        selfsr_cli.upscale_file(path, output / path.name, scale, config, method=method, jobs=jobs)
    return {}


def timed(call, items):
    """The calls alone, in a process that is warm."""
    call(items[0])
    start, cpu_start = time.perf_counter(), time.process_time()
    for item in items:
        call(item)
    return {"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu_start}


if __name__ == "__main__":
    name, folder, target, factor, threads, *settings = sys.argv[1:]
    Path(target).mkdir()
    measure = globals()[name.replace("-", "_")]
    print(json.dumps(measure(sorted(Path(folder).iterdir()), Path(target), float(factor), int(threads), *settings)))

"""Small folders of images, and ways to look at what a run did to them."""

import json
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

# Most of these tests are about files, not pixels.
QUICK = ("-m", "nearest")


def draw(*paths, size=(12, 16), seed=0):
    for number, path in enumerate(map(Path, paths), seed):
        path.parent.mkdir(parents=True, exist_ok=True)
        coarse = np.random.default_rng(number).integers(0, 256, (size[0] // 4 + 1, size[1] // 4 + 1, 3), np.uint8)
        image = Image.fromarray(coarse).resize(size[::-1], Image.Resampling.BICUBIC)
        image.save(path, **({"compress_level": 1} if path.suffix == ".png" else {}))


def pixels(path):
    with Image.open(path) as image:
        return np.array(image.convert("RGB"))


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


def lines(stdout):
    return [json.loads(line) for line in stdout.splitlines()]


def tally(stdout):
    return Counter(line["status"] for line in lines(stdout))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


@contextmanager
def running(argv, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen([str(word) for word in argv], **options) as process:
        try:
            yield process
        finally:
            process.kill()

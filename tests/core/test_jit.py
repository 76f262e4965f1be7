import os
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from skimage import data

import selfsr_cli

PROGRAM = """
import numpy as np
from selfsr_cli.core.simd.jit import on_compile
from selfsr_cli.core.grid import grid_of, scaled
from selfsr_cli.core.degradation.resample import resample
plane = np.full((20, 20), 7, np.float32)
with on_compile(lambda: print("compiled", end=" ")):
    print(round(resample(plane, grid_of(plane), scaled(grid_of(plane), 2), "bicubic").mean()))
"""


def run(folder, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=folder, env=environment, text=True).strip()


def test_kernels_are_reused_until_a_file_is_cut_or_a_callee_changes(tmp_path):
    package = shutil.copytree(
        Path(selfsr_cli.__file__).parent, tmp_path / "selfsr_cli", ignore=shutil.ignore_patterns("__pycache__")
    )
    cache = tmp_path / "cache"
    assert [run(tmp_path, cache) for _ in range(2)] == ["compiled 7", "7"]

    for path in cache.iterdir():
        path.write_bytes(path.read_bytes()[:500])
    assert [run(tmp_path, cache) for _ in range(2)] == ["compiled 7", "7"]

    with open(package / "core/simd/lanes.py", "a") as callee:
        callee.write("# changed\n")
    assert run(tmp_path, cache) == "compiled 7"


def test_no_writable_folder_only_costs_a_compilation(tmp_path):
    (tmp_path / "file").touch()
    assert run(tmp_path, tmp_path / "file/cache") == "compiled 7"


def test_the_run_that_compiles_gives_the_same_pixels_as_later_ones(selfsr, tmp_path):
    Image.fromarray(data.camera()).save(tmp_path / "in.png")
    for name in ("first.png", "later.png"):
        selfsr("upscale", "in.png", "-o", name, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")})
    assert Image.open(tmp_path / "first.png").tobytes() == Image.open(tmp_path / "later.png").tobytes()

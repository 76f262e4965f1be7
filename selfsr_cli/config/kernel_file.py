"""A measured blur kernel, from a file. Importing this loads NumPy."""

import warnings
from pathlib import Path

import numpy as np

from selfsr_cli.core.frame import Pixels
from selfsr_cli.core.settings import KernelFile
from selfsr_cli.images.formats import INPUT_SUFFIXES

_LONGEST_SIDE = 129
_LARGEST_FILE = 4 << 20


def read_kernel(path: Path) -> KernelFile:
    """Raises ValueError with the end of a sentence."""
    try:
        if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
            raise ValueError("it must be a file of at most 4 MB" if path.exists() else "there is no such file")
        taps = np.atleast_2d(_values(path)).astype(np.float64, casting="same_kind")
    except Exception as error:  # each reader has its own kinds
        raise ValueError(f"it cannot be read: {str(error).partition(chr(10))[0].rstrip('.')}") from error
    if taps.ndim != 2 or max(taps.shape) > _LONGEST_SIDE:
        raise ValueError(f"its shape is {taps.shape}, and it must be one plane of at most {_LONGEST_SIDE} a side")
    if not np.isfinite(taps).all() or not taps.sum() > np.abs(taps).sum() / 3:
        raise ValueError("its values must be finite, and for the most part positive")
    return KernelFile(str(path.absolute()), tuple(map(tuple, (taps / taps.sum()).tolist())))


def _values(path: Path) -> Pixels:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return np.array(np.load(path, mmap_mode="r"))
    if suffix == ".mat":
        from scipy.io import loadmat

        matrices = [value for name, value in loadmat(path).items() if not name.startswith("__")]
        if len(matrices) != 1:
            raise ValueError(f"it must hold one matrix, not {len(matrices)}")
        return np.asarray(matrices[0])
    if suffix in INPUT_SUFFIXES:
        from selfsr_cli.images.reading import open_picture

        with path.open("rb") as file:
            if max((picture := open_picture(file)).layouts[0].size) > _LONGEST_SIDE:
                raise ValueError(f"it must have at most {_LONGEST_SIDE} pixels a side")
            frame = next(picture.frames())
        return np.asarray(frame.pixels[..., : frame.colours].mean(axis=2))
    with warnings.catch_warnings(action="error"):  # of a file without numbers
        return np.loadtxt(path.read_text("utf-8-sig").replace(",", " ").splitlines(), ndmin=2)

"""Reproduce both papers' PSNR tables with `selfsr evaluate`, and print them as Markdown beside the published figures.

    python scripts/reproduce_papers.py IMAGES
    python scripts/reproduce_papers.py IMAGES --table wang-1 -c best

IMAGES is a folder of the papers' originals, named as in their tables (bike.png, bird.bmp, ...). Missing ones are left
out of the means. The bicubic columns show whether your copy of an image, and the protocol, match the paper's.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from PIL import Image

from selfsr_cli.core.colour import LUMA


class Paper(NamedTuple):
    method: str
    images: str
    black: float  # the papers work on luma alone, and put its black and white in different places
    white: float


class Table(NamedTuple):
    title: str
    paper: Paper
    scale: int
    blur: float
    resample: str
    published: dict[str, str]  # dB for each of the paper's images, by "bicubic" or by the preset that is to match them


BEVILACQUA = Paper("linear-mapping", "bike bird butterfly hat head lena woman", 0, 255)
WANG = Paper("lrmr", "bike butterfly flower girl hat leaves lena parrots parthenon plants", 16, 235)
TABLES = {
    "bevilacqua-x3": Table(
        "Bevilacqua, tables II and V",
        BEVILACQUA,
        scale=3,
        blur=1,
        resample="bicubic",
        published={
            "bicubic": "20.84 29.88 21.75 27.27 31.02 28.03 26.17",
            "paper-neighbour-embedding": "23.13 33.71 27.08 29.95 32.43 30.68 30.33",
            "paper-single-pyramid": "23.20 34.06 27.38 30.11 32.47 30.91 30.41",
            "paper-linear-mapping": "23.30 34.13 27.56 30.11 32.43 30.89 30.52",
        },
    ),
    "bevilacqua-x4": Table(
        "Bevilacqua, tables II and V",
        BEVILACQUA,
        scale=4,
        blur=1,
        resample="bicubic",
        published={
            "bicubic": "19.83 28.09 20.30 26.30 30.07 26.85 24.61",
            "paper-neighbour-embedding": "21.58 30.61 24.68 28.54 31.17 29.02 27.60",
            "paper-single-pyramid": "21.53 30.89 24.71 28.60 31.28 29.22 27.90",
            "paper-linear-mapping": "21.63 31.01 25.05 28.53 31.23 29.28 27.96",
        },
    ),
    "wang-1": Table(
        "Wang, table 1",
        WANG,
        scale=3,
        blur=0,
        resample="bicubic",
        published={
            "bicubic": "22.808 24.053 27.456 32.699 29.197 23.452 30.099 28.096 26.040 31.085",
            "paper-lrmr": "24.479 28.101 29.176 33.427 31.225 27.502 31.906 30.030 27.151 33.616",
        },
    ),
    "wang-2": Table(
        "Wang, table 2",
        WANG,
        scale=3,
        blur=1,
        resample="point",
        published={
            "bicubic": "22.660 23.750 27.261 32.544 29.076 23.139 29.739 27.873 25.917 30.865",
            "paper-lrmr": "24.069 27.384 28.782 33.201 30.868 26.425 31.444 29.666 26.762 32.993",
        },
    ),
    "wang-3": Table(
        "Wang, table 3",
        WANG,
        scale=4,
        blur=1,
        resample="point",
        published={
            "bicubic": "21.459 22.202 25.881 31.398 27.881 21.275 28.533 26.431 24.909 29.340",
            "paper-lrmr": "21.742 23.588 26.227 31.245 28.554 21.844 29.004 26.737 25.120 30.124",
        },
    ),
}


def write_luma(original, paper, target):
    with Image.open(original) as image:
        luma = np.asarray(image.convert("RGB")) @ LUMA
    Image.fromarray(np.uint8(paper.black + luma * (paper.white - paper.black) / 255 + 0.5)).save(target)


def evaluate(folder, table, *flags):
    """Each image's scores by name, under the table's protocol: the whole image, with no border left out."""
    stated = {"blur": table.blur, "blur_unit": "output", "resample": table.resample, "noise": 0}
    command = [sys.executable, "-m", "selfsr_cli", "evaluate", folder, "-s", str(table.scale), *flags]
    command += ["--luma=full", "--border=0", "--json", *(f"--set=degradation.{key}={stated[key]}" for key in stated)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    lines = map(json.loads, done.stdout.splitlines())
    return {Path(line["input"]).stem: line["scores"] for line in lines if "input" in line}


def reproduce(table, originals, extra_configs):
    names = [name for name in table.paper.images.split() if name in originals]
    blur = f"blur {table.blur}, then " if table.blur else ""
    print(f"### {table.title}: x{table.scale}, {blur}{table.resample}\n", flush=True)
    if not names:
        print(f"None of its images was found: {table.paper.images}.\n")
        return
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            write_luma(originals[name], table.paper, Path(folder, f"{name}.png"))
        runs = {preset: evaluate(folder, table, "-c", preset) for preset in table.published if preset != "bicubic"}
        runs |= {config: evaluate(folder, table, "-c", config, "-m", table.paper.method) for config in extra_configs}

    def print_row(label, values, seconds=""):
        print(f"| {label} | {' | '.join(f'{value:.2f}' for value in [*values, fmean(values)])} | {seconds} |")

    print(f"| PSNR in dB | {' | '.join(names)} | mean | seconds each |\n|{' --- |' * (len(names) + 3)}")
    for label in ["bicubic", *runs]:
        if label in table.published:
            published = dict(zip(table.paper.images.split(), map(float, table.published[label].split()), strict=True))
            print_row(f"{label}, published", [published[name] for name in names])
        run, column = (runs[label], "selfsr") if label in runs else (next(iter(runs.values())), label)
        seconds = f"{fmean(run[name][column]['seconds'] for name in names):.2f}" if label in runs else ""
        print_row(f"{label}, measured", [run[name][column]["psnr"] for name in names], seconds)
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("images", type=Path, metavar="IMAGES")
    parser.add_argument("--table", action="append", choices=TABLES, help="only this table; repeatable")
    parser.add_argument("-c", "--config", action="append", default=[], help="also this preset, with the paper's method")
    arguments = parser.parse_args()
    if not arguments.images.is_dir():
        parser.error(f"{arguments.images} is not a folder")
    suffixes = Image.registered_extensions()
    originals = {path.stem.lower(): path for path in arguments.images.iterdir() if path.suffix.lower() in suffixes}
    for key in arguments.table or TABLES:
        reproduce(TABLES[key], originals, arguments.config)


if __name__ == "__main__":
    main()

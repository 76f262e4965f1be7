"""Time each preset, method, scale and command on varied inputs, and print Markdown tables. Use an idle machine.

    python scripts/benchmarks/speed.py
    python scripts/benchmarks/speed.py inputs scales --input icon --input photo -c fast --repeats 1

Times are for the whole process with compiled code at hand, the least of the repeats; python-arrays times only the
calls. MP counts what upscaling the input by the scale would give, whatever the command. The last column is the time
over that of Pillow's Lanczos for that upscaling. Peak memory is that of the largest single process.
It needs a system with wait4, and the `dev` extra.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

from selfsr_cli.batch.system import usable_cores
from selfsr_cli.config.presets import presets

SCRIPTS = Path(__file__).parent
SELFSR = ("-m", "selfsr_cli")
INPUTS = ["icon", "thumbnails", "photo", "jpeg-12mp", "tiff-16bit", "rgba", "animation", "scanned-page"]
HEAVY = ["bands", "comic", "textures"]  # beyond what the Lanczos script can read
WAYS = ["upscale", "python-files", "python-arrays", "degrade", "evaluate", "compare"]
SUITES = ["inputs", "presets", "scales", "commands", "cores", "start-up", "heavy"]


class Case(NamedTuple):
    input: str
    config: str
    way: str = "upscale"
    method: str = ""
    scale: float = 2
    jobs: int = usable_cores()


def cases(suite, inputs, configs):
    everyday = configs or ["fast", "balanced"]
    bases = [Case(name, config) for name in inputs or ["photo"] for config in everyday]
    if suite == "inputs":
        return [Case(name, config) for name in inputs or INPUTS for config in everyday]
    if suite == "presets":
        return [
            Case(name, config, method=method)
            for name in inputs or ["photo"]
            for config in configs or presets()
            for method in ([""] if config.startswith("paper-") else ["linear-mapping", "lrmr"])
        ]
    if suite == "scales":
        return [base._replace(scale=scale) for base in bases for scale in (1.5, 2, 3, 4, 8)]
    if suite == "commands":
        return [base._replace(way=way) for base in bases for way in WAYS]
    counts = sorted({min(2**power, usable_cores()) for power in range(8)})
    return [base._replace(jobs=jobs) for base in bases for jobs in counts]


def measure(*arguments, **variables):
    """Run Python once. This process stays small, because a child's peak memory starts from its parent's."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, env=os.environ | variables
    ) as child:
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, arguments))}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    figures = {"seconds": time.perf_counter() - start, "cpu": usage.ru_utime + usage.ru_stime, "megabytes": megabytes}
    return figures | (json.loads(printed) if printed.startswith(b"{") else {})


class Bench:
    def __init__(self, scratch, repeats):
        self.scratch, self.output, self.repeats = scratch, scratch / "output", repeats
        self.lanczos, self.warm_up = cache(self._lanczos), cache(lambda case: self.least(self.command(case), 1))

    def folder(self, name):
        if not (self.scratch / name).exists():
            measure(SCRIPTS / "inputs.py", name, self.scratch / name)
        return self.scratch / name

    def command(self, case):
        folder = self.folder(case.input)
        if case.way.startswith(("python", "lanczos")):
            words = [case.way, folder, self.output, case.scale, case.jobs, case.config, case.method]
            return [SCRIPTS / "calls.py", *filter(None, words)]
        source = min(folder.iterdir()) if case.way == "compare" else folder
        words = [case.way, source, "-s", case.scale, "-c", case.config]
        words += ["-m", case.method] if case.method else []
        words += ["-j", case.jobs] if case.way == "upscale" else []
        return [*SELFSR, *words, *([] if case.way == "evaluate" else ["-o", self.output])]

    def least(self, command, repeats=None, **variables):
        runs = []
        for _ in range(repeats or self.repeats):
            shutil.rmtree(self.output, ignore_errors=True)
            runs.append(measure(*command, **variables))
        return min(runs, key=lambda run: run["seconds"])

    def _lanczos(self, way, name, scale, jobs):
        return self.least(self.command(Case(name, "", way, scale=scale, jobs=jobs)))

    def print_cases(self, chosen):
        print_head("Input", "Through", "Settings", "Scale", "Cores", "s", "s/MP", "CPU s/MP", "Peak MB", "x Lanczos")
        for case in chosen:
            self.warm_up(Case("icon", case.config, method=case.method))
            run = self.least(self.command(case))
            files = self.lanczos("lanczos-files", case.input, case.scale, case.jobs)
            lanczos = (
                self.lanczos("lanczos-arrays", case.input, case.scale, 1) if case.way == "python-arrays" else files
            )
            megapixels = files["pixels"] / 1e6
            print_row(
                *(case.input, case.way, f"{case.config} {case.method}".strip(), f"{case.scale:g}", case.jobs),
                *(f"{run['seconds']:.2f}", f"{run['seconds'] / megapixels:.3f}", f"{run['cpu'] / megapixels:.3f}"),
                *(f"{run['megabytes']:.0f}", f"{run['seconds'] / lanczos['seconds']:.1f}"),
            )

    def print_heavy(self, configs):
        print_head("Input", "Settings", "s", "CPU s", "Peak MB")
        for case in (Case(name, config) for name in HEAVY for config in configs or ["balanced"]):
            self.warm_up(Case("icon", case.config))
            run = self.least(self.command(case))
            print_row(case.input, case.config, f"{run['seconds']:.1f}", f"{run['cpu']:.1f}", f"{run['megabytes']:.0f}")

    def print_start_up(self, configs):
        print_head("Start-up", "s", "Peak MB")
        runs = {
            "`selfsr --version`": self.least([*SELFSR, "--version"]),
            "`selfsr --help`": self.least([*SELFSR, "--help"]),
            "`selfsr config show`": self.least([*SELFSR, "config", "show"]),
            "importing the libraries alone": self.least(["-c", "import click, cv2, numba, pyvips, yaml"]),
        }
        for config in configs or ["balanced"]:
            command, kernels = self.command(Case("icon", config)), tempfile.mkdtemp(dir=self.scratch)
            runs[f"icon, {config}, first run"] = self.least(command, 1, NUMBA_CACHE_DIR=kernels)
            runs[f"icon, {config}, later runs"] = self.least(command, NUMBA_CACHE_DIR=kernels)
        for label, run in runs.items():
            print_row(label, f"{run['seconds']:.2f}", f"{run['megabytes']:.0f}")


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_head(*names):
    print_row(*names)
    print_row(*["---"] * len(names))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--input", action="append", choices=INPUTS, help="in place of each suite's own; repeatable")
    parser.add_argument("-c", "--config", action="append", help="in place of each suite's own presets; repeatable")
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 100), metavar="N", help="default: 3")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"{', '.join(unknown)} is not one of {', '.join(SUITES)}")
    print(f"{platform.system()} {platform.machine()}, {usable_cores()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), arguments.repeats)
        for suite in arguments.suites or SUITES:
            print(f"\n### {suite.capitalize()}\n")
            if suite == "start-up":
                bench.print_start_up(arguments.config)
            elif suite == "heavy":
                bench.print_heavy(arguments.config)
            else:
                bench.print_cases(cases(suite, arguments.input, arguments.config))


if __name__ == "__main__":
    main()

"""What `evaluate` prints: a table or JSON lines, each row as soon as it is known."""

import json
import math
from collections.abc import Iterable, Sequence
from statistics import fmean

import click

from selfsr_cli.cli.reporting import error_text, printable
from selfsr_cli.evaluation.scoring import Evaluation, Result

_COLUMNS = "{:>7} {:>7} {:>7}"


class Scoreboard:
    def __init__(self, names: Sequence[str], as_json: bool) -> None:
        self._as_json, self._width = as_json, max(len(printable(name)) for name in [*names, f"mean of {len(names)}"])
        self._rows: list[dict[str, Result]] = []
        self._widths: list[int] = []
        self.has_failures = False

    def add(self, evaluation: Evaluation) -> None:
        if self._as_json:
            click.echo(json.dumps(evaluation._asdict() | {"scores": _plain(evaluation.scores)}))
        elif evaluation.scores:
            if not self._rows:
                self._widths = [max(len(printable(name)), 23) for name in evaluation.scores]
                self._line("", map(printable, evaluation.scores))
                self._line("", [_COLUMNS.format("PSNR", "SSIM", "seconds")] * len(evaluation.scores))
            self._line(evaluation.input, map(_cells, evaluation.scores.values()))
        if evaluation.scores:
            self._rows.append(evaluation.scores)
        if evaluation.error:
            self.has_failures = True
            click.echo(error_text(evaluation.error, evaluation.input), err=True)

    def add_mean(self) -> None:
        """An image that any column gives back exactly, such as a blank one, would make that mean infinite: left out."""
        rows = [row for row in self._rows if all(math.isfinite(result.psnr) for result in row.values())]
        if not rows:
            return
        means = {name: Result(*map(_mean, zip(*(row[name] for row in rows), strict=True))) for name in rows[0]}
        if self._as_json:
            click.echo(json.dumps({"mean_of": len(rows), "scores": _plain(means)}))
        else:
            self._line(f"mean of {len(rows)}", map(_cells, means.values()))

    def _line(self, name: str, cells: Iterable[str]) -> None:
        click.echo("   ".join([printable(name).ljust(self._width), *map(str.rjust, cells, self._widths)]))


def _mean(values: Iterable[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return fmean(known) if known else math.nan


def _cells(result: Result) -> str:
    return _COLUMNS.format(f"{result.psnr:.2f}", f"{result.ssim:.4f}", f"{result.seconds:.3f}").replace("nan", "  -")


def _plain(scores: dict[str, Result]) -> dict[str, dict[str, float | None]]:
    """JSON has no infinity and no NaN."""
    return {
        name: {key: round(value, 6) if math.isfinite(value) else None for key, value in result._asdict().items()}
        for name, result in scores.items()
    }

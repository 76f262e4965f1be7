"""What a batch prints: failures always, the rest on a terminal or on request."""

import gc
import json
import re
import sys
import time
from collections import Counter
from contextlib import AbstractContextManager, nullcontext, suppress
from threading import Lock
from typing import TYPE_CHECKING

import click

from selfsr_cli.batch.job import Outcome, Status

if TYPE_CHECKING:
    from selfsr_cli.cli.progress import Progress

# Control characters and undecodable bytes: a file's name must not be able to drive the terminal.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Reporter:
    """The watcher of a run from the command line."""

    def __init__(
        self,
        as_json: bool = False,
        quiet: bool = False,
        verbose: bool = False,
        dry_run: bool = False,
        recursive: bool = False,
    ) -> None:
        self.counts: Counter[Status] = Counter()
        self._recursive, self._unsupported = recursive, 0
        self._as_json, self._quiet, self._verbose = as_json, quiet, verbose
        is_watched = on_terminal() and not quiet
        self._lists_planned = not quiet and not as_json
        self._summarises = is_watched or verbose
        self.wants_total = is_watched and not dry_run
        self._progress: Progress | None = None
        self._printing, self._start = Lock(), time.perf_counter()

    def __enter__(self) -> None:
        if self.wants_total:
            from selfsr_cli.cli.progress import Progress

            self._progress = Progress()

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if self._progress:
            self._progress.close()
        stopped = kind in (KeyboardInterrupt, SystemExit)
        if self._summarises and (kind is None or stopped):
            self._print(self._summary(stopped), err=True)

    def expect(self, source: str, pixels: int) -> None:
        if self._progress:
            self._progress.expect(source, pixels)

    def surveyed(self) -> None:
        if self._progress:
            self._progress.surveyed()

    def advance(self, source: str, pixels: int) -> None:
        resume_collecting()
        if self._progress:
            self._progress.advance(source, pixels)

    def finish(self, outcome: Outcome) -> None:
        resume_collecting()
        with self._printing:
            self.counts[outcome.status] += 1
            self._unsupported += outcome.reason == "unsupported"
            if self._progress and outcome.status != "pruned":
                self._progress.finish(outcome.input, outcome.status == "done")
            if self._as_json:
                self._print(json.dumps(outcome._asdict()))
            if outcome.error:
                self._print(error_text(outcome.error, outcome.input, outcome.output or ""), err=True)
            elif outcome.status == "planned" and self._lists_planned:
                self._print(_line(outcome))
            elif self._verbose:
                self._print(_line(outcome), err=True)
            if outcome.notes and not self._quiet:
                self._print(printable(f"Warning: {outcome.input}: {'; '.join(outcome.notes)}."), err=True)

    def _print(self, text: str, err: bool = False) -> None:
        aside: AbstractContextManager[object] = self._progress.aside(err) if self._progress else nullcontext()
        # A log on a full disk must not stop the work. The exit status still tells of failures.
        with suppress(*[OSError] * err), aside:
            click.echo(text, err=err)

    def _summary(self, stopped: bool) -> str:
        order: tuple[Status, ...] = ("done", "planned", "pruned", "failed", "skipped")
        tally = ", ".join(f"{self.counts[status]:,} {status}" for status in order if self.counts[status])
        tally += f" ({self._unsupported:,} unsupported)" * bool(self._unsupported)
        if stopped:
            return f"Stopped{f' with {tally}' if tally else ''}. Rerun the same command to finish."
        if not tally:
            return no_images(self._recursive)
        return f"{tally} in {time.perf_counter() - self._start:.1f} s"


def no_images(recursive: bool) -> str:
    return "No images found." + ("" if recursive else " Subfolders are entered only with -r.")


def on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def error_text(message: str, *paths: str) -> str:
    """A message with its later lines indented. A line break within one of its `paths` starts no line."""
    for path in sorted(paths, key=len, reverse=True):
        message = message.replace(path, printable(path))
    return "Error: " + "\n       ".join(map(printable, message.split("\n")))


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def _line(outcome: Outcome) -> str:
    line = f"{outcome.input}{f' -> {outcome.output}' * bool(outcome.output)}: {outcome.status} ({outcome.reason})"
    if outcome.status == "done":
        line += f" in {outcome.seconds:.2f} s"
    if outcome.degradation:
        line += "; " + " ".join(f"{key}={value}" for key, value in outcome.degradation.items())
    return printable(line)


def resume_collecting() -> None:
    """The command starts with the collector off, for faster imports. What they made need never be scanned."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()

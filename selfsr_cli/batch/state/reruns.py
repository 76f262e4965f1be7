"""Whether a task is due, from what lies at its output's path."""

import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from selfsr_cli.batch.job import STREAM, Job, Outcome, Task, failure
from selfsr_cli.batch.state.atomic import BusyError, claim
from selfsr_cli.batch.state.record import Record, is_untouched, record_at, rewrite
from selfsr_cli.batch.state.source import Source
from selfsr_cli.errors import ImageError
from selfsr_cli.images.record import read_record

_WAY_OUT = "Move it, choose another output with -o, or pass --overwrite to replace it."


def stat_check(task: Task, job: Job) -> Outcome | None:
    """The task's outcome, if that is plain without reading a whole file. An idle rerun does no more than this."""
    with suppress(ImageError, OSError):  # whoever does the task will meet it again, and report it
        if (verdict := judge(task, job, Source(task, job), thorough=False)).status != "planned":
            return verdict
    return None


def judging(task: Task, job: Job, source: Source) -> Callable[[], Outcome]:
    """A call that judges the task as things stand. It reads the old output again only if that has changed."""
    judge_once = cache(lambda state: judge(task, job, source))

    def verdict() -> Outcome:
        there = None if task.output == STREAM else _occupant(job.path(task.output))
        return judge_once(there and (there.st_ino, there.st_size, there.st_mtime_ns, there.st_ctime_ns))

    return verdict


def judge(task: Task, job: Job, source: Source, thorough: bool = True) -> Outcome:
    """Skipped, failed, or else planned with the reason why. Unless `thorough`, a case in doubt is planned."""

    def planned(reason: str) -> Outcome:
        return Outcome(task.source, task.output, "planned", reason)

    def skipped(reason: str) -> Outcome:
        return Outcome(task.source, task.output, "skipped", reason)

    def kept(reason: str, cause: str, way_out: str = _WAY_OUT) -> Outcome:
        return failure(task.source, task.output, reason, f"its output {task.output} {cause}.\n{way_out}")

    path = job.path(task.output)
    if task.output == STREAM or (there := _occupant(path)) is None:
        return planned("new")
    if os.path.samestat(there, source.status) and there.st_ino:
        return kept("output is an input", "is the input itself", "Choose another output with -o.")
    if job.existing == "skip":
        return skipped("output exists")
    if task.output_is_input:
        return kept("output is an input", "is one of the inputs", "Choose another output with -o.")
    if not stat.S_ISREG(there.st_mode):
        return kept(
            "foreign output", "exists and is not an ordinary file", "Move it, or choose another output with -o."
        )
    if job.existing == "overwrite":
        return planned("overwrite")
    if (text := read_record(path)) is None:
        return kept("foreign output", "exists and was not made by selfsr, so it was kept")
    if (record := Record.parse(text)) is None:
        return kept("foreign output", "has a record that this version of selfsr cannot read, so it was kept")

    if not thorough:
        is_plain = source.look_like(record) and record.settings == source.settings
        is_settled = is_plain and record.is_at(task.place, source.name) and not _is_misdated(there, source, job)
        return skipped("up to date") if is_settled else planned("in doubt")
    same_bytes = source.look_like(record) or record.content == source.hash
    if same_bytes and record.settings == source.settings:
        return skipped("up to date")
    if not same_bytes and not source.is_at(record) and not record.is_from_earlier(task.place, source.name):
        return kept("foreign output", "was made from another source, so it was kept")
    with open(path, "rb") as file:
        if not is_untouched(file, record):
            return kept("edited output", "is out of date but was edited since selfsr wrote it, so it was kept")
    return planned("settings changed" if same_bytes else "source changed")


def refresh(task: Task, job: Job, source: Source) -> None:
    """For an output that is up to date: note where its source is and how it looks now, and keep its date."""
    path = job.path(task.output)
    with suppress(OSError, BusyError):  # the output is right without it
        source.remember()
        if (record := record_at(path)) and not source.is_stream and not record.is_at(task.place, source.name):
            with claim(path) as claimed, open(path, "rb") as old:
                if is_untouched(old, record) and not os.path.islink(path):
                    with claimed.open(date=os.fstat(old.fileno())) as new:
                        old.seek(0)
                        shutil.copyfileobj(old, new)
                        rewrite(new, record, source.adopting(record))
                    claimed.publish()
        if _is_misdated(os.stat(path), source, job):
            os.utime(path, ns=(source.status.st_atime_ns, source.status.st_mtime_ns))


def _is_misdated(output: os.stat_result, source: Source, job: Job) -> bool:
    step = 0.01 if output.st_mtime % 1 else 2  # seconds, on exFAT and on FAT
    return job.keep_times and abs(output.st_mtime - source.status.st_mtime) > step


def _occupant(path: str) -> os.stat_result | None:
    """What is at `path`: the target of a link, or else the link itself."""
    try:
        return os.stat(path)
    except FileNotFoundError:
        return os.lstat(path) if os.path.islink(path) else None

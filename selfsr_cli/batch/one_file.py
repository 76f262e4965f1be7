"""Do one task: judge it, read, upscale, and write atomically."""

import errno
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

from selfsr_cli.batch.job import STREAM, Job, Outcome, Task, failure
from selfsr_cli.batch.memory import budget
from selfsr_cli.batch.state.atomic import BusyError, Claim, claim
from selfsr_cli.batch.state.record import add_checksum
from selfsr_cli.batch.state.reruns import judging, refresh
from selfsr_cli.batch.state.source import Source, reading
from selfsr_cli.core.workers import Workers
from selfsr_cli.errors import ImageError
from selfsr_cli.images.formats import BOOK, FORMATS, RAW_SUFFIXES, Encoding, format_of_suffix

if TYPE_CHECKING:
    from selfsr_cli.core.degradation.model import Degradation
    from selfsr_cli.images.picture import Picture

Result = TypeVar("Result")

_NEXT_STEPS = {
    errno.ENOSPC: "Free some space",
    errno.EDQUOT: "Free some space",
    errno.EFBIG: "Raise the limit on file sizes, or choose another disk",
    errno.EACCES: "Check the folder's permissions, or choose another with -o",
}


def do_file(task: Task, job: Job, workers: Workers, advance: Callable[[int], None] = lambda pixels: None) -> Outcome:
    """Whatever goes wrong with the file is an outcome, not an exception.

    Call it from outside the pool: this thread only waits, for locks, memory and the disk, while the pool computes.
    """
    try:
        return _do(task, job, workers, advance)
    except BusyError:
        return Outcome(task.source, task.output, "skipped", "another run is writing it")
    except ImageError as error:
        return failure(task.source, task.output, "bad input", str(error))
    except (CancelledError, BrokenPipeError):
        raise
    except OSError as error:
        step = _NEXT_STEPS.get(error.errno or 0, "Check that path and its disk")
        cause = f"cannot write {'stdout' if task.output == STREAM else task.output}: {error.strerror or error}."
        return failure(task.source, task.output, "cannot write", f"{cause}\n{step}, then rerun the same command.")
    except MemoryError:
        return failure(task.source, task.output, "out of memory", "ran out of memory.\nRerun with a lower -j.")
    except Exception as error:  # a fault of ours on one odd file must not end a night's run
        cause = f"unexpected {type(error).__name__}: {error}"
        return failure(task.source, task.output, "internal error", f"{cause}\nPlease report this, with the file.")


def output_pixels(task: Task, job: Job) -> int:
    return sum(_measured(task, job, lambda picture, sizes, encoding: sum(height * width for height, width in sizes)))


def memory_for(task: Task, job: Job) -> int:
    from selfsr_cli.images.limits import memory_needed

    return max(_measured(task, job, memory_needed), default=0)


def _measured(task: Task, job: Job, measure: "Callable[[Picture, list[tuple[int, int]], Encoding], int]") -> list[int]:
    """A figure for each image in the file, from the header alone; none if that cannot be read."""
    try:
        with Source(task, job).open() as file:
            picture = job.operation.picture(file)
            whole = _encoding(task, job, picture)
            return picture.for_each_file(whole, lambda one, encoding: measure(one, job.operation.sizes(one), encoding))
    except Exception:  # the task reports it
        return []


def _do(task: Task, job: Job, workers: Workers, advance: Callable[[int], None]) -> Outcome:
    source = Source(task, job)
    verdict = judging(task, job, source)
    if (first_verdict := verdict()).status != "planned":
        if first_verdict.reason == "up to date" and not job.dry_run:
            refresh(task, job, source)
        return first_verdict
    if os.path.splitext(task.source)[1].lower() in RAW_SUFFIXES:  # many pose as a TIFF of their preview
        raise ImageError("is a camera's raw file. Develop it to TIFF or JPEG first.")
    from selfsr_cli.images.limits import check_limits, memory_needed

    def memory_within_limits(picture: "Picture", encoding: Encoding) -> int:
        sizes = job.operation.sizes(picture)
        check_limits(picture, sizes, encoding, job.max_megapixels, budget.total)
        return memory_needed(picture, sizes, encoding)

    with source.open() as file:
        with reading():
            picture = job.operation.picture(file)
        encoding = _encoding(task, job, picture)
        needed = max(picture.for_each_file(encoding, memory_within_limits))
        if job.dry_run:
            return first_verdict
        with budget.reserve(needed, files=workers.jobs + 1), _destination(task, job) as destination:
            if (locked_verdict := verdict()).status != "planned":  # another run may have just done it
                return locked_verdict
            status = None if source.is_stream else source.status
            with destination.open(status, date=status if job.keep_times else None) as output:
                made = _make(output, source, picture, encoding, job, workers, advance)
            source.check_unchanged()
            if (last_verdict := verdict()).status != "planned":  # a user may have saved a file there since
                return last_verdict
            destination.publish()
    return last_verdict._replace(status="done", **made)


def _make(
    output: BinaryIO,
    source: Source,
    picture: "Picture",
    encoding: Encoding,
    job: Job,
    workers: Workers,
    advance: Callable[[int], None],
) -> dict[str, Any]:
    """Decode, upscale and encode on the pool. Return the outcome's seconds, degradation and notes."""
    from selfsr_cli.images.picture import Book
    from selfsr_cli.pipeline.rendering import Rendering

    pool, frames = _Timed(workers), picture.frames()
    with pool.running(lambda: (source.record(), [] if isinstance(picture, Book) else [next(frames)])) as decoded:
        render = job.operation.renderer()  # the first time, this loads the compiled code while the pool decodes
    with reading():
        record, first = decoded()
    assumed: list[Degradation | None] = []
    lost: list[str] = []

    def write_one(file: BinaryIO, one: "Picture", how: Encoding) -> None:
        if one is picture:  # its first frame is popped, so that it is freed once used
            every, text = chain((first.pop() for _ in range(1)), frames), record.text
        else:
            every, text = chain(one.frames()), ""
        settings = job.chosen.settings
        assumed.append(
            render(Rendering(file, one, every, job.operation.sizes(one), how, text, settings, workers, advance, lost))
        )

    def write() -> None:
        if isinstance(picture, Book):
            picture.rewrite(output, encoding, record.text, write_one)
        else:
            write_one(output, picture, encoding)
        add_checksum(output, record)

    with pool.running(write) as written:
        written()
    return {
        "seconds": round(pool.seconds, 4),
        "degradation": assumed[0] and assumed[0].as_settings(),
        "notes": tuple(f"not kept: {what}" for what in dict.fromkeys(lost)),
    }


def _encoding(task: Task, job: Job, picture: "Picture") -> Encoding:
    stated = format_of_suffix(os.path.splitext(task.output)[1])
    if stated is None:
        stated = FORMATS[job.format] if job.format and picture.natural_format != BOOK else picture.natural_format
    alpha_is_data = job.chosen.settings.alpha == "separate"
    paper = job.operation.sizing.paper
    dpi, inches = (paper.dpi, paper.inches) if paper else (job.dpi, None)
    return Encoding(stated.name, job.quality, job.strip, dpi, inches, job.format, alpha_is_data)


class _Timed:
    """Runs a file's steps on the pool, and adds up their time, which leaves out waiting for a free thread."""

    def __init__(self, workers: Workers) -> None:
        self._workers, self.seconds = workers, 0.0

    @contextmanager
    def running(self, step: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
        """Start `step`, and give the call that waits for its result. It never outlives the block."""

        def timed() -> Result:
            self._workers.check_stopping()
            start = time.perf_counter()
            result = step()
            self.seconds += time.perf_counter() - start
            return result

        future = self._workers.submit(timed)
        try:
            yield future.result
            wait([future])  # here too, so that an interrupt of the wait stops the step
        except KeyboardInterrupt:
            self._workers.stopping.set()
            raise
        finally:
            wait([future])


class _Stdout:
    """Stands in for a claim. Encoders seek, and half an image is worse than none, so the output is spooled."""

    def __init__(self, spool: BinaryIO) -> None:
        self._spool = spool

    def open(self, source: object, date: object) -> AbstractContextManager[BinaryIO]:
        return nullcontext(self._spool)

    def publish(self) -> None:
        self._spool.seek(0)
        shutil.copyfileobj(self._spool, sys.stdout.buffer)
        sys.stdout.buffer.flush()


@contextmanager
def _destination(task: Task, job: Job) -> Iterator[Claim | _Stdout]:
    if task.output == STREAM:
        import tempfile

        with tempfile.TemporaryFile() as spool:
            yield _Stdout(spool)
    else:
        with claim(job.path(task.output), None if task.source == STREAM else task.place.absolute) as claimed:
            yield claimed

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
from typing import TYPE_CHECKING, BinaryIO, TypeVar

from selfsr_cli.batch.atomic import BusyError, Claim, claim
from selfsr_cli.batch.job import STREAM, Job, Outcome, Task, failure
from selfsr_cli.batch.memory import budget
from selfsr_cli.batch.record import seal
from selfsr_cli.batch.reruns import judging
from selfsr_cli.batch.source import Source, reading
from selfsr_cli.core.workers import Workers
from selfsr_cli.errors import ImageError
from selfsr_cli.images.formats import Encoding, format_of_suffix

if TYPE_CHECKING:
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
    """From the header alone; 0 if it cannot be told."""
    try:
        with Source(task, job).open() as file:
            sizes = job.sizes(job.picture(file))
    except Exception:  # the task reports it
        return 0
    return sum(height * width for height, width in sizes)


def _do(task: Task, job: Job, workers: Workers, advance: Callable[[int], None]) -> Outcome:
    source = Source(task, job)
    verdict = judging(task, job, source)
    if (first_verdict := verdict()).status != "planned":
        return first_verdict
    from selfsr_cli.images.limits import check_limits, memory_needed

    with source.open() as file:
        with reading():
            picture = job.picture(file)
        sizes, encoding = job.sizes(picture), _encoding(task, job, picture)
        check_limits(picture, sizes, encoding, job.max_megapixels, budget.total)
        if job.dry_run:
            return first_verdict
        needed = memory_needed(picture, sizes, encoding)
        with budget.reserve(needed, files=workers.jobs + 1), _destination(task, job) as destination:
            if (locked_verdict := verdict()).status != "planned":  # another run may have just done it
                return locked_verdict
            with destination.open() as output:
                seconds, degradation = _make(output, source, picture, sizes, encoding, job, workers, advance)
            source.check_unchanged()
            if (last_verdict := verdict()).status != "planned":  # a user may have saved a file there since
                return last_verdict
            destination.publish()
    return last_verdict._replace(status="done", seconds=round(seconds, 4), degradation=degradation)


def _make(
    output: BinaryIO,
    source: Source,
    picture: "Picture",
    sizes: list[tuple[int, int]],
    encoding: Encoding,
    job: Job,
    workers: Workers,
    advance: Callable[[int], None],
) -> tuple[float, dict[str, object] | None]:
    """Decode, upscale and encode on the pool. Return the seconds that took, and the degradation assumed."""
    from selfsr_cli.batch.rendering import Rendering

    pool, frames = _Timed(workers), picture.frames()
    with pool.running(lambda: (source.record(), [next(frames)])) as decoded:
        render = job.renderer()  # the first time, this loads the kernels while the pool decodes
    with reading():
        record, first = decoded()

    def write() -> dict[str, object] | None:
        every = chain((first.pop() for _ in range(1)), frames)  # popped, so that it is freed once used
        settings = job.chosen.settings
        assumed = render(Rendering(output, picture, every, sizes, encoding, record.text, settings, workers, advance))
        seal(output, record)
        return assumed.as_settings() if assumed else None

    with pool.running(write) as written:
        degradation = written()
    return pool.seconds, degradation


def _encoding(task: Task, job: Job, picture: "Picture") -> Encoding:
    stated = format_of_suffix(os.path.splitext(task.output)[1])
    name = stated.name if stated else job.format or picture.natural_format.name
    return Encoding(name, job.quality, job.strip, job.dpi)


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

    def open(self) -> AbstractContextManager[BinaryIO]:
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
        with claim(job.path(task.output)) as claimed:
            yield claimed

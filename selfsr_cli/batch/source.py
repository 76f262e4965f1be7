"""An input as the rerun rules see it: its place, size and date at once, its bytes only on demand."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from selfsr_cli.batch.job import STREAM, Job, Task
from selfsr_cli.batch.record import Record, hash_file, hash_text, stamp_of
from selfsr_cli.errors import ImageError
from selfsr_cli.images.formats import BOOK
from selfsr_cli.lazy import lazy


class Source:
    def __init__(self, task: Task, job: Job) -> None:
        self._task, self._job, self._path = task, job, job.path(task.source)
        self.is_stream = task.source == STREAM
        with reading():
            self.status = os.fstat(0) if self.is_stream else os.stat(self._path)
        if not self.is_stream and not stat.S_ISREG(self.status.st_mode):
            raise ImageError("is not an ordinary file.\nPipe it to stdin and give - as the input.")

    def open(self) -> BinaryIO:
        with reading():
            return io.BytesIO(self._piped) if self.is_stream else open(self._path, "rb")

    @lazy
    def content(self) -> str:
        with reading(), self.open() as file:
            return hash_file(file)

    @property
    def settings(self) -> str:
        is_book = self._task.output.lower().endswith(BOOK.suffix)  # whose name does not tell the format of its pages
        return hash_text(self._job.asked + (f" pages={self._job.format}" if is_book else ""))

    @property
    def stamp(self) -> str:
        return stamp_of(self.status)

    @lazy
    def places(self) -> tuple[str, str]:
        if self.is_stream:  # it has no place: only its bytes tell one stream from another
            return self.content, self.content
        name, place = os.path.basename(self._task.source), self._task.place
        return hash_text(f"{place.absolute}/{name}"), hash_text(f"{place.from_output}/{name}")

    def record(self) -> Record:
        return Record(self.settings, self.content, self.stamp, *self.places)

    def check_unchanged(self) -> None:
        """A half-copied file can decode without error, so what was made from a changing file is thrown away."""
        if not self.is_stream and Source(self._task, self._job).stamp != self.stamp:
            raise ImageError("changed while it was being read.\nRerun the same command once it is complete.")

    @lazy
    def _piped(self) -> bytes:
        return sys.stdin.buffer.read()


@contextmanager
def reading() -> Iterator[None]:
    """Within this, a fault of the system is the input's and not the output's."""
    try:
        yield
    except OSError as error:
        raise unreadable(error) from error


def unreadable(error: OSError) -> ImageError:
    step = "Check its name" if isinstance(error, FileNotFoundError) else "Check its permissions and its disk"
    return ImageError(f"cannot be read: {error.strerror or error}.\n{step}, then rerun the same command.")

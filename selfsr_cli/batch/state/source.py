"""An input as the rerun rules see it: its place, size and date at once, its bytes only on demand."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import BinaryIO

from selfsr_cli.batch.job import STREAM, Job, Task
from selfsr_cli.batch.state.record import Record, hash_file, hash_text, lineage_text, places_of, record_at, stamp_of
from selfsr_cli.batch.state.stamps import remember, remembered
from selfsr_cli.errors import ImageError
from selfsr_cli.images.formats import BOOK
from selfsr_cli.lazy import lazy

_hash_once = lru_cache(8)(hash_text)


class Contents:
    """The bytes of a file, or of stdin."""

    def __init__(self, path: str) -> None:
        self.path, self.is_stream = path, path == STREAM
        with reading():
            self.status = os.fstat(0) if self.is_stream else os.stat(path)
        if not self.is_stream and not stat.S_ISREG(self.status.st_mode):
            raise ImageError("is not an ordinary file.\nPipe it to stdin and give - as the input.")
        self.stamp = stamp_of(self.status)

    def open(self) -> BinaryIO:
        with reading():
            return io.BytesIO(self._piped) if self.is_stream else open(self.path, "rb")

    @lazy
    def hash(self) -> str:
        with reading(), self.open() as file:
            return hash_file(file)

    def look_like(self, record: Record) -> bool:
        """Whether they are known to be the record's source, without reading them."""
        return not self.is_stream and (
            record.stamp == self.stamp or record.content == remembered(self._key, self.stamp)
        )

    def remember(self) -> None:
        """So that the next run knows them by their stamp."""
        if not self.is_stream and "hash" in vars(self):
            self.check_unchanged()
            remember(self._key, self.stamp, self.hash)

    def check_unchanged(self) -> None:
        """A half-copied file can decode without error, so what was made from a changing file is thrown away."""
        if not self.is_stream and _written(Contents(self.path).status) != _written(self.status):
            raise ImageError("changed while it was being read.\nRerun the same command once it is complete.")

    @property
    def _key(self) -> str:
        return hash_text(os.path.abspath(self.path))

    @lazy
    def _piped(self) -> bytes:
        return sys.stdin.buffer.read()


class Source(Contents):
    """With its place in a task."""

    def __init__(self, task: Task, job: Job) -> None:
        super().__init__(task.source if task.source == STREAM else job.path(task.source))
        self._task, self._job, self.name = task, job, os.path.basename(task.source)

    @property
    def settings(self) -> str:
        is_book = self._task.output.lower().endswith(BOOK.suffixes)  # whose name does not tell its pages' format
        return _hash_once(f"{self._job.asked} pages={self._job.format}" if is_book else self._job.asked)

    def is_at(self, record: Record) -> bool:
        """A stream has no place: only its bytes tell one from another."""
        return record.absolute_place == self.hash if self.is_stream else record.is_from(self._task.place, self.name)

    def placed(self, record: Record) -> Record:
        """The record, with where this source is now."""
        absolute, relative, birth = [self.hash] * 3 if self.is_stream else places_of(self._task.place, self.name)
        return record._replace(stamp=self.stamp, absolute_place=absolute, relative_place=relative, birthplace=birth)

    def adopting(self, record: Record) -> Record:
        """A record of the same bytes, from another path. Version 1 has no room for a copy."""
        place = self._task.place
        is_same_file = record.stamp == self.stamp or record.was_made_from(place, self.name)
        return self.placed(record) if is_same_file or record.version == "selfsr1" else record.also_at(place, self.name)

    def record(self) -> Record:
        own = None if self.is_stream else record_at(self.path)
        lineage = lineage_text(self._task.lineage | (int(own.lineage, 16) if own else 0))
        return self.placed(Record(self.settings, self.hash, "", "", "", lineage=lineage))


def _written(status: os.stat_result) -> tuple[int, int]:
    """Not the time of change, which a backup's hard link or a chmod also moves."""
    return status.st_size, status.st_mtime_ns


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

"""Writing a file so that it appears whole or not at all, and so that two runs never write it at once."""

import errno
import hashlib
import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from threading import Lock
from typing import BinaryIO

from selfsr_cli.batch.state.permissions import create, make_folder

_NO_LOCKS = (errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL)
_ABANDONED_SECONDS = 24 * 3600  # without locks, only its age tells a stray from another run's work
_STRAY = re.compile(r"(\.selfsr-[0-9a-f]{24})\.(?:lock|part)")
_PATIENCE = 0.1  # seconds: outlasts another run's look at a lock for strays, but not its work on the file


class BusyError(Exception):
    """Another run is writing this file now."""


class _Held:
    """The claims of this process, so that an interrupt can clear them without waiting for their threads."""

    def __init__(self) -> None:
        self.guard = Lock()
        self.stems: set[str] = set()
        self.abandoned = False

    @contextmanager
    def adding(self) -> Iterator[None]:
        with self.guard:
            if self.abandoned:
                raise CancelledError
            yield


_held = _Held()


class Claim:
    """The sole right to write one path. The partial file lies hidden beside it, so the rename is atomic."""

    def __init__(self, path: str, stem: str) -> None:
        self._path, self.partial = path, f"{stem}.part"

    @contextmanager
    def open(self, source: os.stat_result | None = None, date: os.stat_result | None = None) -> Iterator[BinaryIO]:
        """A new, seekable file, which is on the disk when the block ends. It is as private as `source`."""
        with suppress(FileNotFoundError):
            os.unlink(self.partial)
        with _held.adding():
            file = create(self.partial, source, replacing=self._path)
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # else a power cut could leave half a file whose record says that it is done
        if date:
            os.utime(self.partial, ns=(date.st_atime_ns, date.st_mtime_ns))

    def publish(self) -> None:
        with _held.adding():  # once abandoned, a partial file of this name is another run's
            os.replace(self.partial, self._path)


@contextmanager
def claim(path: str, source_folder: str | None = None) -> Iterator[Claim]:
    """Lock `path`, making its folder if need be, or raise BusyError. Whatever is not published is removed."""
    folder, name = os.path.split(path)
    make_folder(folder, like=source_folder)
    # A hash, because the name may already be as long as the file system allows.
    stem = os.path.join(folder, f".selfsr-{hashlib.sha256(os.fsencode(name)).hexdigest()[:24]}")
    with _locked(stem, _PATIENCE) as own:
        yield Claim(path, own)


def clear_strays(folder: str, enters: Callable[[str], bool] = lambda subfolder: False) -> None:
    """Remove what killed runs left in `folder`, and below it wherever `enters` says so."""
    with suppress(OSError), os.scandir(folder or ".") as entries:
        for entry in entries:
            if stray := _STRAY.fullmatch(entry.name):
                stem = os.path.join(folder, stray[1])
                with suppress(BusyError, OSError), _locked(stem, 0) as own:
                    if own != stem and time.time() - entry.stat().st_mtime > _ABANDONED_SECONDS:
                        _clear(stem)
            elif not entry.name.startswith(".") and entry.is_dir(follow_symlinks=False) and enters(entry.path):
                clear_strays(entry.path, enters)


def abandon_claims() -> None:
    """Remove every unfinished file of this process, and refuse new ones. Only for a process that is about to end."""
    with _held.guard:
        _held.abandoned = True
        while _held.stems:
            _clear(_held.stems.pop())


@contextmanager
def _locked(stem: str, patience: float) -> Iterator[str]:
    """Give the stem that is ours. On a share without locks that is a new one, so two runs at worst both do a file."""
    from filelock import FileLock, Timeout

    lock, deadline = FileLock(f"{stem}.lock", fallback_to_soft=False), time.monotonic() + patience
    while True:
        with _held.adding(), suppress(Timeout):
            try:
                lock.acquire(blocking=False)
            except OSError as error:
                if error.errno not in _NO_LOCKS:
                    raise
                with suppress(OSError):
                    os.unlink(f"{stem}.lock")
                stem = os.path.join(os.path.dirname(stem), f".selfsr-{os.urandom(12).hex()}")
            _held.stems.add(stem)
            break
        if time.monotonic() >= deadline:
            raise BusyError
        time.sleep(patience / 5)
    try:
        yield stem
    finally:
        # Unlinking comes before releasing, or it could remove a lock that the next holder has just taken.
        with _held.guard:
            if stem in _held.stems:
                _held.stems.remove(stem)
                _clear(stem)
        lock.release()


def _clear(stem: str) -> None:
    for path in (f"{stem}.part", f"{stem}.lock"):
        with suppress(OSError):
            os.unlink(path)

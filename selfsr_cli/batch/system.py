"""Everything that depends on the operating system: cores, memory, library threads, signals and folders."""

import math
import os
import signal
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from selfsr_cli.errors import SelfsrError

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "VIPS_CONCURRENCY",
)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_AT_FDCWD, _STATX_BTIME = -100, 0x800  # from fcntl.h and stat.h
_LIBRARY_SPACE, _SPACE_FOR_A_CORE = 900 << 20, 48 << 20  # addresses for code, and for threads' stacks and buffers


def hold_library_threads() -> None:
    """Keep BLAS, OpenCV and libvips from starting pools beside ours. It must come before they are imported."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))


def keep_freed_memory() -> None:
    """Have glibc reuse a tile's arrays for the next tile. Mapping them afresh each time takes a fifth of a run."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # another C library
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_M_MMAP_THRESHOLD, 32 << 20)
            mallopt(_M_TRIM_THRESHOLD, 64 << 20)
            if _address_limit() < math.inf:  # each thread's own arena would reserve 64 MB of it
                mallopt(_M_ARENA_MAX, 1)


@cache
def check_address_space() -> None:
    """Libraries that find none while they load crash or hang."""
    if (limit := _address_limit()) < (needed := _space_before_images()):
        raise SelfsrError(
            f"ulimit -v allows {int(limit) >> 20:,} MB, and selfsr needs {needed >> 20:,} MB of addresses to start.\n"
            "Raise it, or limit the memory with a cgroup instead."
        )


def cache_folder() -> str:
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "selfsr")


def birth_of(folder: str) -> str | None:
    """Its inode and time of creation, which outlast a rename and are never handed out again; None where unknown."""
    with suppress(OSError, AttributeError):
        status = os.stat(folder)
        if sys.platform != "linux":
            return f"{status.st_ino}@{status.st_birthtime}"
        import ctypes

        result = ctypes.create_string_buffer(256)
        ctypes.CDLL(None).statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, result)
        known, seconds, nanoseconds = struct.unpack_from("I76xqI", result)
        if known & _STATX_BTIME and nanoseconds:  # a coarser clock could give two folders the same time
            return f"{status.st_ino}@{seconds}.{nanoseconds}"
    return None


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that this process may run on, held to its container's share of CPU time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _control_groups("cpu", root):
        with suppress(OSError, ValueError):  # no limit is a missing file, or the word "max"
            quota, period = map(int, _words(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"))
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def memory_at_hand(root: Path = Path("/")) -> float:
    """The bytes that this process can still take without swapping or being killed; infinite where unknown."""
    room = math.inf
    with suppress(OSError, ValueError, AttributeError):
        room = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(ValueError):
        room = 1024 * _after("MemAvailable:", _words(root / "proc", "meminfo"))
    for group in _control_groups("memory", root):
        with suppress(ValueError):
            (limit,) = map(int, _words(group, "memory.max", "memory.limit_in_bytes"))
            statistics = _words(group, "memory.stat")  # what it counts as cache is given back on demand
            room = min(room, limit - _after("anon" if "anon" in statistics else "total_rss", statistics))
    with suppress(ValueError):
        taken = max(1024 * _after("VmSize:", _words(root / "proc/self", "status")), _LIBRARY_SPACE)
        room = min(room, _address_limit(root) - taken)
    return room


def _address_limit(root: Path = Path("/")) -> float:
    """ulimit -v"""
    with suppress(ValueError):
        return _after("space", _words(root / "proc/self", "limits"))
    return math.inf


def _space_before_images() -> int:
    return _LIBRARY_SPACE + _SPACE_FOR_A_CORE * usable_cores()


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Make SIGTERM and SIGHUP unwind the main thread as Ctrl-C does. An ignored signal stays ignored (nohup)."""

    def leave(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    known = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    caught = [number for number in known if signal.getsignal(number) == signal.SIG_DFL]
    for number in caught:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def _control_groups(controller: str, root: Path) -> Iterator[Path]:
    """The folders of this process's cgroup and of those above it, in both versions: any may hold a limit."""
    with suppress(OSError):
        for line in os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(name.lstrip("/"))
                yield from (root / "sys/fs/cgroup" / controllers / folder for folder in (group, *group.parents))


def _words(folder: Path, *names: str) -> list[str]:
    """The words in those of the files that exist."""
    words = []
    for name in names:
        with suppress(OSError):
            words += os.fsdecode((folder / name).read_bytes()).split()
    return words


def _after(label: str, words: list[str]) -> int:
    return int(words[words.index(label) + 1])

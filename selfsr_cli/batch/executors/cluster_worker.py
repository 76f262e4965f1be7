"""What runs in a Dask worker."""

import math
import pickle
import time
from importlib.metadata import version
from threading import Lock

from distributed import get_worker

from selfsr_cli.batch.job import Job, Outcome, Task
from selfsr_cli.batch.memory import budget
from selfsr_cli.batch.one_file import do_file
from selfsr_cli.batch.system import hold_library_threads, keep_freed_memory
from selfsr_cli.core.workers import Workers
from selfsr_cli.errors import SelfsrError

VERSION = version("selfsr")
PROGRESS_TOPIC = "selfsr-progress"
_PROGRESS_SECONDS = 0.5
_LIBRARY_BYTES = 250 << 20

_pools: dict[int, Workers] = {}


def other_version(worker: str, theirs: str, ours: str) -> SelfsrError:
    return SelfsrError(
        f"The worker at {worker} has {theirs}, not selfsr {ours}.\nInstall that version on every worker."
    )


def _room(limit: int | None, pause_fraction: float) -> float:
    """Dask pauses a worker at a share of its limit, and the libraries take part of that."""
    return max(limit * (pause_fraction or 1) - _LIBRARY_BYTES, 0) if limit else math.inf


def do_group(client_version: str, key: str, pickled: bytes) -> bytes:
    """Pickles go in and out, so that the scheduler need not open them and the version is checked before we do."""
    worker = get_worker()
    if client_version != VERSION:  # a worker that joined after the client's own check
        raise other_version(worker.address, f"selfsr {VERSION}", client_version)
    hold_library_threads()
    keep_freed_memory()
    budget.ceiling = _room(worker.memory_manager.memory_limit, worker.memory_manager.memory_pause_fraction)
    # All of a worker's threads share one pool of that size, so it is neither oversubscribed nor idle on one large file.
    workers = _pools.setdefault(worker.state.nthreads, Workers(worker.state.nthreads))

    def do(number: int, task: Task, job: Job) -> Outcome:
        counting, unsent, last = Lock(), 0, time.monotonic()

        def advance(pixels: int) -> None:
            nonlocal unsent, last
            with counting:
                unsent += pixels
                if time.monotonic() - last > _PROGRESS_SECONDS:
                    worker.log_event(PROGRESS_TOPIC, [key, number, int(unsent)])
                    unsent, last = 0, time.monotonic()

        outcome = do_file(task, job, workers, advance)
        return outcome._replace(error=f"{outcome.error} (Worker {worker.address})") if outcome.error else outcome

    job, tasks = pickle.loads(pickled)
    return pickle.dumps([do(number, task, job) for number, task in enumerate(tasks)])

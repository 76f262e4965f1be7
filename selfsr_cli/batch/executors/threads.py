"""The executor that does files on the threads of this process."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from selfsr_cli.batch.job import Job, Outcome, Task
from selfsr_cli.batch.one_file import do_file
from selfsr_cli.batch.run import Advance, in_flight, source_bytes
from selfsr_cli.batch.state.atomic import abandon_claims
from selfsr_cli.batch.system import keep_freed_memory
from selfsr_cli.core.workers import Workers

_MOST_AHEAD = 8  # small files, which the second core decodes while the first loads the compiled code
_SMALL_BYTES = 4 << 20


class Threads:
    """Computes on `jobs` threads. More files than that wait for their turn or the disk, so those threads never do."""

    def __init__(self, job: Job, jobs: int) -> None:
        keep_freed_memory()
        self._job, self._workers = job, Workers(jobs)
        self._io_threads = ThreadPoolExecutor(2 * jobs + _MOST_AHEAD, thread_name_prefix="selfsr-file")

    def run(self, tasks: Iterator[Task], advance: Advance) -> Iterator[Outcome]:
        most = 1

        def submit(task: Task) -> Future[Outcome]:
            nonlocal most
            if not self._job.dry_run:  # which people read, so it stays in order
                jobs = self._workers.jobs
                most = 2 * jobs + (_MOST_AHEAD if jobs > 1 and source_bytes(task) <= _SMALL_BYTES else 0)
            return self._io_threads.submit(do_file, task, self._job, self._workers, partial(advance, task.source))

        for _, future in in_flight(tasks, submit, lambda: most):
            yield future.result()

    def abandon(self) -> None:
        self._workers.stopping.set()
        abandon_claims()

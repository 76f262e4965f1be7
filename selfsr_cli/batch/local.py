"""The executor for this machine."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from selfsr_cli.batch.atomic import abandon_claims
from selfsr_cli.batch.job import Job, Outcome, Task
from selfsr_cli.batch.one_file import do_file
from selfsr_cli.batch.run import Advance, in_flight
from selfsr_cli.core.workers import Workers


class Local:
    """Computes on `jobs` threads. As many files again wait their turn or the disk, so that those threads never do."""

    def __init__(self, job: Job, jobs: int) -> None:
        self._job, self._workers = job, Workers(jobs)
        self._clerks = ThreadPoolExecutor(2 * jobs, thread_name_prefix="selfsr-file")

    def run(self, tasks: Iterator[Task], advance: Advance) -> Iterator[Outcome]:
        def submit(task: Task) -> Future[Outcome]:
            return self._clerks.submit(do_file, task, self._job, self._workers, partial(advance, task.source))

        most = 1 if self._job.dry_run else 2 * self._workers.jobs  # a dry run is read by people, so keep it in order
        for _, future in in_flight(tasks, submit, lambda: most):
            yield future.result()

    def abandon(self) -> None:
        self._workers.stopping.set()
        abandon_claims()

"""The executor for this machine: threads, and for a crowd of tiny files a process on each core.

A tiny image spends most of its time in the interpreter, where threads take turns.
"""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue

from selfsr_cli.batch.executors.process import Done, Process, do_tiny
from selfsr_cli.batch.executors.threads import Threads
from selfsr_cli.batch.job import STREAM, Job, Outcome, Task
from selfsr_cli.batch.memory import budget
from selfsr_cli.batch.run import Advance, grouped, in_flight, source_bytes

_TINY_BYTES = 48_000
_FILES_PER_PROCESS = 48  # with fewer, a process does not earn its start-up
_PROCESS_BYTES = 500 << 20
_MOST_SET_ASIDE = 4096


class Local:
    def __init__(self, job: Job, jobs: int) -> None:
        self._job, self._jobs = job, jobs
        self._threads, self._one_thread = Threads(job, jobs), Threads(job, 1)
        self._processes: list[Process] = []

    def run(self, tasks: Iterator[Task], advance: Advance) -> Iterator[Outcome]:
        """Threads and processes take turns, so that together they stay within `jobs` cores."""
        while True:
            tiny: list[Task] = []
            yield from self._threads.run(self._set_aside(tasks, tiny), advance)
            is_last = len(tiny) < _MOST_SET_ASIDE
            count = min(self._jobs, len(tiny) // _FILES_PER_PROCESS)
            if count > 1:
                tiny = yield from self._in_processes(tiny, int(min(count, budget.total / _PROCESS_BYTES)))
            yield from self._threads.run(iter(tiny), advance)
            if is_last:
                break
        self._stop_processes()

    def abandon(self) -> None:
        self._threads.abandon()
        self._one_thread.abandon()
        self._stop_processes()

    def _stop_processes(self) -> None:
        for process in self._processes:
            process.stop()
        for process in self._processes:
            process.wait()

    def _set_aside(self, tasks: Iterator[Task], tiny: list[Task]) -> Iterator[Task]:
        for task in tasks:
            if self._jobs == 1 or self._job.dry_run or task.source == STREAM or source_bytes(task) > _TINY_BYTES:
                yield task
            else:
                tiny.append(task)
                if len(tiny) == _MOST_SET_ASIDE:
                    return

    def _in_processes(self, tasks: list[Task], count: int) -> Generator[Outcome, None, list[Task]]:
        """Yield outcomes, and return the tasks that were handed back. This process is one of the `count`."""
        with suppress(OSError):  # fewer will do
            while len(self._processes) < count - 1:
                self._processes.append(Process(self._job))
        idle: SimpleQueue[Process | None] = SimpleQueue()
        for process in (None, *self._processes):
            idle.put(process)

        def do(group: list[Task]) -> Done:
            process = idle.get()
            try:
                return process.do(group) if process else do_tiny(group, self._job, self._one_thread)
            finally:
                idle.put(process)

        handed_back: list[Task] = []
        io_threads = ThreadPoolExecutor(idle.qsize(), thread_name_prefix="selfsr-process")
        for _, future in in_flight(
            grouped(iter(tasks)), lambda group: io_threads.submit(do, group), lambda: 2 * self._jobs
        ):
            outcomes, others = future.result()
            handed_back += others
            yield from outcomes
        return handed_back

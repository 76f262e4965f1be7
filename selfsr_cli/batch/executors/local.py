"""The executor for this machine: threads, and for a crowd of files a process on each core.

Threads take turns in the interpreter. A tiny image spends most of its time there, and a photo enough of it to hold up
many cores.
"""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

from selfsr_cli.batch.executors.process import Done, Process, do_within
from selfsr_cli.batch.executors.threads import Threads
from selfsr_cli.batch.job import STREAM, Job, Outcome, Task
from selfsr_cli.batch.memory import budget
from selfsr_cli.batch.run import Advance, grouped, in_flight, source_bytes


class _Crowd(NamedTuple):
    """Files that processes do better than threads."""

    source_bytes: int  # at most, for each
    memory: int  # likewise
    files_per_process: int  # with fewer, a process does not earn its start-up, or idles while the last files end
    fewest_processes: int


_TINY = _Crowd(48_000, 16 << 20, 48, 2)
_PHOTOS = _Crowd(16_000_000, 512 << 20, 4, 8)
_PROCESS_BYTES = 500 << 20  # beside its file
_MOST_SET_ASIDE = 4096


class Local:
    def __init__(self, job: Job, jobs: int) -> None:
        self._job, self._jobs = job, jobs
        self._threads, self._one_thread = Threads(job, jobs), Threads(job, 1)
        self._processes: list[Process] = []
        # Photos need a process on every core, or threads would do better.
        crowds = [_PHOTOS._replace(fewest_processes=max(jobs, _PHOTOS.fewest_processes)), _TINY]
        self._crowds = [crowd for crowd in crowds if crowd.fewest_processes <= jobs and not job.dry_run]

    def run(self, tasks: Iterator[Task], advance: Advance) -> Iterator[Outcome]:
        """Threads and processes take turns, so that together they stay within `jobs` cores."""
        while True:
            aside: list[Task] = []
            yield from self._threads.run(self._set_aside(tasks, aside), advance)
            is_last = len(aside) < _MOST_SET_ASIDE
            for crowd in self._crowds:
                aside = yield from self._if_crowded(aside, crowd)
            yield from self._threads.run(iter(aside), advance)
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

    def _set_aside(self, tasks: Iterator[Task], aside: list[Task]) -> Iterator[Task]:
        for task in tasks:
            if not self._crowds or task.source == STREAM or source_bytes(task) > self._crowds[0].source_bytes:
                yield task
            else:
                aside.append(task)
                if len(aside) == _MOST_SET_ASIDE:
                    return

    def _if_crowded(self, tasks: list[Task], crowd: _Crowd) -> Generator[Outcome, None, list[Task]]:
        """Do those of the `crowd` if they are enough and memory allows, and return the tasks that are left."""
        members: list[Task] = []
        others: list[Task] = []
        for task in tasks:
            (members if source_bytes(task) <= crowd.source_bytes else others).append(task)
        room = budget.total / (_PROCESS_BYTES + crowd.memory)
        count = int(min(self._jobs, len(members) // crowd.files_per_process, room))
        if count < crowd.fewest_processes:
            return tasks
        return others + (yield from self._in_processes(members, count, crowd.memory))

    def _in_processes(self, tasks: list[Task], count: int, memory: int) -> Generator[Outcome, None, list[Task]]:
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
                return process.do(memory, group) if process else do_within(memory, group, self._job, self._one_thread)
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

"""A process that does whole files on one core, and its parent's handle on it."""

import multiprocessing
import os
import signal
from concurrent.futures import CancelledError, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread

from selfsr_cli.batch.executors.threads import Threads
from selfsr_cli.batch.job import Job, Outcome, Task, failure
from selfsr_cli.batch.one_file import memory_for
from selfsr_cli.batch.state.atomic import clear_strays

_SPAWN = multiprocessing.get_context("spawn")  # libvips does not survive a fork

Done = tuple[list[Outcome], list[Task]]  # and the tasks that are handed back

_own: tuple[Job, Threads]  # of a child


def do_within(memory: int, group: list[Task], job: Job, threads: Threads) -> Done:
    """Hand back the files that need more `memory`: a flat image can be small on disk and large once it is decoded."""
    large = [task for task in group if memory_for(task, job) > memory]
    return list(threads.run((task for task in group if task not in large), lambda source, pixels: None)), large


class Process:
    """A pool of one, because a death breaks a whole pool and would not tell whose file caused it."""

    def __init__(self, job: Job) -> None:
        self._job, (self._line, self._lifeline) = job, _SPAWN.Pipe(duplex=False)
        self._pool = self._new_pool()

    def do(self, memory: int, group: list[Task]) -> Done:
        """If the process dies, each file gets a trial of its own in a new one: in the parent it could end the run."""
        if done := self._attempt(memory, group):
            return done
        outcomes, handed_back = [], []
        for task in group:
            message = "crashed the process that tried it.\nPlease report this, with the file."
            crashed = failure(task.source, task.output, "killed workers", message)
            own, large = self._attempt(memory, [task]) or ([crashed], [])
            outcomes += own
            handed_back += large
        return outcomes, handed_back

    def stop(self) -> None:
        self._lifeline.close()

    def wait(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, _SPAWN, _start, (self._job, self._line))

    def _attempt(self, memory: int, group: list[Task]) -> Done | None:
        if hasattr(signal, "pthread_sigmask"):  # the child inherits this, and so leaves signals to its parent
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
        with suppress(BrokenProcessPool):
            return self._pool.submit(_do, memory, group).result()
        if self._lifeline.closed:
            raise CancelledError
        for folder in {os.path.dirname(task.output) for task in group}:
            clear_strays(folder)
        self._pool = self._new_pool()
        return None


def _start(job: Job, line: Connection) -> None:
    """The child ends the moment that its parent hangs up or is killed."""
    global _own
    _own = job, Threads(job, 1)

    def leave() -> None:
        line.poll(None)
        _own[1].abandon()
        os._exit(0)

    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    Thread(target=leave, daemon=True).start()


def _do(memory: int, group: list[Task]) -> Done:
    return do_within(memory, group, *_own)

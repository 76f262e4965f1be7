"""A process that does tiny files on one core, and its parent's handle on it. They speak pickles over its pipes."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from selfsr_cli.batch.executors.threads import Threads
from selfsr_cli.batch.job import Job, Outcome, Task
from selfsr_cli.batch.one_file import output_pixels
from selfsr_cli.batch.system import exit_on_signals

_MOST_OUTPUT_PIXELS = 2_000_000  # a flat image can be small on disk and large in memory

Done = tuple[list[Outcome], list[Task]]  # and the tasks that are handed back


def do_tiny(group: list[Task], job: Job, threads: Threads) -> Done:
    large = [task for task in group if output_pixels(task, job) > _MOST_OUTPUT_PIXELS]
    return list(threads.run((task for task in group if task not in large), lambda source, pixels: None)), large


class Process:
    def __init__(self, job: Job) -> None:
        self._job = job
        # -P keeps modules in the folder of images from being imported.
        argv = [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout

    def do(self, group: list[Task]) -> Done:
        """A process that has died hands everything back."""
        try:
            pickle.dump((self._job, group), self._requests)
            self._requests.flush()
            done: Done = pickle.load(self._answers)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            return [], group
        return done

    def stop(self) -> None:
        with suppress(OSError):
            self._requests.close()

    def wait(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)


def _serve() -> None:
    """The main thread only listens, so the process ends the moment that its parent hangs up or is killed."""
    groups: SimpleQueue[list[Task]] = SimpleQueue()
    job, group = pickle.load(sys.stdin.buffer)
    threads = Threads(job, 1)

    def work() -> None:
        try:
            while True:
                pickle.dump(do_tiny(groups.get(), job, threads), sys.stdout.buffer)
                sys.stdout.buffer.flush()
        finally:
            leave()

    def leave() -> None:
        threads.abandon()
        os._exit(0)

    Thread(target=work).start()
    with exit_on_signals():
        try:
            while True:
                groups.put(group)
                _, group = pickle.load(sys.stdin.buffer)
        finally:
            leave()


if __name__ == "__main__":
    _serve()

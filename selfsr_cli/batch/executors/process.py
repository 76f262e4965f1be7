"""A process that does tiny files on one core, and its parent's handle on it. They speak pickles over its pipes."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from selfsr_cli.batch.atomic import clear_strays
from selfsr_cli.batch.executors.threads import Threads
from selfsr_cli.batch.job import Job, Outcome, Task, failure
from selfsr_cli.batch.one_file import output_pixels
from selfsr_cli.batch.system import exit_on_signals

_MOST_OUTPUT_PIXELS = 2_000_000  # a flat image can be small on disk and large in memory

Done = tuple[list[Outcome], list[Task]]  # and the tasks that are handed back


def do_tiny(group: list[Task], job: Job, threads: Threads) -> Done:
    large = [task for task in group if output_pixels(task, job) > _MOST_OUTPUT_PIXELS]
    return list(threads.run((task for task in group if task not in large), lambda source, pixels: None)), large


class Process:
    def __init__(self, job: Job) -> None:
        self._job, self._is_stopped = job, False
        self._start()

    def _start(self) -> None:
        # -P keeps modules in the folder of images from being imported.
        argv = [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout

    def do(self, group: list[Task]) -> Done:
        """If the process dies, each file gets a trial of its own in a new one: in the parent it could end the run."""
        if done := self._attempt(group):
            return done
        outcomes, handed_back = [], []
        for task in group:
            message = "crashed the process that tried it.\nPlease report this, with the file."
            own, large = self._attempt([task]) or ([failure(task.source, task.output, "killed workers", message)], [])
            outcomes += own
            handed_back += large
        return outcomes, handed_back

    def _attempt(self, group: list[Task]) -> Done | None:
        try:
            pickle.dump((self._job, group), self._requests)
            self._requests.flush()
            done: Done = pickle.load(self._answers)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            if self._is_stopped:
                raise CancelledError from None
            self._process.kill()
            self._process.wait()
            for folder in {os.path.dirname(task.output) for task in group}:
                clear_strays(folder)
            self._start()
            return None
        return done

    def stop(self) -> None:
        self._is_stopped = True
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

"""One pool of threads for files and tiles alike."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from itertools import islice
from threading import Event
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers(ThreadPoolExecutor):
    """`jobs` threads. Submit a file's work to them; it shares its tiles with the idle ones through `ordered`."""

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs, thread_name_prefix="selfsr")
        self.jobs = jobs
        self.stopping = Event()  # once set, `ordered` raises CancelledError before its next item

    def check_stopping(self) -> None:
        if self.stopping.is_set():
            raise CancelledError

    def ordered(self, function: Callable[[Item], Result], items: Iterable[Item], ahead: int = 0) -> Iterator[Result]:
        """Yield `function(item)` for each item in order, with at most `ahead` + 2 x `jobs` results waiting.

        The caller does whatever no thread has started. So a pool thread may call this without deadlock,
        and no more than `jobs` cores are busy as long as callers are pool threads.
        """
        remaining = iter(items)
        waiting: deque[_Task[Item, Result]] = deque()

        def run(item: Item) -> Result:
            self.check_stopping()
            return function(item)

        try:
            while True:
                for item in islice(remaining, ahead + 2 * self.jobs - len(waiting)):
                    waiting.append(_Task(self, run, item))
                if not waiting:
                    return
                for task in waiting:
                    if waiting[0].future.done():
                        break
                    task.take_over()
                yield waiting.popleft().future.result()
        finally:
            for task in waiting:
                task.future.cancel()


class _Task(Generic[Item, Result]):
    """A call that is offered to the pool, and that its owner can take back."""

    def __init__(self, pool: ThreadPoolExecutor, function: Callable[[Item], Result], item: Item) -> None:
        self.call = [lambda: function(item)]
        call = self.call
        self.future: Future[Result] = pool.submit(lambda: call.pop()())

    def take_over(self) -> None:
        if self.future.cancel():
            # The pool's queue keeps cancelled work until a thread is free, so it must not keep the image alive.
            result = self.call.pop()()
            self.future = Future()
            self.future.set_result(result)

"""Run a plan on an executor."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from queue import Empty, Queue, SimpleQueue
from threading import Thread
from typing import Any, Protocol, TypeVar

from selfsr_cli.batch.job import STREAM, Job, Orphan, Outcome, Plan, Task
from selfsr_cli.batch.one_file import output_pixels
from selfsr_cli.batch.planning.pruning import prune
from selfsr_cli.batch.state.reruns import stat_check
from selfsr_cli.batch.system import check_address_space

Work = TypeVar("Work")
Advance = Callable[[str, int], None]  # an input's name, and more pixels of its output

_MOST_SURVEYED = 100_000  # tasks that wait in memory so that a progress bar has a total: about 30 MB
_GROUP_BYTES, _GROUP_FILES = 64_000, 16


class Executor(Protocol):
    def run(self, tasks: Iterator[Task], advance: Advance) -> Iterator[Outcome]:
        """Yield each task's outcome as it comes, taking only as many tasks as keep the executor busy."""

    def abandon(self) -> None:
        """Stop at once and leave no stray file, because the process is about to end."""


class Watcher(Protocol):
    """Is told how a run is going, from any thread."""

    wants_total: bool

    def expect(self, source: str, pixels: int) -> None: ...
    def surveyed(self) -> None: ...
    def advance(self, source: str, pixels: int) -> None: ...
    def finish(self, outcome: Outcome) -> None: ...


def run(plan: Plan, job: Job, executor: Executor, watcher: Watcher) -> None:
    orphans: list[Orphan] = []
    tasks = _due(plan, job, watcher, orphans)
    try:
        for outcome in executor.run(_surveyed(tasks, job, watcher) if watcher.wants_total else tasks, watcher.advance):
            watcher.finish(outcome)
        for outcome in filter(None, (prune(orphan, job.dry_run) for orphan in orphans)):
            watcher.finish(outcome)
    except BaseException:
        executor.abandon()
        raise


def source_bytes(task: Task) -> int:
    with suppress(OSError):
        return os.path.getsize(task.source)
    return 0


def grouped(tasks: Iterator[Task]) -> Iterator[list[Task]]:
    """For executors that pay for each hand-over: small files travel together, and a large one alone."""
    group: list[Task] = []
    weight = 0
    for task in tasks:
        size = source_bytes(task)
        if group and weight + size > _GROUP_BYTES:
            yield group
            group, weight = [], 0
        group.append(task)
        weight += size
        if weight >= _GROUP_BYTES or len(group) == _GROUP_FILES:
            yield group
            group, weight = [], 0
    if group:
        yield group


def in_flight(
    works: Iterable[Work],
    submit: Callable[[Work], Any],
    most: Callable[[], int],
    check: Callable[[], None] = lambda: None,
) -> Iterator[tuple[Work, Any]]:
    """Yield each work with its future once that is done, with `most()` in flight. `check` runs while nothing ends."""
    running: dict[Any, Work] = {}
    ended: SimpleQueue[Any] = SimpleQueue()

    def next_ended() -> tuple[Work, Any]:
        while True:
            try:
                future = ended.get(timeout=0.5)
                return running.pop(future), future
            except Empty:
                check()

    for work in works:
        running[future := submit(work)] = work
        future.add_done_callback(ended.put)
        while len(running) >= most() or not ended.empty():
            yield next_ended()
    while running:
        yield next_ended()


def _due(plan: Plan, job: Job, watcher: Watcher, orphans: list[Orphan]) -> Iterator[Task]:
    for step in plan:
        if isinstance(step, Outcome):
            watcher.finish(step)
        elif isinstance(step, Orphan):
            orphans.append(step)
        elif outcome := stat_check(step, job):
            watcher.finish(outcome)
        else:
            check_address_space()
            yield step


def _surveyed(tasks: Iterator[Task], job: Job, watcher: Watcher) -> Iterator[Task]:
    """The same tasks, while a thread runs ahead of the work to tell the watcher their sizes."""
    ahead: Queue[Task | Exception | None] = Queue(_MOST_SURVEYED)

    def survey() -> None:
        try:
            for task in tasks:
                watcher.expect(task.source, 0 if task.source == STREAM else output_pixels(task, job))
                ahead.put(task)
            watcher.surveyed()
            ahead.put(None)
        except Exception as error:
            ahead.put(error)

    Thread(target=survey, name="selfsr-survey", daemon=True).start()
    while (task := ahead.get()) is not None:
        if isinstance(task, Exception):
            raise task
        yield task

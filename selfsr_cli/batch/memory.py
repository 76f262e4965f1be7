"""Keeps files that each fit in memory from running out of it together."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, Lock

from selfsr_cli.batch.system import memory_at_hand


class MemoryBudget:
    def __init__(self) -> None:
        self._changed, self._turn = Condition(), Lock()
        self._reserved, self._total, self._fresh_until = 0, 0.0, 0.0

    @property
    def total(self) -> float:
        """Bytes for all our files. It is measured only while none is in work, since those would count twice."""
        with self._changed:
            if not self._reserved and time.monotonic() >= self._fresh_until:
                self._total, self._fresh_until = memory_at_hand(), time.monotonic() + 1
            return self._total

    @contextmanager
    def reserve(self, amount: int) -> Iterator[None]:
        """Wait until `amount` is free. Nobody overtakes a waiting file, so small ones cannot starve a large one."""
        with self._turn, self._changed:
            self._changed.wait_for(lambda: not self._reserved or self._reserved + amount <= self.total)
            self._reserved += amount
        try:
            yield
        finally:
            with self._changed:
                self._reserved -= amount
                self._changed.notify_all()


budget = MemoryBudget()

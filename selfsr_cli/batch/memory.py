"""Keeps files that each fit in memory from running out of it together."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, Lock

from selfsr_cli.batch.system import memory_at_hand

_SPARE_BYTES = 256 << 20  # for files that are decoded well before their turn


class MemoryBudget:
    def __init__(self) -> None:
        self._changed, self._turn = Condition(), Lock()
        self.ceiling = math.inf  # a limit that the system does not know of
        self._reserved = self._files = 0
        self._total = self._fresh_until = 0.0

    @property
    def total(self) -> float:
        """Bytes for all our files. It is measured only while none is in work, since those would count twice."""
        with self._changed:
            if not self._files and time.monotonic() >= self._fresh_until:
                self._total, self._fresh_until = memory_at_hand(), time.monotonic() + 1
            return min(self._total, self.ceiling)

    @contextmanager
    def reserve(self, amount: int, files: int) -> Iterator[None]:
        """Wait until `amount` is free. More than `files` at once are let in only while they take little.

        Nobody overtakes a waiting file, so small ones cannot starve a large one.
        """

        def fits() -> bool:
            most = self.total if self._files < files else min(self.total, _SPARE_BYTES)
            return not self._files or self._reserved + amount <= most

        with self._turn, self._changed:
            self._changed.wait_for(fits)
            self._reserved += amount
            self._files += 1
        try:
            yield
        finally:
            with self._changed:
                self._reserved -= amount
                self._files -= 1
                self._changed.notify_all()


budget = MemoryBudget()

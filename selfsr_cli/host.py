"""Process-wide settings of libraries. They are changed when first needed, and a host program gets its own back.

The libraries' thread pools would spin beside ours: that doubles a small image's CPU time, or worse on a busy machine.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import RLock
from typing import Any

_guard, _undoing = RLock(), ExitStack()
_held: set[str] = set()
_guests = 0


def hold(name: str, get: Callable[[], Any], put: Callable[[Any], object], value: object) -> None:
    """Keep a setting at `value` until the last `visit` ends; outside of one, for good."""
    with _guard:
        if name not in _held:
            _undoing.callback(put, get())
            put(value)
            _held.add(name)


def hold_attribute(module: object, name: str, value: object) -> None:
    hold(f"{module} {name}", lambda: getattr(module, name), lambda new: setattr(module, name, new), value)


@contextmanager
def visit() -> Iterator[None]:
    """For a call in a process that is not ours. NumPy must be loaded. Visits may overlap in any order."""
    global _guests
    with _guard:
        if not _guests:
            _undoing.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _guests += 1
    try:
        yield
    finally:
        with _guard:
            _guests -= 1
            if not _guests:
                _undoing.close()
                _held.clear()


@cache  # finding the loaded libraries takes longer than upscaling an icon
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

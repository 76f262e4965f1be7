"""Hold BLAS to one thread in a process that is not ours, and only while we work.

Its own pool spins beside ours: that doubles a small image's CPU time, and multiplies it by ten on a busy machine.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # finding the loaded libraries takes longer than upscaling an icon
_guard, _limit = Lock(), ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """NumPy must be loaded. Blocks may overlap in any order: the last to end restores the host's setting."""
    global _holders
    with _guard:
        if not _holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _guard:
            _holders -= 1
            if not _holders:
                _limit.close()

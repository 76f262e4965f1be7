"""How Python functions become machine code, and how that code is kept between runs."""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, config, serialize
from numba.misc.appdirs import AppDirs

Function = TypeVar("Function", bound=Callable[..., Any])

_CORE = Path(__file__).parents[1]
# Without `forceinline`, a called function exists twice, its sums perhaps in two orders, and a first run uses the other.
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy", "_nrt": False, "forceinline": True}
_NUMBA_SETTINGS: Any = config  # made at import, unseen by type checkers
_listeners: list[Callable[[], None]] = []


def compiled(function: Function) -> Function:
    """Compile `function` on first use. It releases the GIL, checks no bounds and cannot allocate arrays.

    Doing without Numba's runtime saves reference counting, and a third of a second at every start.
    """
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = _Cache(f"{function.__module__}.{function.__qualname__}")
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Mark a named step of compiled code. It is pasted into its callers, so their fixed sizes unroll its loops."""
    return cast(Function, numba.njit(inline="always")(function))


@contextmanager
def on_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` once, on any thread, if anything has to be compiled within the block."""
    _listeners.append(callback)
    try:
        yield
    finally:
        with suppress(ValueError):
            _listeners.remove(callback)


class _Cache(caching.NullCache):
    """A file for each compiled function, named after all that went into it.

    Numba's own cache goes stale when a callee in another file changes, fails on a cut-off file, and raises
    when no folder is writable. Here each of those only costs a compilation.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def _paths(self, signature: Any, codegen: Any) -> Iterator[Path]:
        checks, chosen = _NUMBA_SETTINGS.BOUNDSCHECK, _NUMBA_SETTINGS.CACHE_DIR
        recipe = (_sources(), numba.__version__, sys.version, checks, codegen.magic_tuple(), str(signature))
        name = f"{self.name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:24]}.code"
        folders = [chosen] if chosen else [_CORE / "__pycache__", AppDirs("selfsr").user_cache_dir]
        return (Path(folder, name) for folder in folders)

    def load_overload(self, signature: Any, context: Any) -> Any:
        for path in self._paths(signature, context.codegen()):
            with suppress(OSError):
                stored = path.read_bytes()
                if hashlib.sha256(stored[32:]).digest() == stored[:32]:
                    return compiler.CompileResult._rebuild(context, *pickle.loads(stored[32:]))
        while _listeners:
            _listeners.pop()()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        code = serialize.dumps(result._reduce())
        for path in self._paths(signature, result.codegen):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(hashlib.sha256(code).digest() + code)  # a reader ignores it until it is whole
                return


@cache
def _sources() -> str:
    """A hash of the whole core, since machine code takes in functions and constants from other files."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(_CORE.rglob("*.py")))).hexdigest()

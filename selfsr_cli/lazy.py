"""Attributes that are worked out when first read."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property  # noqa: TID251
from typing import Any, TypeVar

T = TypeVar("T")


class lazy(cached_property[T]):
    """Without the lock that Python 3.11 shares among all instances, which would have files and tiles take turns."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()

"""What makes an output belong to a source: the source's name, in a folder that is known in three ways.

A record holds only hashes of these, so its source is found by trying the names that it can have had.
"""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from selfsr_cli.batch.system import birth_of
from selfsr_cli.images.formats import INPUT_SUFFIXES, READABLE

SIZE_LABEL = re.compile(r"_(?:(?:x|div)[\d.]*\d|[whs]\d+|[\d.]+x[\d.]+(?:cm|mm|in)?)(?:_compare)?$")  # of default names
_SUFFIXES = [
    change(suffix) for change in (str.lower, str.upper, str.title) for each in READABLE for suffix in each.suffixes
]


class Place(NamedTuple):
    """A source's folder. Any one form identifies it."""

    absolute: str  # the outputs may move alone
    from_output: str  # or along with it
    birth: str  # and it may be renamed

    @classmethod
    def of(cls, source_folder: str, output_folder: str) -> "Place":
        """From two real paths."""
        try:
            relative = os.path.relpath(source_folder, output_folder)
        except ValueError:  # another drive
            relative = source_folder
        return cls(source_folder, relative, birth_of(source_folder) or source_folder)


def in_other_formats(name: str) -> Iterator[str]:
    stem = os.path.splitext(name)[0]
    return (stem + suffix for suffix in _SUFFIXES if stem + suffix != name)


def source_names(output: str) -> Iterator[str]:
    """The names that the source of an output in a folder of its own can have, the likeliest first."""
    yield output
    if has_image_suffix(shorter := os.path.splitext(output)[0]):
        yield shorter
    yield from in_other_formats(output)


def without_label(output: str) -> str | None:
    """The name that an output beside its source would have in a folder of its own."""
    stem, suffix = os.path.splitext(output)
    if has_image_suffix(stem):
        stem, suffix = os.path.splitext(stem)[0], os.path.splitext(stem)[1] + suffix
    return SIZE_LABEL.sub("", stem) + suffix if SIZE_LABEL.search(stem) else None


def has_image_suffix(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in INPUT_SUFFIXES

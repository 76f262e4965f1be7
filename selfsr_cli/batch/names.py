"""What outputs are called."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from selfsr_cli.batch.record import Record, record_in, stamp_of
from selfsr_cli.errors import ImageError
from selfsr_cli.images.formats import BOOK, FORMATS, Format, format_of_suffix

_SIZE_LABEL = r"(?:x[\d.]*\d|[wh]\d+|\d+x\d+)"  # as `Sizing.label` makes them


class Wish(NamedTuple):
    """The name that a source would like for its output."""

    name: str
    fallback: str | None  # for a converted file: the name with its old suffix too


@dataclass(frozen=True)
class Naming:
    output: str | None  # -o as typed
    label: str  # what a name gains without -o
    format: Format | None = None

    def folder_for_folder(self, folder: str) -> str:
        if self.output is not None:
            return self.output
        path = os.path.normpath(folder)
        if os.path.basename(path) in (os.curdir, os.pardir):
            path = os.path.abspath(path)
        return f"{path}_{self.label}"

    def folder_for_file(self, folder: str) -> str:
        return folder if self.output is None else self.output

    def mirrored(self, folder: str) -> str:
        """The output folder for a listed path's folder. A path that leads out of the working folder has no mirror."""
        assert self.output is not None
        path = os.path.normpath(folder)
        if os.path.isabs(path) or path.split(os.sep)[0] in (os.curdir, os.pardir):
            return self.output
        return os.path.join(self.output, path)

    def stem_at_any_size(self, name: str) -> str | None:
        """The stem of the source from which this command, at whatever size, would make `name` beside it."""
        if self.output is not None or not re.fullmatch(_SIZE_LABEL, self.label):
            return None
        match = re.fullmatch(rf"(?s)(.*)_{_SIZE_LABEL}(?:\.\w+){{1,2}}", name)
        return match[1] if match else None

    def wish(self, source: str, folder: str, labelled: bool) -> Wish:
        stem, suffix = os.path.splitext(os.path.basename(source))
        if labelled:
            stem = f"{stem}_{self.label}"
        own = format_of_suffix(suffix)
        wanted = (
            (own if own == BOOK else self.format) or own or _natural_format(source, os.path.join(folder, stem), suffix)
        )
        if wanted == own:
            return Wish(stem + suffix, None)
        return Wish(stem + wanted.suffix, stem + suffix + wanted.suffix)


def settle(wishes: Sequence[Wish]) -> list[str]:
    """The names within one folder: a converted file gives way to any other that wants its name. Clashes may remain.

    It gives way in any letter case, since a.jpg and a.JPG are one file on a memory card, a share or a Mac.
    """
    demand = Counter(wish.name.casefold() for wish in wishes)
    return [wish.fallback if wish.fallback and demand[wish.name.casefold()] > 1 else wish.name for wish in wishes]


def _natural_format(source: str, output_stem: str, suffix: str) -> Format:
    """For a file whose suffix names no format that we write. An idle rerun must not have to open it."""
    if suffix.lower() == ".bmp" or not os.path.isfile(source):
        return FORMATS["png"]
    for format, stem in product(
        (FORMATS["jpeg"], FORMATS["png"], FORMATS["tiff"]), (output_stem, output_stem + suffix)
    ):
        with suppress(OSError):
            record = Record.parse(record_in(stem + format.suffix) or "")
            if record and record.stamp == stamp_of(os.stat(source)):
                return format

    from selfsr_cli.images.reading import open_picture

    with suppress(ImageError, OSError), open(source, "rb") as file:
        return open_picture(file).natural_format
    return FORMATS["png"]  # the task reports what is wrong

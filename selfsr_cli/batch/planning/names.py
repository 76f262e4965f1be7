"""What outputs are called."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

from selfsr_cli.batch.identity import Place
from selfsr_cli.batch.paths import Listing
from selfsr_cli.batch.state.record import Record, record_at
from selfsr_cli.batch.state.source import Contents
from selfsr_cli.errors import ImageError
from selfsr_cli.images.formats import BOOK, FORMATS, Format, format_of_suffix


class Candidate(NamedTuple):
    """The name that a source would like for its output."""

    name: str
    longer: str  # with the source's suffix too
    is_converted: bool


class Input(NamedTuple):
    path: str
    name: str  # as its folder spells it
    place: Place
    candidate: Candidate


@dataclass(frozen=True)
class Naming:
    output: str | None  # -o as typed
    label: str  # what a name gains without -o
    format: Format | None = None
    keeps_books: bool = True  # whatever the format, which is then that of their pages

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

    def candidate(self, source: str, folder: str, labelled: bool) -> Candidate:
        stem, suffix = os.path.splitext(os.path.basename(source))
        if labelled:
            stem = f"{stem}_{self.label}"
        own = format_of_suffix(suffix)
        wanted = (
            (own if own is BOOK and self.keeps_books else self.format)
            or own
            or _natural_format(source, os.path.join(folder, stem), suffix)
        )
        new = suffix if wanted is own else wanted.suffix
        return Candidate(stem + new, stem + suffix + new, wanted is not own)


def settle(inputs: Sequence[Input], outputs: Listing) -> list[str]:
    """The names within one folder. An output keeps the name that it has. Clashes may remain.

    Among newcomers a converted file gives way, in any letter case: a.jpg and a.JPG are one file on a card or a Mac.
    """
    rivals: dict[str, list[Input]] = defaultdict(list)
    for source in inputs:
        rivals[source.candidate.name.casefold()].append(source)
    sources, inherited = cache(Listing), set()

    def name_of(source: Input) -> str:
        name, longer, is_converted = source.candidate
        others = [(each.place, each.name) for each in rivals[name.casefold()] if each is not source]
        is_contested = bool(others)
        if name in outputs.names:
            others += [(source.place, each) for each in sources(source.place.absolute).namesakes(source.name)]
        if not others and longer not in outputs.names:
            return name
        held = {each: record for each in (name, longer) if (record := record_at(os.path.join(outputs.folder, each)))}
        for each, record in held.items():
            if record.is_from(source.place, source.name):
                return each
        # The same name from another folder is a clash, which no suffix would settle.
        others = [
            (place, each) for place, each in others if place == source.place or each.lower() != source.name.lower()
        ]
        if name in held and any(held[name].is_from(*other) for other in others):
            return longer
        for each, record in held.items():
            if each not in inherited and _is_heir(source, record):
                inherited.add(each)
                return each
        return longer if (is_converted and is_contested) or name in inherited else name

    names = {
        source.path: name_of(source) for source in sorted(inputs, key=lambda source: source.candidate.is_converted)
    }
    return [names[source.path] for source in inputs]


def _is_heir(source: Input, record: Record) -> bool:
    """Whether it is the record's source in another format or place."""
    with suppress(ImageError):
        return record.is_from_earlier(source.place, source.name) or record.content == Contents(source.path).hash
    return False


def _natural_format(source: str, output_stem: str, suffix: str) -> Format:
    """For a file whose suffix names no format that we write. An output keeps its format, as it keeps its name."""
    if suffix.lower() == ".bmp" or not os.path.isfile(source):
        return FORMATS["png"]
    with suppress(ImageError, OSError):
        folder, own = os.path.split(source)
        place = Place.of(os.path.realpath(folder), os.path.dirname(output_stem))
        for name, stem in product(("jpeg", "png", "tiff"), (output_stem, output_stem + suffix)):
            if (record := record_at(stem + FORMATS[name].suffix)) and record.is_from(place, own):
                return FORMATS[name]

        from selfsr_cli.images.reading import open_picture

        with open(source, "rb") as file:
            return open_picture(file).natural_format
    return FORMATS["png"]  # the task reports what is wrong

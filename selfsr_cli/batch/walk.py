"""Pair each input with its output, one output folder at a time.

Only the inputs that share an output folder can clash, so work starts at once and the plan never holds a whole tree.
"""

import heapq
import os
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from selfsr_cli.batch.atomic import clear_strays
from selfsr_cli.batch.inputs import Selection
from selfsr_cli.batch.job import Place, Plan, Task, failure
from selfsr_cli.batch.names import Naming, Wish, settle
from selfsr_cli.batch.record import record_in
from selfsr_cli.batch.source import unreadable


@dataclass
class _Group:
    """The inputs whose outputs go to one folder."""

    output: str
    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)


class _Input(NamedTuple):
    path: str
    name: str
    place: Place
    wish: Wish


class Walk:
    def __init__(self, selection: Selection, naming: Naming, tidy: bool) -> None:
        self._selection, self._naming, self._tidy = selection, naming, tidy
        self._groups: dict[str, _Group] = {}  # by the output folder's real path
        self._turns: list[list[str]] = []  # a heap of those paths, split, so that a folder comes before its contents
        self._files: dict[str, set[str]] = defaultdict(set)  # the names of single inputs, by their real folder
        self._roots: set[str] = set()
        self._output_roots: set[str] = set()

    def steps(self) -> Plan:
        self._gather()
        while self._turns:
            real = os.sep.join(heapq.heappop(self._turns))
            yield from self._steps_of(self._groups.pop(real), real)

    def _group(self, output: str, real: str) -> _Group:
        if real not in self._groups:
            self._groups[real] = _Group(output)
            heapq.heappush(self._turns, real.split(os.sep))
        return self._groups[real]

    def _gather(self) -> None:
        selection, naming, real = self._selection, self._naming, cache(os.path.realpath)
        top = None if naming.output is None else real(naming.output)
        self._output_roots = {top} if top else set()
        folders = []
        for paths, listed in ((selection.named, False), (selection.listed, True)):
            mirror = listed and top is not None
            for path in paths:
                if selection.excludes(path, or_parents=listed):
                    continue
                if os.path.isdir(path):
                    if not (mirror and self._is_mirror(real(path), top)):
                        folders.append((path, naming.mirrored(path) if mirror else naming.folder_for_folder(path)))
                    continue
                folder, name = os.path.split(path)
                if not (mirror and self._is_mirror(real(folder), top) and record_in(path)):
                    output = naming.mirrored(folder) if mirror else naming.folder_for_file(folder)
                    self._group(output, real(output)).files.append(path)
                    self._files[real(folder)].add(name)
        self._output_roots |= {real(output) for _, output in folders}
        for path, output in folders:
            if top or real(path) not in self._output_roots:  # a shell glob names photos_x2 beside photos
                self._group(output, real(output)).folders.append(path)
                self._roots.add(real(path))

    @staticmethod
    def _is_mirror(folder: str, top: str | None) -> bool:
        """Whether a folder holds mirrored outputs, which `find` lists again on the next night."""
        return top is not None and _is_within(folder, top) and not _is_within(os.getcwd(), top)

    def _steps_of(self, group: _Group, real: str) -> Plan:
        found: dict[tuple[str, str], _Input] = {}  # by real folder and name: one input may be named twice
        place_of = cache(lambda folder: Place.of(folder, real))

        def add(path: str, labelled: bool) -> None:
            folder, name = os.path.split(path)
            place = place_of(folder)
            wish = self._naming.wish(path, real, labelled)
            found.setdefault((place.absolute, name), _Input(path, name, place, wish))

        for path in group.files:
            add(path, labelled=self._naming.output is None)
        for folder in group.folders:
            try:
                images, subfolders = self._selection.scan(folder)
            except OSError as error:
                yield failure(folder, None, "bad input", str(unreadable(error)))
                continue
            for name in images:
                add(os.path.join(folder, name), labelled=False)
            for name in subfolders:
                if os.path.join(place_of(folder).absolute, name) not in self._output_roots:
                    output = os.path.join(group.output, name)
                    self._group(output, os.path.realpath(output)).folders.append(os.path.join(folder, name))
        if self._tidy:
            # A subfolder whose source is gone has no turn of its own.
            clear_strays(real, lambda below: self._selection.recursive and below not in self._groups)
        yield from self._tasks(list(found.values()), group.output, real)

    def _tasks(self, inputs: list[_Input], folder: str, real: str) -> Plan:
        own = _own_outputs(inputs, real, self._naming)
        inputs = [source for source in inputs if not (source.name in own and source.place.absolute == real)]
        names = settle([source.wish for source in inputs])
        owners: dict[str, _Input] = {}
        for source, name in sorted(zip(inputs, names, strict=True), key=lambda pair: pair[0].wish.name != pair[1]):
            owners.setdefault(name, source)
        is_walked, files = self._is_walked(real), self._files.get(real, ())
        linked = {os.path.split(os.path.realpath(source.path)) for source in inputs if os.path.islink(source.path)}
        for source, name in zip(inputs, names, strict=True):
            output = os.path.join(folder, name)
            if owners[name] is source:
                is_input = (is_walked or name in files or (real, name) in linked) and name not in own
                yield Task(source.path, output, source.place, is_input)
            else:
                cause = f"its output {output} is also that of {owners[name].path}."
                step = "Rename one of them, or give each its own folder with -o."
                yield failure(source.path, output, "name clash", f"{cause}\n{step}")

    def _is_walked(self, real: str) -> bool:
        """Whether the images in a folder are inputs."""
        for folder in (PurePath(real), *(PurePath(real).parents if self._selection.recursive else ())):
            if str(folder) in self._roots:
                return True
            if str(folder) in self._output_roots or folder.name.startswith("."):
                break
        return False


def _own_outputs(inputs: list[_Input], real: str, naming: Naming) -> set[str]:
    """The names of inputs that selfsr made in the output folder, under a name that another input may take."""
    inside = [source for source in inputs if source.place.absolute == real]
    if not inside:
        return set()
    made = {name for source in inputs for name in source.wish if (source.place.absolute, source.name) != (real, name)}
    stems = {os.path.splitext(source.name)[0] for source in inside}
    return {
        source.name
        for source in inside
        if (source.name in made or naming.stem_at_any_size(source.name) in stems) and record_in(source.path)
    }


def _is_within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))

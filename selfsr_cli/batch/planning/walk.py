"""Pair each input with its output, one output folder at a time.

Only the inputs that share an output folder can clash, so work starts at once and the plan never holds a whole tree.
"""

import heapq
import os
from collections import Counter
from dataclasses import dataclass, field
from functools import cache

from selfsr_cli.batch.identity import Place
from selfsr_cli.batch.job import Orphan, Outcome, Plan, Task, failure
from selfsr_cli.batch.paths import Listing, Paths
from selfsr_cli.batch.planning.inputs import Selection, is_unsupported
from selfsr_cli.batch.planning.names import Input, Naming, settle
from selfsr_cli.batch.planning.pruning import find_orphans
from selfsr_cli.batch.planning.reach import Reach
from selfsr_cli.batch.state.atomic import clear_strays
from selfsr_cli.batch.state.source import unreadable


@dataclass
class _Root:
    """A folder that was given as an input."""

    path: str
    output: str
    has_images: bool = False
    orphans: list[Orphan] = field(default_factory=list)


@dataclass
class _Group:
    """The inputs whose outputs go to one folder."""

    output: str
    files: dict[str, bool] = field(default_factory=dict)  # whether each came from a list
    folders: dict[str, _Root] = field(default_factory=dict)


class Walk:
    def __init__(self, selection: Selection, naming: Naming, tidy: bool) -> None:
        self._selection, self._naming, self._tidy, self._paths = selection, naming, tidy, Paths()
        self._groups: dict[str, _Group] = {}  # by the output folder's real path
        self._turns: list[list[str]] = []  # a heap of those paths, split, so that a folder comes before its contents
        self._roots: list[_Root] = []
        top = None if naming.output is None else self._paths.real(naming.output)
        self._reach = Reach(naming, selection.recursive, top, self._paths.real(os.curdir))
        self._is_alone = len(selection.named) == 1 and not selection.listed  # so a file is meant, whatever it is

    def steps(self) -> Plan:
        yield from self._gather()
        while self._turns:
            real = os.sep.join(heapq.heappop(self._turns))
            yield from self._steps_of(self._groups.pop(real), real)
        for root in self._roots if self._selection.prune else ():
            if root.has_images and Listing(root.path).names:  # a share may have gone away during the walk
                yield from (orphan._replace(top=root.output) for orphan in root.orphans)
            else:
                cause = (
                    "has no images, so nothing was pruned.\nMount it if it is a share, or delete the outputs yourself."
                )
                yield failure(root.path, None, "bad input", cause)

    def _group(self, output: str) -> _Group:
        if (real := self._paths.real(output)) not in self._groups:
            self._groups[real] = _Group(output)
            heapq.heappush(self._turns, real.split(os.sep))
        return self._groups[real]

    def _gather(self) -> Plan:
        selection, naming, real, reach = self._selection, self._naming, self._paths.real, self._reach
        roots = []
        for paths, is_listed in ((selection.named, False), (selection.listed, True)):
            mirror = is_listed and naming.output is not None
            for path in paths:
                if selection.excludes(path, or_parents=is_listed):
                    continue
                folder, name = os.path.split(path)
                if os.path.isdir(path):
                    if not (mirror and reach.is_mirror(real(path))):
                        roots.append(_Root(path, naming.mirrored(path) if mirror else naming.folder_for_folder(path)))
                elif is_unsupported(name) and not self._is_alone:
                    yield Outcome(path, None, "skipped", "unsupported")
                else:
                    output = naming.mirrored(folder) if mirror else naming.folder_for_file(folder)
                    self._group(output).files.setdefault(path, is_listed)
                    reach.add_file(real(folder), self._paths.name(real(folder), name))
        reach.output_roots |= {real(root.output) for root in roots}
        for root in roots:
            is_output = naming.output is None and real(root.path) in reach.output_roots  # a glob names photos_x2 too
            if not is_output and real(root.path) not in reach.roots:
                self._group(root.output).folders[root.path] = root
                self._roots.append(root)
                reach.roots.add(real(root.path))

    def _steps_of(self, group: _Group, real: str) -> Plan:
        found: dict[tuple[str, str], Input] = {}  # by real folder and name: one input may be named twice
        place_of = cache(lambda folder: Place.of(self._paths.real(folder), real))
        read: dict[str, Place] = {}
        links = list(filter(os.path.islink, group.files))

        def add(path: str, place: Place, name: str, labelled: bool) -> None:
            candidate = self._naming.candidate(path, real, labelled)
            found.setdefault((place.absolute, name), Input(path, name, place, candidate))

        for path in group.files:
            place = place_of(os.path.dirname(path))
            add(path, place, self._paths.name(place.absolute, os.path.basename(path)), self._naming.output is None)
        for folder, root in group.folders.items():
            try:
                images, own_links, unsupported, subfolders = self._selection.scan(folder)
            except OSError as error:
                yield failure(folder, None, "bad input", str(unreadable(error)))
                continue
            read[folder] = place = place_of(folder)
            links += own_links
            yield from (Outcome(os.path.join(folder, name), None, "skipped", "unsupported") for name in unsupported)
            for name in images:
                add(os.path.join(folder, name), place, name, labelled=False)
            for name in subfolders:
                if self._paths.real(subfolder := os.path.join(folder, name)) not in self._reach.output_roots:
                    self._group(os.path.join(group.output, name)).folders[subfolder] = root
        if self._tidy:
            # A subfolder whose source is gone has no turn of its own.
            clear_strays(real, lambda below: self._selection.recursive and below not in self._groups)
        listing = Listing(real)
        inputs = self._without_outputs(list(found.values()), group, listing)
        names = settle(inputs, listing)
        if self._selection.prune:
            for folder in read:
                group.folders[folder].has_images |= any(source.place is read[folder] for source in inputs)
            for folder, orphan in find_orphans(
                group.output, listing, {*map(listing.spelling, names)}, read, self._selection
            ):
                group.folders[folder].orphans.append(orphan)
        linked = {os.path.split(self._paths.real(link)) for link in links}
        yield from self._tasks(inputs, names, group.output, listing, linked)

    def _without_outputs(self, inputs: list[Input], group: _Group, listing: Listing) -> list[Input]:
        """An input that has an output to itself is taken without a look, which keeps an idle rerun quick."""
        if self._is_alone and group.files:
            return inputs
        demand = Counter(source.candidate.name for source in inputs)
        return [
            source
            for source in inputs
            if (
                demand[source.candidate.name] == 1
                and source.candidate.name in listing.names
                and source.place.from_output != "."
            )
            or not self._reach.is_output(source.place.absolute, source.name, group.files.get(source.path, False))
        ]

    def _tasks(
        self, inputs: list[Input], names: list[str], folder: str, listing: Listing, linked: set[tuple[str, str]]
    ) -> Plan:
        """`linked` are the folders and names of the files that inputs link to."""
        real, reach = listing.folder, self._reach
        owners: dict[str, Input] = {}
        for source, name in sorted(zip(inputs, names, strict=True), key=lambda pair: pair[0].candidate.name != pair[1]):
            owners.setdefault(listing.spelling(name), source)
        is_walked = reach.is_walked(real)
        for source, name in zip(inputs, names, strict=True):
            output, stored = os.path.join(folder, name), listing.spelling(name)
            if owners[stored] is source:
                is_taken = is_walked or reach.has_file(real, stored) or (real, stored) in linked
                is_itself = (real, stored) == (source.place.absolute, source.name)
                is_input = is_itself or (is_taken and not reach.is_output(real, stored))
                yield Task(source.path, output, source.place, is_input, reach.lineage)
            else:
                cause = f"its output {output} is also that of {owners[stored].path}."
                step = "Rename one of them, or give each its own folder with -o."
                yield failure(source.path, output, "name clash", f"{cause}\n{step}")

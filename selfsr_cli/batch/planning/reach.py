"""The files that a command's inputs take in, and which of them are only outputs of the others."""

import os
from collections import defaultdict
from itertools import product
from pathlib import PurePath

from selfsr_cli.batch.identity import SIZE_LABEL, Place, source_names, without_label
from selfsr_cli.batch.paths import is_gone, is_within
from selfsr_cli.batch.planning.inputs import is_hidden
from selfsr_cli.batch.planning.names import Naming
from selfsr_cli.batch.state.record import Record, lineage_of, record_at


class Reach:
    """All paths are real ones."""

    def __init__(self, naming: Naming, recursive: bool, top: str | None, working_folder: str) -> None:
        self._naming, self._recursive, self._top, self._working_folder = naming, recursive, top, working_folder
        self.roots: set[str] = set()
        self.output_roots: set[str] = {top} if top else set()
        self.lineage = lineage_of(f"{top} {naming.label} {naming.format and naming.format.name}") if top else 0
        self._files: dict[str, set[str]] = defaultdict(set)
        self._stems: set[tuple[str, str]] = set()
        self._with_originals: set[str] = set()
        self._origins: dict[tuple[str, bool], list[Place]] = {}

    def add_file(self, folder: str, name: str) -> None:
        self._files[folder].add(name)
        self._stems.add((folder, os.path.splitext(name)[0]))
        if not without_label(name):
            self._with_originals.add(folder)

    def has_file(self, folder: str, name: str) -> bool:
        return name in self._files.get(folder, ())

    def is_walked(self, folder: str) -> bool:
        """Whether the images in a folder are inputs."""
        for each in (PurePath(folder), *(PurePath(folder).parents if self._recursive else ())):
            if str(each) in self.roots:
                return True
            if str(each) in self.output_roots or is_hidden(each.name):
                break
        return False

    def is_mirror(self, folder: str) -> bool:
        """Whether a folder holds mirrored outputs, which `find` lists again on the next night."""
        return self._top is not None and is_within(folder, self._top) and not is_within(self._working_folder, self._top)

    def is_output(self, folder: str, name: str, is_listed: bool = False) -> bool:
        """Whether selfsr made a file from one that this command takes care of, or from an output of this command."""
        if not (record := record_at(os.path.join(folder, name))):
            return False
        if self.lineage and int(record.lineage, 16) & self.lineage == self.lineage:
            return True
        if is_listed and self.is_mirror(folder):
            return True
        if not (found := self._source_of(record, folder, name, is_listed)):
            return False
        origin, source = found
        if self.is_walked(origin) or (origin, os.path.splitext(source)[0]) in self._stems:
            return True
        if origin == folder and folder in self._with_originals and is_gone(os.path.join(origin, source)):
            return True  # a glob still names the outputs of a source that was deleted
        # A list of what is new names last night's outputs, but no longer their sources.
        if not self._top:
            return is_listed and (origin == folder or origin in _unlabelled(folder))
        mirrors = (self._naming.mirrored(os.path.relpath(origin, self._working_folder)), self._top)
        names = (os.path.join(mirror, self._naming.candidate(source, mirror, False).name) for mirror in mirrors)
        return is_listed and any((own := record_at(path)) and own.content == record.content for path in names)

    def _source_of(self, record: Record, folder: str, name: str, is_listed: bool) -> tuple[str, str] | None:
        if (folder, is_listed) not in self._origins:
            self._origins[folder, is_listed] = [Place.of(each, folder) for each in self._folders(folder, is_listed)]
        for plain in filter(None, (without_label(name), name)):
            for source, place in product(source_names(plain), self._origins[folder, is_listed]):
                if record.is_from(place, source):
                    return place.absolute, source
        return None

    def _folders(self, folder: str, is_listed: bool) -> list[str]:
        """Those within reach whose outputs can lie in `folder`: beside them, in a labelled sibling, or in a mirror."""
        path, tops = PurePath(folder), [*self.roots, *[self._working_folder] * is_listed]
        above = [each for each in (path, *path.parents) if any(is_within(str(each), top) for top in tops)]
        tails = [path.relative_to(each) for each in above] or [PurePath()]
        mirrored = (str(PurePath(start, tail)) for start, tail in product([*map(str, above), *tops], tails))
        candidates = dict.fromkeys([folder, *_unlabelled(folder), *mirrored, *self._files])
        return [each for each in candidates if is_listed or each in self._files or self.is_walked(each)]


def _unlabelled(folder: str) -> list[str]:
    """photos/2019 for photos_x2/2019."""
    parts = PurePath(folder).parts
    return [
        os.path.join(*parts[:place], SIZE_LABEL.sub("", part), *parts[place + 1 :])
        for place, part in enumerate(parts)
        if SIZE_LABEL.search(part)
    ]

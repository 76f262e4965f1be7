"""Which files are inputs."""

import os
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import PurePath
from typing import NamedTuple

from selfsr_cli.batch.identity import has_image_suffix
from selfsr_cli.images.formats import UNSUPPORTED_SUFFIXES

# Bins, snapshots and thumbnails of file servers and operating systems.
_SERVERS_OWN = {
    *("@eadir", "@recycle", "@recently-snapshot", "@sharebin", "@__thumb", "#recycle", "#snapshot", "~snapshot"),
    *("$recycle.bin", "recycler", "system volume information", "__macosx", "network trash folder", "lost+found"),
}


class Scan(NamedTuple):
    """Names in a folder, in order."""

    images: list[str]
    links: list[str]  # the paths of those images that are symbolic links
    unsupported: list[str]  # pictures in other formats
    subfolders: list[str]  # to be entered


@dataclass(frozen=True)
class Selection:
    named: Sequence[str]  # files and folders from the command line
    listed: Sequence[str] = ()  # and from --files-from, whose relative paths are mirrored
    recursive: bool = False
    exclude: Sequence[str] = ()
    prune: bool = False  # outputs whose sources have left the folders

    def excludes(self, path: str, or_parents: bool = False) -> bool:
        """Whether a pattern matches the end of the path, name by name."""
        if not self.exclude:
            return False
        whole = PurePath(path)
        paths = (whole, *whole.parents) if or_parents else (whole,)
        return any(path.match(pattern) for path in paths for pattern in self.exclude if PurePath(pattern).name)

    def scan(self, folder: str) -> Scan:
        found = Scan([], [], [], [])
        with os.scandir(folder) as entries:
            for entry in sorted(entries, key=attrgetter("name")):
                if is_hidden(entry.name) or self.excludes(entry.path):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    found.subfolders.extend([entry.name] * self.recursive)
                elif has_image_suffix(entry.name) and not (entry.is_symlink() and os.path.isdir(entry.path)):
                    found.images.append(entry.name)
                    found.links.extend([entry.path] * entry.is_symlink())
                elif is_unsupported(entry.name):
                    found.unsupported.append(entry.name)
        return found


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SERVERS_OWN


def is_unsupported(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in UNSUPPORTED_SUFFIXES


def parse_list(text: bytes) -> list[str]:
    """Paths, one on each line, or separated by NUL as from `find -print0`."""
    text = text.removeprefix(BOM_UTF8)
    return [os.fsdecode(line) for line in (text.split(b"\0") if b"\0" in text else text.splitlines()) if line]

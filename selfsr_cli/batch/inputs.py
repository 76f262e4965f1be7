"""Which files are inputs."""

import os
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from selfsr_cli.images.formats import INPUT_SUFFIXES


@dataclass(frozen=True)
class Selection:
    named: Sequence[str]  # files and folders from the command line
    listed: Sequence[str] = ()  # and from --files-from, whose relative paths are mirrored
    recursive: bool = False
    exclude: Sequence[str] = ()

    def excludes(self, path: str, or_parents: bool = False) -> bool:
        """Whether a pattern matches the end of the path, name by name."""
        if not self.exclude:
            return False
        whole = PurePath(path)
        paths = (whole, *whole.parents) if or_parents else (whole,)
        return any(path.match(pattern) for path in paths for pattern in self.exclude if PurePath(pattern).name)

    def scan(self, folder: str) -> tuple[list[str], list[str]]:
        """The names of a folder's images, and of the subfolders to enter, in order."""
        images, subfolders = [], []
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") or self.excludes(entry.path):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    subfolders.append(entry.name)
                elif has_image_suffix(entry.name) and not (entry.is_symlink() and os.path.isdir(entry.path)):
                    images.append(entry.name)
        return sorted(images), sorted(subfolders) if self.recursive else []


def has_image_suffix(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in INPUT_SUFFIXES


def parse_list(text: bytes) -> list[str]:
    """Paths, one on each line, or separated by NUL as from `find -print0`."""
    text = text.removeprefix(BOM_UTF8)
    return [os.fsdecode(line) for line in (text.split(b"\0") if b"\0" in text else text.splitlines()) if line]

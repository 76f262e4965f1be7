"""Which paths are the same file. Only the file system can say: it may ignore letter case, or be mounted twice."""

import os
import unicodedata
from collections import defaultdict
from contextlib import suppress

from selfsr_cli.lazy import lazy


class Listing:
    """The names in a folder, which need not exist yet."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._planned: dict[str, str] = {}

    @lazy
    def names(self) -> frozenset[str]:
        with suppress(OSError):
            return frozenset(os.listdir(self.folder))
        return frozenset()

    def spelling(self, name: str) -> str:
        """The one name for all that the disk takes for `name`: the stored one, or else the first that was asked for."""
        if name in self.names:
            return name
        if (stored := self._by_fold.get(_fold(name))) and os.path.lexists(os.path.join(self.folder, name)):
            return stored
        first = self._planned.setdefault(_fold(name), name)
        return first if first != name and self._ignores_case else name

    def namesakes(self, name: str) -> list[str]:
        """The other names with its stem."""
        return [other for other in self._by_stem.get(name.rpartition(".")[0], ()) if other != name]

    @lazy
    def _by_fold(self) -> dict[str, str]:
        return {_fold(name): name for name in self.names}

    @lazy
    def _by_stem(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.names:
            names[name.rpartition(".")[0]].append(name)
        return names

    @lazy
    def _ignores_case(self) -> bool:
        from tempfile import NamedTemporaryFile

        folder = self.folder
        while not os.path.exists(folder) and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        with suppress(OSError), NamedTemporaryFile(prefix=".selfsr-probe-", dir=folder) as probe:
            return os.path.exists(os.path.join(folder, os.path.basename(probe.name).upper()))
        return False


class Paths:
    """Gives each file one absolute path, so that paths can be compared as text."""

    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        self._by_inode: dict[tuple[int, int], str] = {}
        self._listings: dict[str, Listing] = {}

    def real(self, path: str) -> str:
        if path not in self._known:
            self._known[path] = self._spelled(os.path.realpath(path))
        return self._known[path]

    def name(self, folder: str, name: str) -> str:
        """As the real `folder` spells it. Nearly always that is plain without reading the folder."""
        other = name.swapcase()
        if name.isascii() and (other == name or not os.path.lexists(os.path.join(folder, other))):
            return name
        return self._listing(folder).spelling(name)

    def _spelled(self, path: str) -> str:
        folder, name = os.path.split(path)
        if not name:
            return path
        folder = self.real(folder)
        path = os.path.join(folder, self.name(folder, name))
        if not os.path.lexists(path):
            return os.path.join(folder, self._listing(folder).spelling(name))
        with suppress(OSError):
            if os.path.isdir(path) and (status := os.stat(path)).st_ino:
                first = self._by_inode.setdefault((status.st_dev, status.st_ino), path)
                if first != path and os.path.samefile(first, path):  # some drivers hand a number out again
                    return first
        return path

    def _listing(self, folder: str) -> Listing:
        return self._listings.setdefault(folder, Listing(folder))


def is_gone(path: str) -> bool:
    """What merely cannot be reached is not."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def is_within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _fold(name: str) -> str:
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()

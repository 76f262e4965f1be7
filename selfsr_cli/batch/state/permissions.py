"""What is made from a private source is private too."""

import os
import shutil
import stat
from contextlib import suppress
from typing import BinaryIO


def make_folder(folder: str, like: str | None) -> None:
    """With any missing parents. None is more open than the source folder that it mirrors: `like`, or one above."""
    folder = os.path.abspath(folder)
    if os.path.isdir(folder):
        return
    parent, name = os.path.split(folder)
    make_folder(parent, os.path.dirname(like) if like and os.path.basename(like) == name else None)
    source = os.stat(like) if like else None
    try:
        os.mkdir(folder, source.st_mode & 0o777 | stat.S_IRWXU if source else 0o777)
    except FileExistsError:  # by another thread or run
        if not os.path.isdir(folder):
            raise
    else:
        _keep_to_group(folder, source)


def create(path: str, source: os.stat_result | None, replacing: str) -> BinaryIO:
    """A new file, with the permissions of the one that it is to replace, or else no more than its source's."""
    old = os.stat(replacing) if os.path.isfile(replacing) else None
    model = old or source
    mode = model.st_mode & 0o666 if model else 0o666
    file = open(path, "x+b", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    if old:
        with suppress(OSError):  # disks without permissions refuse
            shutil.copystat(replacing, path)  # access lists too; writing renews the date
        with suppress(OSError, AttributeError):
            os.chown(path, old.st_uid, old.st_gid)
    _keep_to_group(path, model)
    return file


def _keep_to_group(path: str, model: os.stat_result | None) -> None:
    """What only the model's group may read must not open to another group."""
    if model and model.st_mode & stat.S_IRGRP and not model.st_mode & stat.S_IROTH:
        with suppress(OSError):
            if (status := os.stat(path)).st_gid != model.st_gid:
                try:
                    os.chown(path, -1, model.st_gid)
                except PermissionError:
                    os.chmod(path, stat.S_IMODE(status.st_mode) & ~stat.S_IRWXG)

"""On a disk that ignores letter case. Mounting one takes privileges, so the calls that take paths pose as one."""

import builtins
import os
from pathlib import Path

import pytest
from batch.folders import draw, files


@pytest.fixture(autouse=True)
def _case_is_ignored(_in_a_folder_of_its_own, tmp_path, monkeypatch):
    listdir, stat = os.listdir, os.stat

    def stored(path):
        if not isinstance(path, str | Path) or not os.path.abspath(path).startswith(f"{tmp_path}/"):
            return path
        found = tmp_path
        for part in Path(os.path.abspath(path)).relative_to(tmp_path).parts:
            try:
                found /= next((name for name in listdir(found) if name.lower() == part.lower()), part)
            except OSError:
                found /= part
        return str(found)

    def without_inode(path, **options):
        """As FUSE drivers do, it gives each spelling a number of its own."""
        status = stat(stored(path), **options)
        if os.path.abspath(path) == stored(path) or not str(stored(path)).startswith(str(tmp_path)):
            return status
        times = {name: getattr(status, name) for name in dir(status) if "time" in name}
        return os.stat_result((status[0], status[1] + 10**12, *status[2:]), times)

    for module, names in ((os, "listdir scandir open mkdir unlink utime"), (builtins, "open")):
        for name in names.split():
            call = getattr(module, name)
            monkeypatch.setattr(
                module, name, lambda path, *rest, _call=call, **more: _call(stored(path), *rest, **more)
            )
    monkeypatch.setattr(os, "replace", lambda old, new, _call=os.replace: _call(stored(old), stored(new)))
    monkeypatch.setattr(os, "stat", without_inode)
    monkeypatch.setattr(os, "lstat", lambda path: without_inode(path, follow_symlinks=False))


@pytest.mark.parametrize(
    "arguments", ["q/a.jpg p/A.JPG -o p", "q p -o P", "p/A.JPG -o p/a.jpg", "q/a.jpg P/a.JPG -o p"]
)
def test_no_input_is_replaced(upscale, arguments):
    draw("q/a.jpg", "p/A.JPG")
    before = Path("p/A.JPG").read_bytes()
    assert "done: overwrite" not in upscale(*arguments.split(), "--overwrite", status=1).values()
    assert Path("p/A.JPG").read_bytes() == before


@pytest.mark.parametrize("second", ["q/sub/A.JPG", "q/SUB/a.jpg"])
def test_two_inputs_never_share_an_output(upscale, second):
    draw("p/sub/a.jpg", second)
    for reason in ("new", "overwrite"):
        outcomes = upscale("p", "q", "-r", "-o", "out", "--overwrite", status=1)
        assert outcomes == {"p/sub/a.jpg": f"done: {reason}", second: "failed: name clash"}


def test_an_output_folder_is_known_under_any_spelling(upscale):
    draw("Photos/a.png")
    for spelling in ("photos/large", "PHOTOS/Large"):
        assert list(upscale("Photos", "-r", "-o", spelling)) == ["Photos/a.png"]
    assert files("Photos") == ["a.png", "large/a.png"]


def test_a_source_that_only_changed_its_case_is_not_gone(upscale):
    draw("in/a.png")
    upscale("in", "-o", "out")
    os.rename("in/a.png", "in/A.png")
    assert upscale("in", "-o", "out", "--prune") == {"in/A.png": "skipped: up to date"}
    assert files("out") == ["a.png"]

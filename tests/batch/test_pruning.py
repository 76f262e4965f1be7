import os
import shutil
from pathlib import Path

import pytest
from batch.folders import draw, files

RUN = ("in", "-r", "-o", "out")


@pytest.mark.parametrize("format", [(), ("-f", "webp")])
def test_outputs_of_sources_that_are_gone_go_with_the_folders_that_they_empty(upscale, invoke, format):
    draw("in/kept.png", "in/a.JPG", "in/a.bmp", "in/old/deep/b.png")
    upscale(*RUN, *format)
    os.mkdir("out/empty")
    os.remove("in/a.JPG"), os.remove("in/a.bmp"), shutil.rmtree("in/old")
    before = files("out")
    assert invoke(*RUN, *format, "--prune", "--dry-run").stdout.count("planned (prune)") == 3
    assert set(upscale(*RUN, *format).values()) == {"skipped: up to date"} and files("out") == before
    gone = dict.fromkeys(["in/a.JPG", "in/a.bmp", "in/old/deep/b.png"], "pruned: source gone")
    assert upscale(*RUN, *format, "--prune") == gone | {"in/kept.png": "skipped: up to date"}
    assert sorted(Path(name).stem for name in os.listdir("out")) == ["empty", "kept"]


def test_whatever_cannot_be_shown_to_be_ours_untouched_and_orphaned_stays(upscale):
    draw("in/kept.png", "in/edited.png", "in/renamed.png", "in/excluded.png", "in/unreadable.png", "other/theirs.png")
    draw("in/linked/a.png", "in/skipped/a.png", "out/foreign.png")
    upscale("in", "other", "-r", "-o", "out")
    with open("out/edited.png", "ab") as file:
        file.write(b"\0")
    os.rename("out/renamed.png", "out/favourite.png")
    Path("in/unreadable.png").write_text("junk")
    os.rename("in/linked", "elsewhere"), os.symlink("../elsewhere", "in/linked")
    for path in ("in/edited.png", "in/renamed.png", "in/excluded.png", "in/skipped/a.png", "other/theirs.png"):
        os.remove(path)
    before = files("out")
    outcomes = upscale(*RUN, "--prune", "--exclude", "excluded.png", "--exclude", "skipped", status=1)
    assert files("out") == before and outcomes["in/edited.png"] == "skipped: edited output"


def test_a_copy_in_another_folder_does_not_take_an_output_away(upscale):
    draw("in/a.png"), draw("copy/a.png", "copy/b.png")
    upscale(*RUN)
    assert upscale("copy", "-o", "out")["copy/a.png"] == "skipped: up to date"
    os.remove("copy/a.png")
    upscale("copy", "-o", "out", "--prune")
    draw("in/a.png", seed=7)
    assert upscale(*RUN) == {"in/a.png": "done: source changed"}


def test_subfolders_are_pruned_only_with_r(upscale):
    draw("in/a.png", "in/sub/b.png")
    upscale(*RUN)
    shutil.rmtree("in/sub")
    upscale("in", "-o", "out", "--prune")
    assert files("out") == ["a.png", "sub/b.png"]


@pytest.mark.parametrize("is_there", [False, True])
def test_a_share_that_is_not_mounted_prunes_nothing_and_fails(upscale, is_there):
    draw("in/a.png", "in/sub/b.png", "more/c.png", "more/d.png")
    upscale("more", *RUN)
    shutil.rmtree("in"), os.remove("more/d.png")
    if is_there:
        os.makedirs("in/sub")
    assert upscale("more", *RUN, "--prune", status=1)["in"] == "failed: bad input"
    assert files("out") == ["a.png", "c.png", "sub/b.png"]


def test_outputs_beside_their_sources_are_pruned_too(upscale):
    draw("in/a.png", "in/b.png")
    upscale("in", "-o", "in", "-f", "webp")
    os.remove("in/b.png")
    upscale("in", "-o", "in", "-f", "webp", "--prune")
    assert files("in") == ["a.png", "a.webp"]


def test_it_needs_a_folder(invoke):
    draw("a.png")
    assert "--prune needs a folder" in invoke("a.png", "--prune", status=2).stderr

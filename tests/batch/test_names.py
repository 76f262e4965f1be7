import os
import tempfile
from pathlib import Path

import pytest
from batch.folders import draw, files
from hypothesis import given
from hypothesis import strategies as st

from selfsr_cli.batch.job import Task
from selfsr_cli.batch.planning.inputs import Selection
from selfsr_cli.batch.planning.names import Naming
from selfsr_cli.batch.planning.plan import plan
from selfsr_cli.images.formats import FORMATS


@pytest.mark.parametrize(
    ("arguments", "made"),
    [
        ("in/a.png", ["in/a_x2.png"]),
        ("in/a.png -s 1.5", ["in/a_x1.5.png"]),
        ("in/a.png --width 40", ["in/a_w40.png"]),
        ("in/a.png --fit 40x50", ["in/a_40x50.png"]),
        ("in/a.png -o new/b.webp", ["new/b.webp"]),
        ("in/a.png -o b.png/", ["b.png/a.png"]),
        ("in/a.png in/a.png ./in/a.png in -o out", ["out/B.JPEG", "out/a.png"]),
        ("in/", ["in_x2/B.JPEG", "in_x2/a.png"]),
        ("in/sub/..", ["in_x2/B.JPEG", "in_x2/a.png"]),
        ("in -f jpg -o out", ["out/B.JPEG", "out/a.jpg"]),
        ("in -r -o out", ["out/B.JPEG", "out/a.png", "out/sub/c.png"]),
        ("in -r -o out --exclude sub --exclude *.JPEG", ["out/a.png"]),
        ("in -r -o out --exclude sub/*.bmp", ["out/B.JPEG", "out/a.png"]),
    ],
)
def test_where_outputs_go(upscale, arguments, made):
    draw("in/a.png", "in/B.JPEG", "in/sub/c.bmp", "in/.hidden.png", "in/.cache/d.png")
    Path("in/notes.txt").write_text("not a picture")
    os.symlink("..", "in/sub/loop.png")
    before = files(".")
    upscale(*arguments.split())
    assert sorted(set(files(".")) - set(before)) == made


def test_odd_names_survive(upscale):
    names = ["-dash.png", "[x] $(y) é.png", os.fsdecode(b"latin\xe9.png"), "line\nbreak.png", "n" * 251 + ".png"]
    draw(*(f"in/{name}" for name in names))
    listing = b"\0".join(os.fsencode(f"in/{name}") for name in names)
    assert set(upscale("--files-from", "-", "-o", "out", input=listing)) == {f"in/{name}" for name in names}
    assert files("out/in") == sorted(names)


def test_a_list_is_mirrored_and_never_leads_out_of_the_output_folder(upscale, tmp_path):
    draw("work/2019/a.png", "work/2020/a.png", "work/old/deep/x.png", "above.png", "absolute.png")
    os.chdir("work")
    listing = f"\ufeff./2019/a.png\r\n2020/a.png\n\nold/deep/x.png\n../above.png\n{tmp_path}/absolute.png\n"
    upscale("--files-from", "-", "-o", "out", "--exclude", "old", input=listing)
    assert files("out") == ["2019/a.png", "2020/a.png", "above.png", "absolute.png"]


def test_a_converted_file_gives_way_even_to_one_from_another_folder(upscale):
    draw("one/a.jpg", "one/b.jpg", "one/b.bmp", "two/a.png")
    upscale("one", "two", "-o", "out", "-f", "png")
    assert files("out") == ["a.jpg.png", "a.png", "b.bmp.png", "b.jpg.png"]


def test_and_to_a_name_that_differs_only_in_letter_case(upscale):
    draw("in/a.bmp", "in/a.PNG")
    upscale("in", "-o", "out")
    assert files("out") == ["a.PNG", "a.bmp.png"]


def test_any_other_clash_fails_even_with_overwrite(upscale):
    draw("one/a.png", "two/a.png")
    outcomes = upscale("one", "two", "-o", "out", "--overwrite", status=1)
    assert outcomes == {"one/a.png": "done: new", "two/a.png": "failed: name clash"}


@given(
    st.sets(
        st.tuples(
            st.sampled_from("xy"), st.sampled_from(["a", "a.jpg", "a.bmp"]), st.sampled_from(["png", "jpg", "bmp"])
        )
    ),
    st.sampled_from([None, FORMATS["png"], FORMATS["jpeg"]]),
)
def test_every_input_is_planned_once_and_no_output_twice(names, format):
    with tempfile.TemporaryDirectory() as top:
        sources = [Path(top, folder, f"{stem}.{suffix}") for folder, stem, suffix in names]
        for source in sources:
            source.parent.mkdir(exist_ok=True)
            source.touch()
        steps = list(plan(Selection([str(path) for path in Path(top).iterdir()]), Naming(f"{top}/out", "x2", format)))
    outputs = [step.output for step in steps if isinstance(step, Task)]
    assert sorted(step[0] for step in steps) == sorted(map(str, sources))
    assert len(set(outputs)) == len(outputs)


def test_work_is_planned_before_the_tree_is_read():
    draw("in/a/1.png", "in/b/1.png")
    steps = plan(Selection(["in"], recursive=True), Naming("out", "x2"))
    assert next(steps).source == "in/a/1.png"
    draw("in/b/2.png")
    assert [step.source for step in steps] == ["in/b/1.png", "in/b/2.png"]


@pytest.mark.parametrize(
    ("pattern", "flags"),
    [
        ("in", "-r -o in/big"),
        ("in", "-o in -f webp"),
        ("in/*", "-r -o in/big"),
        ("in/*", "-r"),
        ("in/*.*", "-f jpg"),
        ("*", "-r"),
        ("**/*.png", "-o out"),
    ],
)
def test_a_run_does_not_take_its_own_outputs(upscale, pattern, flags):
    draw("in/a.png", "in/sub/b.png")
    first = upscale(*sorted(Path().glob(pattern)), *flags.split())
    after = files(".")
    assert upscale(*sorted(Path().glob(pattern)), *flags.split()) == dict.fromkeys(first, "skipped: up to date")
    assert files(".") == after


@pytest.mark.parametrize("earlier", ["-s 1.5", "--width 40 -f webp", "--fit 40x50", "-s 3 -f jpg"])
def test_nor_those_of_another_size_or_format_beside_their_source(upscale, earlier):
    draw("a.b.png")
    upscale("a.b.png", *earlier.split())
    (made,) = set(files(".")) - {"a.b.png"}
    assert upscale(*files("."), "-s", 3) == {"a.b.png": "done: new"}
    assert upscale(made) == {made: "done: new"}


def test_find_may_list_last_nights_outputs_whose_sources_are_gone(upscale):
    draw("a.png", "b.png")
    upscale("--files-from", "-", "-o", "large", input="\n".join(files(".")))
    os.remove("b.png")
    assert upscale("--files-from", "-", "-o", "large", input="\n".join(files("."))) == {"a.png": "skipped: up to date"}


def test_outputs_can_be_upscaled_on_purpose(upscale):
    draw("photos/a.png")
    upscale("photos")
    assert upscale("photos_x2") == {"photos_x2/a.png": "done: new"}
    assert upscale("--files-from", "-", "-o", "out", input="photos_x2/a.png") == {"photos_x2/a.png": "done: new"}


@pytest.mark.parametrize("arguments", ["in/a.png -o in/a.png", "in -o in", "in -o link", "in -o hard", "in -r -o ."])
def test_no_input_is_ever_replaced(upscale, arguments):
    draw("in/a.png", "in/in/a.png")
    os.symlink("in", "link")
    os.mkdir("hard")
    os.link("in/a.png", "hard/a.png")
    before = Path("in/a.png").read_bytes()
    assert "failed: output is an input" in upscale(*arguments.split(), "--overwrite", status=1).values()
    assert Path("in/a.png").read_bytes() == before


def test_nor_is_the_file_that_another_input_links_to(upscale):
    draw("in/a.png", "out/a.png")
    os.symlink("../out/a.png", "in/b.png")
    outcomes = upscale("in", "-o", "out", "--overwrite", status=1)
    assert outcomes == {"in/a.png": "failed: output is an input", "in/b.png": "done: new"}


def test_an_input_that_only_looks_like_an_output_is_kept(upscale):
    draw("a.png", "a_x2.png")
    outcomes = upscale("a.png", "a_x2.png", "--overwrite", status=1)
    assert outcomes == {"a.png": "failed: output is an input", "a_x2.png": "done: new"}


@pytest.mark.parametrize(
    "commands",
    [
        ["in -r -o in/x2", "in -r -o in/x3 -s 3"],
        ["in -r -o in/x2 -f webp", "in -r -o in/sub/x3 -s 3 -f jpg"],
        ["* -r", "* -r -s 3"],
        ["* -r -o x2", "* -r -o x3 -s 3"],
        ["in/sub -r", "in -r -o out", "in/*.png -s 3"],
        ["NEW"],
        ["NEW -f webp", "NEW --short-side 30"],
        ["NEW -o x2", "NEW -o x3 -s 3"],
        ["ALL -o x2", "ALL -o x3 -s 3 -f jpg"],
    ],
)
def test_no_set_of_commands_feeds_on_its_outputs(upscale, commands):
    draw("in/a.png", "in/sub/b.png")
    seen = {command: set() for command in commands}
    for _ in range(3):
        for command in commands:
            first, *flags = command.split()
            if first in ("NEW", "ALL"):  # as from find, with or without -newer
                listed = set(files(".")) - (seen[command] if first == "NEW" else set())
                seen[command] |= listed
                taken = upscale("--files-from", "-", *flags, input="\n".join(listed))
            else:
                taken = upscale(*sorted(Path().glob(first)), *flags)
            assert set(taken) <= {"in/a.png", "in/sub/b.png"}


def test_nor_does_a_glob_once_a_source_is_deleted_or_after_other_commands(upscale, selfsr):
    draw("a.png", "b.png")
    upscale("a.png", "b.png")
    os.remove("a.png")
    selfsr("compare", "b.png", "-c", "fast")
    for _ in range(2):
        selfsr("degrade", *files("."))
    assert list(upscale(*files("."))) == ["b.png"] and len(files(".")) == 5


def test_nor_do_two_that_write_into_each_others_trees(upscale):
    draw("one/a.png", "two/b.png")
    counts = []
    for _ in range(4):
        upscale("one", "-r", "-o", "two/from-one")
        upscale("two", "-r", "-o", "one/from-two")
        counts.append(len(files(".")))
    assert counts[1:] == [6] * 3


@pytest.mark.parametrize("late", ["a.png", "a.webp"])
@pytest.mark.parametrize("alone", [False, True])
def test_a_late_namesake_takes_the_longer_name_and_keeps_it(upscale, late, alone):
    run = ("-o", "out", "-f", "webp")
    draw("in/a.jpg")
    upscale("in", *run)
    draw(f"in/{late}", seed=5)
    assert upscale(f"in/{late}" if alone else "in", *run)[f"in/{late}"] == "done: new"
    assert files("out") == sorted(["a.webp", f"{late}.webp"])
    os.remove("in/a.jpg")
    assert upscale("in", *run, "--prune") == {f"in/{late}": "skipped: up to date", "in/a.jpg": "pruned: source gone"}
    assert upscale("in", *run) == {f"in/{late}": "skipped: up to date"}


def test_bins_are_hidden_and_other_formats_are_counted(invoke):
    draw("in/a.png", "in/@eaDir/a.png/thumb.png", "in/$RECYCLE.BIN/b.png", "in/#recycle/c.png")
    Path("in/b.CR3").touch()
    log = invoke("in", "-r", "-o", "out", "-v").stderr
    assert files("out") == ["a.png"]
    assert "in/b.CR3: skipped (unsupported)" in log and "1 done, 1 skipped (1 unsupported)" in log
    assert "raw file" in invoke("in/b.CR3", status=1).stderr


def test_the_hint_about_subfolders_comes_only_without_r(invoke):
    os.makedirs("in/sub")
    assert ["-r" in invoke("in", "-v", *flags).stderr for flags in ((), ("-r",))] == [True, False]

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from batch.folders import QUICK, draw, files, pixels
from PIL import Image, PngImagePlugin

from selfsr_cli.batch.record import Record
from selfsr_cli.images.record import read_record

RUN = ("in", "-o", "out")
CURRENT = {"in/a.png": "skipped: up to date"}


@pytest.fixture
def written(upscale):
    draw("in/a.png")
    assert upscale(*RUN) == {"in/a.png": "done: new"}


def retouch(path):
    """As a careful editor would: metadata and date are kept."""
    status, text = os.stat(path), PngImagePlugin.PngInfo()
    with Image.open(path) as image:
        for key, value in image.text.items():
            text.add_text(key, value)
        edited = image.rotate(180)
    edited.save(path, pnginfo=text)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "gif", "avif"])
def test_each_format_is_skipped_then_replaced_and_shows_an_edit(upscale, suffix):
    draw("a.png")
    run = ("a.png", "-o", f"b.{suffix}", "--strip")
    assert [upscale(*run)["a.png"] for _ in range(2)] == ["done: new", "skipped: up to date"]
    assert upscale(*run, "-s", 3) == {"a.png": "done: settings changed"}
    assert pixels(f"b.{suffix}").shape == (36, 48, 3)
    with open(f"b.{suffix}", "ab") as file:
        file.write(b"\0")
    assert upscale(*run, status=1) == {"a.png": "failed: edited output"}


def test_sealing_leaves_a_pngs_checksums_right(written):
    with Image.open("out/a.png") as image:
        image.verify()
    assert set(Record.parse(read_record("out/a.png")).seal) != {"0"}


def test_bytes_decide_and_dates_do_not(written, upscale):
    os.utime("in/a.png", (2e9, 2e9))
    assert upscale(*RUN) == CURRENT
    draw("in/a.png", seed=9)
    os.utime("in/a.png", (1e9, 1e9))
    assert upscale(*RUN) == {"in/a.png": "done: source changed"}


@pytest.mark.parametrize("flags", ["-s 2.5", "--width 32", "--strip", "--quality 80", "--dpi 300", "--set edges=wrap"])
def test_whatever_shapes_the_output_counts_as_a_setting(written, upscale, flags):
    assert upscale(*RUN, *flags.split()) == {"in/a.png": "done: settings changed"}
    assert upscale(*RUN, *flags.split()) == CURRENT


def test_nothing_else_does(written, upscale):
    assert upscale(*RUN, "-s", "2.0", "-j", 1, "-f", "png", "--max-megapixels", 5, "-c", "balanced") == CURRENT


def test_the_settings_hash_is_that_of_the_first_release(written):
    """If this fails, an upgrade would redo every user's outputs."""
    assert Record.parse(read_record("out/a.png")).settings == "2a1227c09a15a2615329"


def test_an_edited_output_is_current_until_it_is_stale_and_then_kept(written, upscale):
    retouch("out/a.png")
    before = Path("out/a.png").read_bytes()
    assert upscale(*RUN) == CURRENT
    draw("in/a.png", seed=9)
    assert upscale(*RUN, status=1) == {"in/a.png": "failed: edited output"}
    assert Path("out/a.png").read_bytes() == before
    assert upscale(*RUN, "--overwrite") == {"in/a.png": "done: overwrite"}


def test_another_source_of_the_same_name_size_and_date_is_not_mistaken(upscale):
    draw("2019/a.bmp", "2020/a.bmp")
    for path in ("2019/a.bmp", "2020/a.bmp"):
        os.utime(path, (1e9, 1e9))
    upscale("2019", "-o", "out")
    assert upscale("2020", "-o", "out", status=1) == {"2020/a.bmp": "failed: foreign output"}


@pytest.mark.parametrize("source", ["in", "moved/in"])
def test_outputs_may_be_copied_elsewhere_alone_or_with_their_sources(written, upscale, source):
    shutil.copytree("out", "moved/out", copy_function=shutil.copy)
    draw(f"{source}/a.png", seed=9)
    assert upscale(source, "-o", "moved/out") == {f"{source}/a.png": "done: source changed"}


def test_other_files_are_kept_or_skipped(upscale):
    draw("in/a.png", "in/b.png", "in/c.png", "in/d.png", "out/a.png")
    os.mkdir("out/b.png")
    os.symlink("nowhere", "out/c.png")
    os.mkfifo("out/d.png")
    assert set(upscale(*RUN, status=1).values()) == {"failed: foreign output"}
    assert set(upscale(*RUN, "--skip-existing").values()) == {"skipped: output exists"}


def test_a_record_of_a_later_version_is_kept(written, upscale):
    output = Path("out/a.png")
    output.write_bytes(output.read_bytes().replace(b"selfsr1:", b"selfsr2:"))
    assert upscale(*RUN, status=1) == {"in/a.png": "failed: foreign output"}


def test_a_dry_run_judges_and_touches_nothing(written, upscale):
    draw("in/sub/b.png")
    Path("in/c.png").write_text("not a picture")
    Path("out", ".selfsr-" + "0" * 24 + ".part").touch()
    before = files(".")
    outcomes = upscale(*RUN, "-r", "--dry-run", status=1)
    assert outcomes == CURRENT | {"in/sub/b.png": "planned: new", "in/c.png": "failed: bad input"}
    assert files(".") == before and not os.path.exists("out/sub")


def test_an_idle_rerun_loads_no_numeric_library(written):
    os.utime("in/a.png", (2e9, 2e9))
    argv = [sys.executable, "-X", "importtime", "-m", "selfsr_cli", "upscale", *RUN, *QUICK]
    report = subprocess.run(argv, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in report.splitlines()}
    assert "click" in loaded and not loaded & {"numpy", "numba", "cv2", "pyvips", "PIL", "tqdm"}


def test_an_idle_rerun_does_not_read_a_source_of_unchanged_size_and_date(written, upscale):
    status = os.stat("in/a.png")
    Path("in/a.png").write_bytes(bytes(status.st_size))
    os.utime("in/a.png", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert upscale(*RUN) == CURRENT

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from batch.folders import QUICK, draw, files, pixels
from images.pictures import read
from PIL import Image, PngImagePlugin

from selfsr_cli.batch.state import source
from selfsr_cli.batch.state.record import Record, add_checksum, hash_file, hash_text, record_at
from selfsr_cli.batch.system import birth_of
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


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "gif", "avif", "jxl", "tga"])
def test_each_format_is_skipped_then_replaced_and_shows_an_edit(upscale, suffix):
    draw("a.png")
    run = ("a.png", "-o", f"b.{suffix}", "--strip")
    assert [upscale(*run)["a.png"] for _ in range(2)] == ["done: new", "skipped: up to date"]
    assert upscale(*run, "-s", 3) == {"a.png": "done: settings changed"}
    assert read(Path(f"b.{suffix}").read_bytes())[0].size == (36, 48)
    with open(f"b.{suffix}", "ab") as file:
        file.write(b"\0")
    assert upscale(*run, status=1) == {"a.png": "failed: edited output"}


def test_adding_the_checksum_leaves_a_pngs_crcs_right(written):
    with Image.open("out/a.png") as image:
        image.verify()
    assert set(Record.parse(read_record("out/a.png")).checksum) != {"0"}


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


@pytest.mark.parametrize("folder", ["in", "moved/in"])
def test_outputs_may_be_copied_elsewhere_alone_or_with_their_sources(written, upscale, folder):
    shutil.copytree("out", "moved/out", copy_function=shutil.copy)
    draw(f"{folder}/a.png", seed=9)
    assert upscale(folder, "-o", "moved/out") == {f"{folder}/a.png": "done: source changed"}


def test_other_files_are_kept_or_skipped(upscale):
    draw("in/a.png", "in/b.png", "in/c.png", "in/d.png", "out/a.png")
    os.mkdir("out/b.png")
    os.symlink("nowhere", "out/c.png")
    os.mkfifo("out/d.png")
    assert set(upscale(*RUN, status=1).values()) == {"failed: foreign output"}
    assert set(upscale(*RUN, "--skip-existing").values()) == {"skipped: output exists"}


def test_a_record_of_a_later_version_is_kept(written, upscale):
    output = Path("out/a.png")
    output.write_bytes(output.read_bytes().replace(b"selfsr2:", b"selfsr9:"))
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


def test_a_source_is_read_only_once_after_it_is_touched_and_never_otherwise(written, upscale, monkeypatch):
    reads = []
    monkeypatch.setattr(source, "hash_file", lambda file: reads.append(file.name) or hash_file(file))

    def reads_of_two_runs():
        reads.clear()
        assert upscale(*RUN) == upscale(*RUN) == CURRENT
        return len(reads)

    before = os.stat("out/a.png")
    assert reads_of_two_runs() == 0
    os.utime("in/a.png", (2e9, 2e9))
    assert reads_of_two_runs() == 1
    assert os.stat("out/a.png").st_ctime_ns == before.st_ctime_ns


@pytest.mark.parametrize("harm", ["corrupt", "blocked"])
def test_a_broken_cache_costs_only_time(written, selfsr, cache_home, harm):
    os.utime("in/a.png", (2e9, 2e9))
    path = cache_home / ("selfsr/sources.sqlite" if harm == "corrupt" else "selfsr")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"junk" * 500)
    assert "up to date" in selfsr("upscale", *RUN, *QUICK, "--json").stdout


def test_other_bytes_of_the_same_size_and_date_are_noticed(upscale):
    draw("in/0.bmp", "in/1.bmp")
    for name in files("in"):
        os.utime(f"in/{name}", (1e9, 1e9))
    upscale(*RUN)
    os.replace("in/1.bmp", "in/0.bmp")
    assert upscale(*RUN) == {"in/0.bmp": "done: source changed"}
    assert (pixels("out/0.png") == pixels("out/1.png")).all()


def as_first_release(path):
    """The same output with a record of version 1, whose stamp was of size and date alone."""
    record = record_at(path)
    old = record._replace(version="selfsr1", stamp=hash_text("size date"), checksum="0" * 20)
    with Image.open(path) as image:
        text = PngImagePlugin.PngInfo()
        text.add_text("selfsr", f"selfsr{{{old.text}}}")
        image.copy().save(path, pnginfo=text)
    with open(path, "r+b") as file:
        add_checksum(file, old)


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("move", [os.rename, lambda old, new: (shutil.copytree(old, new), shutil.rmtree(old))])
def test_an_output_follows_its_folder(written, upscale, is_old, move):
    if is_old:
        as_first_release("out/a.png")
    date = os.stat("out/a.png").st_mtime_ns
    move("in", "pictures")
    assert upscale("pictures", "-o", "out") == {"pictures/a.png": "skipped: up to date"}
    assert os.stat("out/a.png").st_mtime_ns == date
    draw("pictures/a.png", seed=9)
    assert upscale("pictures", "-o", "out") == {"pictures/a.png": "done: source changed"}


def test_even_if_its_source_changed_meanwhile_but_not_to_a_new_folder_of_another_name(written, upscale):
    if not birth_of("in"):
        pytest.skip("this disk does not say when a folder was made")
    os.rename("in", "pictures")
    draw("pictures/a.png", seed=9)
    assert upscale("pictures", "-o", "out") == {"pictures/a.png": "done: source changed"}
    shutil.rmtree("pictures")
    time.sleep(0.02)  # a tick of the disk's clock
    draw("next/a.png", seed=3)  # which may well get the same inode
    assert upscale("next", "-o", "out", status=1) == {"next/a.png": "failed: foreign output"}


def test_a_long_description_does_not_hide_a_tiffs_record(upscale):
    noise = np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8)
    tifffile.imwrite("a.tif", noise, description="x" * 400_000, metadata=None)
    assert [upscale("a.tif")["a.tif"] for _ in range(2)] == ["done: new", "skipped: up to date"]


def test_times_are_kept_on_request_without_redoing_anything(written, upscale):
    for date in (1e9, 1e9 + 5):
        os.utime("in/a.png", (date, date))
        assert upscale(*RUN, "--keep-times") == CURRENT and os.stat("out/a.png").st_mtime == date
    assert upscale(*RUN, "--keep-times", "-s", 3) == {"in/a.png": "done: settings changed"}
    assert os.stat("out/a.png").st_mtime == 1e9 + 5

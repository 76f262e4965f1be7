import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil
import pytest
from batch.folders import QUICK, draw, files, pixels, running, tally, wait_until
from PIL import Image

from selfsr_cli.batch.executors.process import Process
from selfsr_cli.batch.job import Job, Task
from selfsr_cli.config.loading import load_settings

RUN = ("in", "-o", "out", "-j", 2, *QUICK)


def child_of(process):
    """Once it is writing a file."""

    def writing():
        for child in psutil.Process(process.pid).children():
            with suppress(psutil.Error, OSError):
                child.suspend()
                if any(file.path.endswith(".part") for file in child.open_files()):
                    return child
                child.resume()

    return wait_until(writing)


def test_a_crowd_of_icons_comes_out_as_on_one_thread(upscale):
    draw(*(f"in/{i}.png" for i in range(100)))
    Image.new("L", (1100, 1100)).save("in/flat.png")  # too large for a child process
    assert set(upscale(*RUN, "-s", 4, "-f", "png").values()) == {"done: new"}
    upscale("in", "-o", "alone", "-j", 1, "-s", 4, "-f", "png")
    assert len(files("out")) == 101 and files("out") == files("alone")
    assert all((pixels(f"out/{name}") == pixels(f"alone/{name}")).all() for name in files("out"))


def test_many_cores_share_a_folder_of_photos_among_processes(selfsr_argv, upscale):
    os.mkdir("in")
    for number in range(32):  # too large on disk to be tiny
        Image.fromarray(np.random.default_rng(number).integers(0, 256, (130, 130, 3), np.uint8)).save(
            f"in/{number}.png"
        )
    with running([*selfsr_argv, "upscale", "in", "-o", "out", "-j", 8, "-c", "fast", "--json"]) as process:
        child_of(process).resume()
        assert tally(process.communicate()[0])["done"] == 32
    upscale("in", "-o", "alone", "-j", 1, "-c", "fast", "-m", "linear-mapping")
    assert all((pixels(f"out/{name}") == pixels(f"alone/{name}")).all() for name in files("in"))


def test_the_death_of_a_child_process_loses_nothing(selfsr_argv):
    draw(*(f"in/{i}.png" for i in range(300)))
    with running([*selfsr_argv, "upscale", *RUN, "-s", 16, "--json"]) as process:
        child_of(process).kill()
        printed, errors = process.communicate()
    counts = tally(printed)  # what it had finished of its group is found to be up to date
    assert (counts["done"] + counts["skipped"], errors) == (300, "")
    assert files("out") == files("in")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_child_process_ends_with_its_parent(selfsr_argv, number):
    draw(*(f"in/{i}.png" for i in range(300)))
    with running([*selfsr_argv, "upscale", *RUN, "-s", 16]) as process:
        child = child_of(process)
        child.resume()
        os.kill(process.pid, number)
        assert process.communicate()[1] == ""
        wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    assert number == signal.SIGKILL or set(files("out")) < set(files("in"))


def test_a_file_that_kills_a_child_process_fails_alone_and_is_not_handed_back(tmp_path, monkeypatch):
    draw("a.png", "fatal.png", "z.png")
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "sys.addaudithook(lambda event, given: event == 'open' and given[0] == 'fatal.png' and os._exit(9))"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    process = Process(Job(load_settings(method="nearest")))
    outcomes, handed_back = (
        ThreadPoolExecutor()
        .submit(process.do, 1 << 30, [Task.between(name, f"out/{name}") for name in ("a.png", "fatal.png", "z.png")])
        .result()
    )
    process.stop()
    assert ([outcome.reason for outcome in outcomes], handed_back) == (["new", "killed workers", "new"], [])
    assert files("out") == ["a.png", "z.png"]

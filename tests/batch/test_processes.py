import os
import signal
from pathlib import Path

import psutil
import pytest
from batch.folders import QUICK, draw, files, pixels, running, tally, wait_until
from PIL import Image

RUN = ("in", "-o", "out", "-j", 2, *QUICK)


def child_of(process):
    return wait_until(psutil.Process(process.pid).children)[0]


def test_a_crowd_of_icons_comes_out_as_on_one_thread(upscale):
    draw(*(f"in/{i}.png" for i in range(100)))
    Image.new("L", (400, 400)).save("in/flat.png")  # too large for a child process
    assert set(upscale(*RUN, "-s", 4, "-f", "png").values()) == {"done: new"}
    upscale("in", "-o", "alone", "-j", 1, "-s", 4, "-f", "png")
    assert len(files("out")) == 101 and files("out") == files("alone")
    assert all((pixels(f"out/{name}") == pixels(f"alone/{name}")).all() for name in files("out"))


def test_the_death_of_a_child_process_loses_nothing(selfsr_argv):
    draw(*(f"in/{i}.png" for i in range(100)))
    with running([*selfsr_argv, "upscale", *RUN, "--json"]) as process:
        child_of(process).kill()
        assert tally(process.communicate()[0]) == {"done": 100}
    assert files("out") == files("in")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_child_process_ends_with_its_parent(selfsr_argv, number):
    draw(*(f"in/{i}.png" for i in range(300)))
    with running([*selfsr_argv, "upscale", *RUN, "-s", 16]) as process:
        child = child_of(process)
        wait_until(lambda: len(list(Path().glob("out/*.png"))) > 20)
        os.kill(process.pid, number)
        process.wait()
        wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    assert number == signal.SIGKILL or set(files("out")) < set(files("in"))

import fcntl
import io
import os
import pty
import struct
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

import pytest
from batch.folders import QUICK, draw, files, lines, pixels, running


def on_a_terminal(argv):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    shown = b""
    with running(argv, stdout=theirs, stderr=theirs), open(ours, "rb", buffering=0) as screen, suppress(OSError):
        os.close(theirs)
        while text := screen.read(4096):
            shown += text
    return shown.decode()


def test_a_terminal_shows_the_pixels_to_make_and_a_summary(selfsr_argv):
    draw("in/a.png", "in/b.png", size=(250, 250))
    shown = on_a_terminal([*selfsr_argv, "upscale", "in", "-s", 8, *QUICK])
    assert "/8.00M px" in shown and shown.splitlines()[-1].startswith("2 done in ")
    assert on_a_terminal([*selfsr_argv, "upscale", "in", "-s", 8, *QUICK, "-q"]) == ""


def test_an_image_is_not_poured_onto_a_terminal(selfsr_argv):
    draw("a.png")
    assert "Redirect stdout" in on_a_terminal([*selfsr_argv, "upscale", "a.png", "-o", "-"])


def test_json_and_verbose_tell_the_degradation(invoke):
    draw("a.png")
    result = invoke("a.png", "--json", "-v", "-m", "linear-mapping", "--set", "degradation.noise=3")
    (line,) = lines(result.stdout)
    assert list(line) == ["input", "output", "status", "reason", "error", "seconds", "degradation", "notes"]
    assert line["degradation"]["noise"] == 3 and line["seconds"] > 0
    assert "a.png -> a_x2.png: done" in result.stderr and "noise=3" in result.stderr


def test_a_failure_is_one_message_in_which_a_name_stays_text(invoke):
    Path("\x1b[2Ja.png").write_text("not a picture")
    errors = invoke(".", "-o", "out", status=1, color=True).stderr
    assert errors.count("Error:") == 1 and "\\x1b[2Ja.png" in errors and "\x1b" not in errors


def test_a_line_break_in_a_name_forges_no_line(invoke):
    draw("in/a\nb.png", "in/c\nd.png", "out/c\nd.png")
    shown = invoke("in", "-o", "out", "-v", status=1).stderr
    assert "in/a\\nb.png -> out/a\\nb.png" in shown and "in/c\\nd.png: its output out/c\\nd.png" in shown


@pytest.mark.parametrize(
    "arguments", ["upscale a.png -m nearest --json", "upscale a.png -m nearest -o -", "config list"]
)
def test_a_full_disk_behind_stdout_is_one_plain_error(selfsr, arguments):
    draw("a.png")
    with open("/dev/full", "wb") as full:
        done = selfsr(*arguments.split(), capture_output=False, stdout=full, stderr=subprocess.PIPE, status=1)
    assert done.stderr.count("Error:") == 1 and "No space left" in done.stderr


def test_an_image_is_not_made_for_a_closed_stdout(selfsr):
    draw("a.png")
    assert "closed stdout" in selfsr("upscale", "a.png", "-o", "-", preexec_fn=lambda: os.close(1), status=2).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "a.png -s 2 --width 30",
        "a.png --fit 30",
        "a.png --dpi nan",
        "a.png --dpi 1e12",
        "a.png -f bmp",
        "a.png -o b.bmp",
        "a.png -o b.png -f jpeg",
        "a.png --max-megapixels nan",
        "a.png --overwrite --skip-existing",
        "a.png -o - --json",
        "a.png a.png -o -",
        ". -o a.png",
        "- -o folder",
        "--files-from missing.txt",
    ],
)
def test_bad_usage_exits_2_and_writes_nothing(invoke, arguments):
    draw("a.png")
    assert "Error:" in invoke(*arguments.split(), status=2).stderr
    assert os.listdir() == ["a.png"]


def test_an_image_passes_through_a_pipe(selfsr, upscale):
    draw("a.png")
    done = selfsr("upscale", "-", "-f", "tiff", *QUICK, input=Path("a.png").read_bytes(), text=False)
    assert files(".") == ["a.png"]
    upscale("a.png")
    assert done.stdout[:2] == b"II" and (pixels(io.BytesIO(done.stdout)) == pixels("a_x2.png")).all()


def test_the_file_behind_stdin_is_an_input_too(selfsr):
    draw("a.png")
    with open("a.png", "rb") as stdin:
        assert "input itself" in selfsr("upscale", "-", "-o", "a.png", "--overwrite", stdin=stdin, status=1).stderr


def test_a_reader_that_leaves_stops_the_run_cleanly(selfsr_argv):
    draw(*(f"in/{i}.png" for i in range(40)))
    reader, writer = os.pipe()
    os.close(reader)
    with running([*selfsr_argv, "upscale", "in", "--json", *QUICK], stdout=writer, stderr=subprocess.PIPE) as process:
        os.close(writer)
        assert process.communicate()[1] == ""
    assert process.returncode == 1 and set(files("in_x2")) < set(files("in"))

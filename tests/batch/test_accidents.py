import errno
import fcntl
import os
import resource
import signal
import stat
import threading
from pathlib import Path

import pytest
from batch.folders import QUICK, draw, files, pixels, running, tally, wait_until

from selfsr_cli.batch.job import Job, Task
from selfsr_cli.batch.memory import MemoryBudget
from selfsr_cli.batch.one_file import do_file
from selfsr_cli.batch.state.atomic import claim
from selfsr_cli.config.loading import load_settings
from selfsr_cli.core.workers import Workers

RUN = ("in", "-r", "-o", "out", "-s", 8)


def default_signals():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test run in the background would hand down SIG_IGN


def stop_midway(selfsr_argv, number):
    draw(*(f"in/{i}/a.png" for i in range(8)), size=(200, 200))
    with running([*selfsr_argv, "upscale", *RUN, *QUICK], preexec_fn=default_signals) as process:
        wait_until(lambda: list(Path().glob("out/*/a.png")) and list(Path().glob("out/*/.*.part")))
        process.send_signal(number)
        errors = process.communicate()[1]
    for path in Path().glob("out/*/a.png"):
        assert pixels(path).shape == (1600, 1600, 3)
    return process.returncode, errors


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_only_whole_files(selfsr_argv, number):
    assert stop_midway(selfsr_argv, number) == (128 + number, "")
    assert set(files("out")) < set(files("in"))


def test_a_rerun_finishes_a_killed_run_and_clears_what_it_left(selfsr_argv, upscale):
    stop_midway(selfsr_argv, signal.SIGKILL)
    folder = next(Path().glob("out/*/.selfsr-*")).parent.name
    os.remove(f"in/{folder}/a.png")
    os.rmdir(f"in/{folder}")
    Path(f"out/{folder}/a.png").unlink(missing_ok=True)
    upscale(*RUN)
    assert files("out") == files("in")


def test_two_runs_at_once_do_each_file_once(selfsr_argv):
    draw(*(f"in/{i}.png" for i in range(30)), size=(40, 40))
    argv = [*selfsr_argv, "upscale", *RUN, *QUICK, "--json"]
    with running(argv) as one, running(argv) as other:
        counts = tally(one.communicate()[0] + other.communicate()[0])
    assert counts == {"done": 30, "skipped": 30} and files("out") == files("in")


def test_a_file_in_another_runs_hands_is_left_to_it(upscale):
    draw("in/a.png")
    with claim("out/a.png") as theirs:
        with theirs.open() as file:
            file.write(b"theirs")
        assert upscale(*RUN, "--overwrite") == {"in/a.png": "skipped: another run is writing it"}
        theirs.publish()
    assert files("out") == ["a.png"] and Path("out/a.png").read_bytes() == b"theirs"


def test_a_write_that_fails_keeps_the_old_output(selfsr, upscale):
    draw("in/a.png", size=(100, 100))
    upscale("in", "-o", "out")
    before = Path("out/a.png").read_bytes()

    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    errors = selfsr("upscale", *RUN, *QUICK, status=1, preexec_fn=small_files_only).stderr
    assert "cannot write out/a.png: File too large" in errors
    assert files("out") == ["a.png"] and Path("out/a.png").read_bytes() == before


def test_bad_files_fail_alone(upscale):
    draw("in/good.png", "in/cut.png", "in/sub/blocked.png", size=(64, 64))
    os.truncate("in/cut.png", os.path.getsize("in/cut.png") // 2)
    os.symlink("gone", "in/dangling.png")
    os.mkfifo("in/pipe.png")
    os.mkdir("out")
    Path("out/sub").touch()
    assert upscale("missing.png", *RUN, status=1) == {
        **dict.fromkeys(["missing.png", "in/cut.png", "in/dangling.png", "in/pipe.png"], "failed: bad input"),
        "in/sub/blocked.png": "failed: cannot write",
        "in/good.png": "done: new",
    }
    assert files("out") == ["good.png", "sub"]


@pytest.mark.parametrize(
    ("meanwhile", "cause", "left"),
    [
        (lambda: os.truncate("a.png", 10**4), "changed while it was being read", ["a.png"]),
        (lambda: Path("a.png").unlink(missing_ok=True), "cannot be read", []),
        (lambda: Path("b.png").write_text("mine"), "was not made by selfsr", ["a.png", "b.png"]),
    ],
)
def test_what_happens_during_the_work_is_noticed(meanwhile, cause, left):
    draw("a.png")
    with Workers(1) as workers:
        job = Job(load_settings(method="nearest"))
        outcome = do_file(Task.between("a.png", "b.png"), job, workers, lambda pixels: meanwhile())
    assert cause in outcome.error and files(".") == left


def test_under_cron_it_is_silent_and_obeys_the_umask(selfsr):
    draw("in/a.png")
    done = selfsr("upscale", "in", "-o", "out", *QUICK, env={}, umask=0o027)
    assert (done.stdout, done.stderr) == ("", "")
    assert stat.S_IMODE(os.stat("out/a.png").st_mode) == 0o640


def test_files_that_do_not_fit_in_memory_together_take_turns():
    budget, entered = MemoryBudget(), threading.Event()
    most = int(budget.total * 0.7)

    def second():
        with budget.reserve(most, files=3):
            entered.set()

    with budget.reserve(most, files=3):
        with budget.reserve(1, files=3):
            threading.Thread(target=second).start()
        assert not entered.wait(0.1)
    assert entered.wait(60)


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def test_private_sources_give_private_outputs_and_a_redone_one_keeps_its_own_mode(selfsr):
    draw("in/private/deep/a.png", "in/b.png")
    os.chmod("in/private", 0o700), os.chmod("in/private/deep/a.png", 0o600), os.chmod("in/b.png", 0o777)
    selfsr("upscale", "in", "-r", "-o", "new/out", *QUICK, umask=0o022)
    made = ["new/out/private", "new/out/private/deep", "new/out/private/deep/a.png", "new/out/b.png"]
    assert list(map(mode, made)) == [0o700, 0o755, 0o600, 0o644]
    for own in (0o600, 0o664):
        os.chmod("new/out/b.png", own)
        selfsr("upscale", "in", "-o", "new/out", "--overwrite", *QUICK, umask=0o022)
        assert mode("new/out/b.png") == own


def test_an_unfinished_output_is_as_private_as_its_source():
    draw("a.png")
    os.chmod("a.png", 0o600)
    seen = []
    with Workers(1) as workers:
        job = Job(load_settings(method="nearest"))
        do_file(Task.between("a.png", "b.png"), job, workers, lambda _: seen.extend(map(mode, Path().glob(".*.part"))))
    assert seen == [0o600]


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOSYS])
def test_a_share_without_locks_works_and_only_old_strays_are_cleared(upscale, monkeypatch, number):
    def refuse(*arguments):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", refuse)
    draw("in/a.png")
    os.mkdir("out")
    fresh, old = (Path("out", f".selfsr-{digit * 24}.part") for digit in "01")
    fresh.touch(), old.touch(), os.utime(old, (1e9, 1e9))
    assert upscale(*RUN) == {"in/a.png": "done: new"}
    assert files("out") == [fresh.name, "a.png"]


def test_an_unwritable_log_does_not_stop_the_batch(selfsr_argv):
    draw(*(f"in/{i}.png" for i in range(1, 20)))
    Path("in/0.png").write_text("junk")
    with open("/dev/full", "w") as full, running([*selfsr_argv, "upscale", *RUN, *QUICK, "-v"], stderr=full) as process:
        assert process.wait() == 1
    assert len(files("out")) == 19


def test_too_little_address_space_is_a_message(selfsr):
    draw("in/a.png")
    limit = (700 << 20,) * 2
    done = selfsr(
        "upscale", *RUN, status=1, timeout=60, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit)
    )
    assert "ulimit -v allows 700 MB" in done.stderr


def test_a_list_from_a_closed_stdin_is_bad_usage(selfsr):
    assert "stdin is closed" in selfsr("upscale", "--files-from", "-", status=2, preexec_fn=lambda: os.close(0)).stderr

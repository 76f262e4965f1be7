"""A real scheduler and two worker processes, all bound to 127.0.0.1."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from batch.folders import QUICK, draw, files, lines, pixels, running, tally, wait_until
from distributed import Client

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

# Loaded by each worker: a file can crash it, as a faulty decoder might, or hold it until a gate is opened.
MISHAPS = """
import os, time
from selfsr_cli.batch.state.atomic import Claim
def eventful_publish(claim, publish=Claim.publish):
    folder = os.path.dirname(claim.partial)
    if folder.endswith("poison"):
        os._exit(1)
    if folder.endswith("held") and not os.path.exists(folder + "/../../gate"):
        os.symlink(".", f"{folder}/../../{os.getpid()}.pid")
        while not os.path.exists(folder + "/../../gate"):
            time.sleep(0.01)
    publish(claim)
Claim.publish = eventful_publish
"""


@contextmanager
def dask(folder, *arguments):
    env = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1", "DASK_TEMPORARY_DIRECTORY": str(folder)}
    argv = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
    with running(argv, cwd=folder, env=env, stdout=None, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def scheduler(folder):
    with dask(folder, "scheduler", "--port", "0", "--scheduler-file", "address.json") as process:
        note = Path(folder, "address.json")
        wait_until(lambda: note.exists() and note.read_text().endswith("}"))
        yield json.loads(note.read_text())["address"], process


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "mishaps.py").write_text(MISHAPS)
    with (
        scheduler(folder) as (address, _),
        dask(folder, "worker", address, "--nworkers", "2", "--nthreads", "1", "--preload", "mishaps.py"),
        Client(address, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def on_cluster(client):
    client.wait_for_workers(2, timeout=120)
    return "--scheduler", client.scheduler.address


def held_workers():
    return [int(path.stem) for path in Path().glob("*.pid")]


def test_it_matches_a_local_run_though_a_worker_is_killed(selfsr_argv, upscale, on_cluster):
    draw(*(f"in/{i}.png" for i in range(20)), "in/held/a.jpg", os.fsdecode(b"in/latin\xe9.png"), size=(40, 48))
    Path("mine.yaml").write_text("extends: fast\n")
    run = ("in", "-r", "-c", "mine.yaml", "-m", "linear-mapping")
    upscale(*run, "-o", "local")
    with running([*selfsr_argv, "upscale", *run, "-o", "out", "--json", *on_cluster]) as process:
        os.kill(wait_until(held_workers)[0], signal.SIGKILL)
        Path("gate").touch()
        stdout, errors = process.communicate()
    assert (process.returncode, errors) == (0, "")
    assert sorted(line["input"] for line in lines(stdout)) == [f"in/{name}" for name in files("in")]
    assert files("out") == files("local")
    assert all((pixels(f"out/{name}") == pixels(f"local/{name}")).all() for name in files("local"))
    assert set(upscale(*run, "-o", "out").values()) == {"skipped: up to date"}


def test_a_file_that_kills_workers_fails_alone(selfsr, on_cluster):
    draw("in/a.png", "in/poison/b.png", "in/z/c.png")
    Path("in/bad.png").write_text("not a picture")
    done = selfsr("upscale", "in", "-r", "-o", "out", "--json", *QUICK, *on_cluster, status=1)
    failed = {line["input"]: line["reason"] for line in lines(done.stdout) if line["status"] == "failed"}
    assert failed == {"in/poison/b.png": "killed workers", "in/bad.png": "bad input"}
    assert files("out") == ["a.png", "z/c.png"]


def test_few_tasks_are_in_flight_and_ctrl_c_cancels_those_pending(selfsr_argv, client, on_cluster):
    draw(*(f"in/held/{i}.png" for i in range(100)))
    argv = [*selfsr_argv, "upscale", "in", "-r", "-o", "out", *QUICK, *on_cluster]

    def known_tasks():
        return client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    with running(argv, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_until(lambda: len(held_workers()) == 2)
        assert 2 <= known_tasks() <= 4
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == ("", 130)
    wait_until(lambda: known_tasks() == 0)
    Path("gate").touch()
    wait_until(lambda: not any(client.run(lambda dask_worker: len(dask_worker.state.tasks)).values()))
    assert 0 < len(files("out")) <= 32 and set(files("out")) < set(files("in"))


def test_a_worker_with_another_version_is_named(selfsr, client, on_cluster, tmp_path):
    draw("a.png")
    Path("site/selfsr-99.dist-info").mkdir(parents=True)
    Path("site/selfsr-99.dist-info/METADATA").write_text("Name: selfsr\nVersion: 99\n")
    worker, site = min(client.nthreads()), str(tmp_path / "site")
    client.run(lambda: sys.path.insert(0, site), workers=[worker])
    errors = selfsr("upscale", "a.png", *on_cluster, status=1).stderr
    client.run(lambda: sys.path.remove(site), workers=[worker])
    assert f"{worker} has selfsr 99" in errors and not os.path.exists("a_x2.png")


@pytest.mark.skipif(sys.platform != "linux", reason="/proc/self/cwd is another folder in each process")
@pytest.mark.parametrize("paths", [("/proc/self/cwd/in", "-o", "out"), ("in", "-o", "/proc/self/cwd/out")])
def test_a_worker_without_the_files_is_named(selfsr, on_cluster, paths):
    draw("in/a.png")
    assert "cannot see" in selfsr("upscale", *paths, *on_cluster, status=1).stderr
    assert files(".") == ["in/a.png"]


def test_small_files_are_all_reported(selfsr, on_cluster):
    draw(*(f"in/{i}.png" for i in range(70)))
    assert tally(selfsr("upscale", "in", "--json", *QUICK, *on_cluster).stdout) == {"done": 70}


def test_a_mirror_is_pruned_and_keeps_times_and_permissions(selfsr, on_cluster):
    draw("in/a.png", "in/b.png")
    os.chmod("in", 0o700), os.utime("in/a.png", (1e9, 1e9))
    run = ("upscale", "in", "-o", "out", *QUICK, "--prune", "--keep-times", "--json", *on_cluster)
    selfsr(*run)
    os.remove("in/b.png")
    assert tally(selfsr(*run).stdout) == {"skipped": 1, "pruned": 1}
    assert (files("out"), os.stat("out").st_mode & 0o777, os.stat("out/a.png").st_mtime) == (["a.png"], 0o700, 1e9)


def test_a_scheduler_that_dies_is_named(selfsr_argv, tmp_path):
    draw("a.png")
    with (
        scheduler(tmp_path) as (address, theirs),
        Client(address, set_as_default=False) as client,
        running([*selfsr_argv, "upscale", "a.png", "--scheduler", address]) as ours,
    ):
        wait_until(lambda: client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.client_comms)) == 2)
        client.close()
        theirs.kill()
        errors = ours.communicate()[1]
    assert ours.returncode == 1 and address in errors and "Traceback" not in errors


def test_an_unreachable_scheduler_is_named(selfsr):
    draw("a.png")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert f"answers at {address}" in selfsr("upscale", "a.png", "--scheduler", address, status=1).stderr


def test_a_missing_extra_is_named(invoke, monkeypatch):
    draw("a.png")
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "selfsr_cli.batch.executors.cluster", raising=False)
    assert "selfsr[cluster]" in invoke("a.png", "--scheduler", "tcp://127.0.0.1:1", status=2).stderr

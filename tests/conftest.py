import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

# The first example of a test may have to compile kernels, so there is no deadline.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cache_home(tmp_path_factory, monkeypatch):
    """So that no test touches the user's cache, or profits from another's."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder := tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture(scope="session")
def selfsr_argv():
    """The start of a command line, for tests that manage the process themselves."""
    return [sys.executable, "-m", "selfsr_cli"]


@pytest.fixture
def selfsr(selfsr_argv, tmp_path):
    """Run the real command in `tmp_path` and expect `status` (None for any). Other options go to `subprocess.run`."""

    def run(*arguments, status=0, **options):
        options = {"cwd": tmp_path, "capture_output": True, "text": True, "timeout": 600} | options
        done = subprocess.run([*selfsr_argv, *map(str, arguments)], **options)
        assert "Traceback" not in str(done.stderr), done.stderr
        assert status in (None, done.returncode), done.stderr
        return done

    return run

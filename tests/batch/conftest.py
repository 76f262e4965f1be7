import pytest
from batch.folders import QUICK, lines
from click.testing import CliRunner

from selfsr_cli.cli.main import main


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def invoke():
    """Run the command in this process, which saves a second of imports, and expect `status`."""

    def run(*arguments, status=0, **options):
        result = CliRunner().invoke(main, ["upscale", *QUICK, *map(str, arguments)], catch_exceptions=False, **options)
        assert result.exit_code == status, result.stderr
        return result

    return run


@pytest.fixture
def upscale(invoke):
    """Each input's "status: reason", by its name."""

    def run(*arguments, **options):
        found = lines(invoke(*arguments, "--json", **options).stdout)
        assert len({line["input"] for line in found}) == len(found)
        return {line["input"]: f"{line['status']}: {line['reason']}" for line in found}

    return run

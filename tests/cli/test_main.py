import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import version
from typing import get_args

import click
import pytest

from selfsr_cli.cli.main import main
from selfsr_cli.cli.options import METHODS
from selfsr_cli.config.loading import load_settings
from selfsr_cli.config.presets import presets
from selfsr_cli.core.settings import Method

HEAVY = {"numpy", "numba", "cv2", "pyvips", "PIL", "pydantic", "scipy"}


def commands(command=main, path=()):
    yield path, command
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from commands(command.get_command(None, name), (*path, name))


COMMANDS = dict(commands())


@pytest.mark.parametrize("arguments", [["--version"], ["--help"], ["upscale", "--help"], ["config", "list"]], ids=str)
def test_help_and_version_load_no_numeric_library(selfsr, arguments):
    done = selfsr(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & HEAVY


def test_version(selfsr):
    assert selfsr("--version").stdout == f"selfsr {version('selfsr')}\n"


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_every_help_has_examples_that_parse(path):
    examples = re.findall(r"(?:^ +|\| )selfsr ([^>\n]+)", COMMANDS[path].help.partition("Example")[2], re.MULTILINE)
    assert examples
    for words in map(shlex.split, examples):
        named = max((known for known in COMMANDS if known == tuple(words[: len(known)])), key=len)
        context = click.Context(COMMANDS[named])
        COMMANDS[named].make_parser(context).parse_args(words[len(named) :])  # raises for an unknown option


def test_the_option_offers_the_methods_of_the_schema():
    assert get_args(Method) == METHODS


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["upscale", "a.png", "-s", "1"], "above 1"),
        (["degrade", "a.png", "-s", "nan"], "nan"),
        (["evaluate", "a.png", "-s", "two"], "two"),
        (["compare", "a.png", "-c", "quick"], "balanced"),
        (["config", "show", "--set", "pyramid.stpe=2"], "pyramid.step"),
        (["config", "show", "-c", "."], "cannot be read"),
    ],
    ids=str,
)
def test_bad_usage_exits_with_2_and_names_the_cause(selfsr, arguments, word):
    done = selfsr(*arguments, status=2)
    assert word in done.stderr
    assert not done.stdout


def test_config_list_names_every_preset(selfsr):
    assert [line.split()[0] for line in selfsr("config", "list").stdout.splitlines()] == list(presets())


def test_shown_settings_can_be_saved_and_loaded(selfsr, tmp_path):
    shown = selfsr("config", "show", "-c", "fast", "-m", "LRMR", "--set", "lrmr.sparsity=1e-5").stdout
    (tmp_path / "mine.yaml").write_text(shown, encoding="utf-8")
    assert (
        load_settings(tmp_path / "mine.yaml").settings
        == load_settings("fast", ["lrmr.sparsity=1e-5"], method="lrmr").settings
    )
    assert selfsr("config", "show", "-c", "mine.yaml").stdout == shown


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("up", "plain,upscale"),
        ("upscale -c ba", "plain,balanced"),
        ("compare --set edg", "plain,edges="),
        ("upscale -c ./m", "file,./m"),
    ],
)
def test_shell_completion(selfsr, typed, offered):
    request = {
        "_SELFSR_COMPLETE": "bash_complete",
        "COMP_WORDS": f"selfsr {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert selfsr(env=os.environ | request).stdout.split() == [offered]


def test_importing_the_package_loads_no_numeric_library():
    code = "import sys, selfsr_cli; print(*sys.modules)"
    assert not HEAVY & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

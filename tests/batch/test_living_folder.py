"""Sources come, go, change and move between runs, in any order."""

import json
import os
import shutil
import tempfile
from itertools import count
from pathlib import Path

import pytest
from batch.folders import QUICK, draw, files, pixels
from click.testing import CliRunner
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from selfsr_cli.batch.system import birth_of
from selfsr_cli.cli.main import main

SUFFIXES = st.sampled_from([".png", ".bmp", ".TIF", ".tga"])
NAMES = st.builds("".join, st.tuples(st.sampled_from(["", "sub/"]), st.sampled_from("ab"), SUFFIXES))
CHOICE = st.integers(0, 99)


class LivingFolder(RuleBasedStateMachine):
    flags = ()

    def __init__(self):
        super().__init__()
        self.top = Path(tempfile.mkdtemp(dir="."))
        self.folder, self.seeds, self.outputs = self.top / "in", count(), {}
        self.add("constant.png")
        draw(self.top / "out/foreign.png")

    def teardown(self):
        self.run()

    def source(self, choice):
        names = [name for name in files(self.folder) if name != "constant.png"]
        return self.folder / names[choice % len(names)]

    def has_sources(self):
        return len(files(self.folder)) > 1

    @rule(name=NAMES)
    def add(self, name):
        """Or edit. BMPs and TIFFs then have one size and one date."""
        draw(self.folder / name, seed=next(self.seeds))
        os.utime(self.folder / name, (1e9, 1e9))

    @precondition(has_sources)
    @rule(choice=CHOICE)
    def delete(self, choice):
        self.source(choice).unlink()

    @precondition(has_sources)
    @rule(choice=CHOICE)
    def touch(self, choice):
        self.source(choice).touch()

    @precondition(has_sources)
    @rule(choice=CHOICE, stem=st.sampled_from("abc"))
    def rename(self, choice, stem):
        source = self.source(choice)
        source.replace(source.with_stem(stem))

    @precondition(has_sources)
    @rule(choice=CHOICE, suffix=SUFFIXES)
    def convert(self, choice, suffix):
        (source := self.source(choice)).unlink()
        self.add(source.relative_to(self.folder).with_suffix(suffix))

    @precondition(lambda self: birth_of(self.folder))
    @rule()
    def rename_the_folder(self):
        self.folder = self.folder.rename(self.top / f"in{next(self.seeds)}")

    @rule()
    def lose_the_cache(self):
        shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"], "selfsr"), ignore_errors=True)

    @rule()
    def run(self):
        untouchable = self.contents(self.folder) | self.contents(self.top / "out", "foreign.png")
        lines = [line for line in self.upscale() if line["status"] != "pruned"]
        outputs = {os.path.relpath(line["input"], self.folder): line["output"] for line in lines}

        assert untouchable.items() <= self.contents(self.top).items()
        assert sorted(outputs) == files(self.folder)
        assert {*map(Path, outputs.values()), self.top / "out/foreign.png"} == set(self.contents(self.top / "out"))
        assert len(set(outputs.values())) == len(outputs)
        for name, output in outputs.items():
            assert (pixels(output)[::2, ::2] == pixels(self.folder / name)).all()
            assert self.outputs.get(name, output) == output
        self.outputs, before = outputs, self.contents(self.top / "out")
        assert {line["reason"] for line in self.upscale()} == {"up to date"}
        assert self.contents(self.top / "out") == before

    def upscale(self):
        arguments = ["upscale", str(self.folder), "-r", "-o", str(self.top / "out"), "--prune", "--json", *QUICK]
        result = CliRunner().invoke(main, [*arguments, *self.flags], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    @staticmethod
    def contents(folder, pattern="*.*"):
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob(pattern)}


@pytest.mark.parametrize("flags", [(), ("-f", "png"), ("-f", "webp")])
def test_the_mirror_stays_true(flags):
    machine = type("Machine", (LivingFolder,), {"flags": flags})
    run_state_machine_as_test(machine, settings=settings(max_examples=30, stateful_step_count=25))

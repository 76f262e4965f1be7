"""What a run is asked to do, its tasks, and what became of them. All of it can be pickled."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from selfsr_cli.batch.identity import Place
from selfsr_cli.batch.paths import Paths
from selfsr_cli.lazy import lazy
from selfsr_cli.pipeline.operation import Operation
from selfsr_cli.pipeline.sizes import Sizing

if TYPE_CHECKING:
    from selfsr_cli.config.loading import Chosen

STREAM = "-"  # stdin as a source, stdout as an output

Status = Literal["done", "skipped", "failed", "planned", "pruned"]


@dataclass(frozen=True)
class Job:
    """What is the same for every file of a run."""

    chosen: "Chosen"
    operation: Operation = field(default_factory=lambda: Operation(Sizing()))
    format: str | None = None  # for an output that has no suffix to tell it
    quality: int | None = None
    dpi: Literal["keep", "scale"] | float = "keep"
    strip: bool = False
    max_megapixels: float = 2000
    existing: Literal["check", "overwrite", "skip"] = "check"
    keep_times: bool = False
    dry_run: bool = False
    base: str = ""  # where relative paths start, for a process with another working folder

    @lazy
    def asked(self) -> str:
        """All that the user asked for that shapes an output. Changing this text would redo every output there is."""
        dpi = self.dpi if isinstance(self.dpi, str) else float(self.dpi)
        encoding = f"quality={self.quality} dpi={dpi} strip={self.strip}"
        return self.operation.asked(f"{self.chosen.asked} {self.operation.sizing.label} {encoding}")

    def path(self, name: str) -> str:
        return os.path.join(self.base, name) if self.base else name


class Task(NamedTuple):
    """One input and its output, spelled as the user would."""

    source: str
    output: str
    place: Place
    output_is_input: bool = False  # whatever exists at the output's path is one of the run's inputs
    lineage: int = 0  # of the command, for the output's record

    @classmethod
    def between(cls, source: str, output: str) -> "Task":
        real = Paths().real
        place = Place.of(real(os.path.dirname(source)), real(os.path.dirname(output)))
        return cls(source, output, place, os.path.lexists(output) and real(source) == real(output))


class Orphan(NamedTuple):
    """An output whose source is gone."""

    source: str
    output: str
    record: str
    top: str = ""  # the output folder, which stays even if it is emptied


class Outcome(NamedTuple):
    """A line of `--json`."""

    input: str
    output: str | None
    status: Status
    reason: str | None = None  # a few fixed words
    error: str | None = None  # for a failure: the file, the cause and the next step
    seconds: float = 0
    degradation: dict[str, object] | None = None
    notes: tuple[str, ...] = ()  # what the output lacks of its source's metadata


Plan = Iterator[Task | Outcome | Orphan]  # an outcome is an input that has failed or been skipped already


def failure(source: str, output: str | None, reason: str, message: str) -> Outcome:
    return Outcome(source, output, "failed", reason, f"{'stdin' if source == STREAM else source}: {message}")

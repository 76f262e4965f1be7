"""What the commands that write images share: checking their paths, and running their batch."""

import sys
from collections.abc import Callable, Sequence

import click

from selfsr_cli.batch.executors.threads import Threads
from selfsr_cli.batch.job import STREAM, Job
from selfsr_cli.batch.planning.inputs import Selection
from selfsr_cli.batch.planning.names import Naming
from selfsr_cli.batch.planning.plan import plan
from selfsr_cli.batch.run import Executor, run
from selfsr_cli.batch.system import exit_on_signals, usable_cores
from selfsr_cli.cli.reporting import Reporter
from selfsr_cli.errors import SettingsError


def check_paths(inputs: Sequence[str], output: str | None) -> None:
    if "" in (*inputs, output):
        raise click.UsageError("A path is empty. Is a shell variable unset?")


def goes_to_stdout(inputs: Sequence[str], output: str | None) -> bool:
    return output == STREAM or (output is None and STREAM in inputs)


def run_batch(
    job: Job, selection: Selection, naming: Naming, reporter: Reporter, executor: Callable[[], Executor] | None = None
) -> None:
    """`executor` is called once the usage has proved right. By default the files are done on threads."""
    check_paths(selection.named, naming.output)
    if goes_to_stdout(selection.named, naming.output) and not job.dry_run and (not sys.stdout or sys.stdout.isatty()):
        place = "the terminal" if sys.stdout else "a closed stdout"
        raise SettingsError(f"The image would go to {place}. Redirect stdout, or give a file name with -o.")
    with exit_on_signals(), reporter:
        steps = plan(selection, naming, tidy=not job.dry_run)
        run(steps, job, executor() if executor else Threads(job, usable_cores()), reporter)
    if reporter.counts["failed"]:
        raise click.exceptions.Exit(1)

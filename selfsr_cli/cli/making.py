"""What `degrade`, `evaluate` and `compare` share: lossless outputs, under the same rules as those of `upscale`."""

import os
import sys
from collections.abc import Sequence

import click

from selfsr_cli.batch.inputs import Selection
from selfsr_cli.batch.job import STREAM, Job
from selfsr_cli.batch.local import Local
from selfsr_cli.batch.names import Naming, Wish
from selfsr_cli.batch.plan import plan
from selfsr_cli.batch.run import run
from selfsr_cli.batch.system import exit_on_signals, usable_cores
from selfsr_cli.cli.reporting import Reporter
from selfsr_cli.errors import SettingsError
from selfsr_cli.images.formats import FORMATS, format_of_suffix


class LosslessNaming(Naming):
    """PNG, unless -o names a file. A TIFF stays one, for its float values, CMYK and pages."""

    def wish(self, source: str, folder: str, labelled: bool) -> Wish:
        is_tiff = format_of_suffix(os.path.splitext(source)[1]) == FORMATS["tiff"]
        return Naming(self.output, self.label, FORMATS["tiff" if is_tiff else "png"]).wish(source, folder, labelled)


class SheetNaming(Naming):
    """PNG, and labelled under -o too, so that a comparison never takes the place of an upscaled image."""

    def wish(self, source: str, folder: str, labelled: bool) -> Wish:
        return Naming(self.output, self.label, FORMATS["png"]).wish(source, folder, labelled=True)


def check_paths(inputs: Sequence[str], output: str | None) -> None:
    if "" in (*inputs, output):
        raise click.UsageError("A path is empty. Is a shell variable unset?")


def make(job: Job, selection: Selection, naming: Naming, verbose: bool = False) -> None:
    check_paths(selection.named, naming.output)
    if (naming.output == STREAM or (naming.output is None and STREAM in selection.named)) and sys.stdout.isatty():
        raise SettingsError("The image would go to the terminal. Redirect stdout, or give a file name with -o.")
    reporter = Reporter(as_json=False, quiet=False, verbose=verbose, dry_run=False)
    with exit_on_signals(), reporter:
        run(plan(selection, naming), job, Local(job, usable_cores()), reporter)
    if reporter.counts["failed"]:
        raise click.exceptions.Exit(1)

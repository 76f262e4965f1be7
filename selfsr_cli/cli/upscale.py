"""`selfsr upscale`."""

import math
import sys
from contextlib import suppress
from typing import Any, BinaryIO, Literal

import click

from selfsr_cli.cli.options import (
    PATH,
    at_most_one,
    chosen_settings,
    chosen_sizing,
    output_option,
    overwrite_option,
    recursive_option,
    settings_options,
    size_options,
    whole,
)
from selfsr_cli.config.ranges import checked_dpi
from selfsr_cli.images.formats import FORMATS, Format, format_of_suffix


def _format(word: str) -> Format:
    if not (found := format_of_suffix("." + word.removeprefix("."))) or found.name not in FORMATS:
        raise ValueError(f"{word} is not one of {', '.join(FORMATS)}.")
    return found


def _positive(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise ValueError(f"{text} is not a number above 0.")


class _List(click.File):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "-" and sys.stdin is None:
            self.fail("stdin is closed. Pipe the list in, or give a file.", param, ctx)
        return super().convert(value, param, ctx)


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, type=PATH)
@size_options
@output_option("A file, a folder, or - for stdout.  [default: beside the input, as NAME_x2]")
@settings_options()
@recursive_option
@click.option("--exclude", metavar="GLOB", multiple=True, help="Pass over matching files and folders. Repeatable.")
@click.option("--files-from", type=_List("rb"), metavar="FILE", help="Read inputs from FILE, or - for stdin.")
@click.option("-f", "--format", type=_format, metavar="FORMAT", help=f"Convert to one of {', '.join(FORMATS)}.")
@click.option("--quality", type=whole(100), metavar="1..100", help="For lossy formats.  [default: 95]")
@click.option("--dpi", type=checked_dpi, default="keep", metavar="keep|scale|N", help="scale keeps the printed size.")
@click.option("--strip", is_flag=True, help="Remove EXIF (location too), XMP, IPTC, text and comments.")
@click.option("--keep-times", is_flag=True, help="Give each output its source's modification time.")
@click.option("--prune", is_flag=True, help="Delete untouched outputs whose sources have left an input folder.")
@overwrite_option
@click.option("--skip-existing", is_flag=True, help="Skip an input if anything is at its output's path.")
@click.option("--dry-run", is_flag=True, help="Say what would be done, and write nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each input.")
@click.option("-q", "--quiet", is_flag=True, help="Print only failures.")
@click.option("-v", "--verbose", is_flag=True, help="Print a line for each input.")
@click.option("-j", "--jobs", type=whole(1024), metavar="N", help="Cores to use.  [default: all allowed]")
@click.option(
    "--max-megapixels",
    type=_positive,
    default="2000",
    metavar="N",
    help="The limit on one output, frames included.  [default: 2000]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster there; it must share the file system.")
def upscale(
    inputs: tuple[str, ...],
    output: str | None,
    files_from: BinaryIO | None,
    format: Format | None,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Upscale files and folders. A rerun does only what changed. An INPUT of - reads one image from stdin.

    \b
    Examples:
      selfsr upscale in.png -s 3
      selfsr upscale photos/ -r -o large/
      selfsr upscale scans/ --width 4000 -c best
      find . -name '*.jpg' | selfsr upscale --files-from - -o large/ --json
    """
    from selfsr_cli.batch.executors.local import Local
    from selfsr_cli.batch.job import STREAM, Job
    from selfsr_cli.batch.planning.inputs import Selection, parse_list
    from selfsr_cli.batch.planning.names import Naming
    from selfsr_cli.batch.run import Executor
    from selfsr_cli.batch.system import usable_cores
    from selfsr_cli.cli.reporting import Reporter
    from selfsr_cli.cli.running import goes_to_stdout, run_batch
    from selfsr_cli.pipeline.operation import Operation

    if not inputs and not files_from:
        raise click.UsageError("Give at least one INPUT, or --files-from.")
    to_stdout = goes_to_stdout(inputs, output)
    at_most_one({"--overwrite": options["overwrite"], "--skip-existing": options["skip_existing"]})
    at_most_one({"--quiet": options["quiet"], "--verbose": options["verbose"]})
    at_most_one({"an image on stdout": to_stdout, "--json": options["as_json"]})
    at_most_one({"an image on stdin": STREAM in inputs, "--files-from": files_from})
    at_most_one({"stdin or stdout": to_stdout or STREAM in inputs, "--scheduler": scheduler})
    at_most_one({"stdin or stdout": to_stdout or STREAM in inputs, "--keep-times": options["keep_times"]})

    existing: Literal["check", "overwrite", "skip"] = (
        "overwrite" if options["overwrite"] else "skip" if options["skip_existing"] else "check"
    )
    job = Job(
        chosen_settings(options),
        Operation(chosen_sizing(options)),
        format.name if format else None,
        existing=existing,
        **{name: options[name] for name in ("quality", "dpi", "strip", "max_megapixels", "keep_times", "dry_run")},
    )

    def executor() -> Executor:
        if scheduler and not job.dry_run:
            from selfsr_cli.batch.executors.cluster import Cluster

            return Cluster(job, scheduler)
        return Local(job, jobs or usable_cores())

    listed = parse_list(files_from.read()) if files_from else []
    selection = Selection(inputs, listed, options["recursive"], options["exclude"], options["prune"])
    reporter = Reporter(options["as_json"], options["quiet"], options["verbose"], job.dry_run, selection.recursive)
    run_batch(job, selection, Naming(output, job.operation.sizing.label, format), reporter, executor)

"""`selfsr compare`."""

import re
from typing import Any

import click

from selfsr_cli.cli import options


def _crop(text: str) -> tuple[int, ...]:
    if not (match := re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)\+(\d+)\+(\d+)", text)):
        raise ValueError(f"{text} is not a size and a corner such as 120x80+300+200.")
    return tuple(map(int, match.groups()))


@click.command()
@click.argument("source", metavar="INPUT", type=click.Path(dir_okay=False, allow_dash=True, readable=False))
@options.size_options
@options.output_option("A file, a folder, or - for stdout.  [default: beside the input, as NAME_x2_compare.png]")
@options.settings_options(multiple=True)
@click.option("--crop", type=_crop, metavar="WxH+X+Y", help="In input pixels.  [default: the most detailed part]")
@options.overwrite_option
def compare(
    source: str, output: str | None, crop: tuple[int, int, int, int] | None, overwrite: bool, **given: Any
) -> None:
    """Show one crop by Lanczos and by each preset or method.

    It writes one picture, with a labelled panel for each pair of -c and -m.

    \b
    Examples:
      selfsr compare in.png -s 3
      selfsr compare in.png -c fast -c best --crop 120x80+40+20
      selfsr compare in.png -m linear-mapping -m lrmr -o methods.png
      selfsr compare scan.jpg --width 4000 --sharpen 1.5
    """
    from selfsr_cli.batch.job import Job
    from selfsr_cli.batch.planning.inputs import Selection
    from selfsr_cli.cli.reporting import Reporter, on_terminal
    from selfsr_cli.cli.running import run_batch
    from selfsr_cli.evaluation.comparing import Comparing, Crop
    from selfsr_cli.evaluation.names import SheetNaming

    rivals = options.rival_settings(given)
    comparing = Comparing(options.chosen_sizing(given), tuple(rivals.items()), Crop(*crop) if crop else None)
    job = Job(next(iter(rivals.values())), comparing, existing="overwrite" if overwrite else "check")
    naming = SheetNaming(output, f"{comparing.sizing.label}_compare")
    run_batch(job, Selection([source]), naming, Reporter(verbose=on_terminal()))

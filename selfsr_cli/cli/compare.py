"""`selfsr compare`."""

import os
import re

import click

from selfsr_cli.cli import options
from selfsr_cli.config.presets import DEFAULT


def _crop(text: str) -> tuple[int, ...]:
    if not (match := re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)\+(\d+)\+(\d+)", text)):
        raise ValueError(f"{text} is not a size and a corner such as 120x80+300+200.")
    return tuple(map(int, match.groups()))


@click.command()
@click.argument("source", metavar="INPUT", type=click.Path(dir_okay=False, allow_dash=True, readable=False))
@options.scale_option()
@options.output_option("A file, a folder, or - for stdout.  [default: beside the input, as NAME_x2_compare.png]")
@options.method_option(multiple=True)
@options.config_option(multiple=True)
@options.set_option
@click.option("--crop", type=_crop, metavar="WxH+X+Y", help="In input pixels.  [default: the most detailed part]")
@options.overwrite_option
def compare(
    source: str,
    scale: float,
    output: str | None,
    method: tuple[str, ...],
    config: tuple[str, ...],
    overrides: tuple[str, ...],
    crop: tuple[int, int, int, int] | None,
    overwrite: bool,
) -> None:
    """Show one crop by Lanczos and by each preset or method.

    It writes one picture, with a labelled panel for each pair of -c and -m.

    \b
    Examples:
      selfsr compare in.png -s 3
      selfsr compare in.png -c fast -c best --crop 120x80+40+20
      selfsr compare in.png -m linear-mapping -m lrmr -o methods.png
    """
    from selfsr_cli.batch.inputs import Selection
    from selfsr_cli.batch.sizes import Sizing
    from selfsr_cli.cli.reporting import Reporter, on_terminal
    from selfsr_cli.cli.running import run_batch
    from selfsr_cli.config.loading import load_settings
    from selfsr_cli.evaluation.comparing import CompareJob, Crop
    from selfsr_cli.evaluation.names import SheetNaming

    rivals = []
    for name in config or [DEFAULT]:
        for each in method or [None]:
            chosen = load_settings(name, overrides, each)
            rivals.append((f"selfsr {os.path.basename(name)}, {chosen.settings.method}", chosen))
    job = CompareJob(
        rivals[0][1],
        Sizing(scale),
        existing="overwrite" if overwrite else "check",
        rivals=tuple(rivals),
        crop=Crop(*crop) if crop else None,
    )
    naming = SheetNaming(output, f"{job.sizing.label}_compare")
    run_batch(job, Selection([source]), naming, Reporter(verbose=on_terminal()))

"""`selfsr degrade`."""

import math
from typing import Literal

import click

from selfsr_cli.cli.options import (
    PATH,
    config_option,
    output_option,
    overwrite_option,
    recursive_option,
    scale_option,
    set_option,
)


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@scale_option()
@output_option("A file, a folder, or - for stdout.  [default: beside the input, as NAME_div2]")
@config_option()
@set_option
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="Of the noise.  [default: 0]")
@recursive_option
@overwrite_option
def degrade(
    inputs: tuple[str, ...],
    scale: float,
    output: str | None,
    config: str | None,
    overrides: tuple[str, ...],
    seed: int,
    recursive: bool,
    overwrite: bool,
) -> None:
    """Make low-resolution images with the degradation model.

    It applies the `degradation` settings, from blur to compression, where auto stands for clean bicubic.
    Sides are first trimmed to a multiple of the scale.

    \b
    Examples:
      selfsr degrade originals/ -s 3 -o low/
      selfsr degrade in.png --set degradation.blur=1 --set degradation.noise=5
    """
    from selfsr_cli.batch.job import Job
    from selfsr_cli.batch.planning.inputs import Selection
    from selfsr_cli.cli.reporting import Reporter
    from selfsr_cli.cli.running import run_batch
    from selfsr_cli.config.loading import load_settings
    from selfsr_cli.evaluation.degrading import Degrading
    from selfsr_cli.evaluation.names import LosslessNaming
    from selfsr_cli.pipeline.sizes import Sizing

    chosen = load_settings(config, overrides)
    existing: Literal["overwrite", "check"] = "overwrite" if overwrite else "check"
    # Outputs are smaller than inputs, so only memory limits them.
    job = Job(chosen, Degrading(Sizing(scale), seed), max_megapixels=math.inf, existing=existing)
    run_batch(
        job,
        Selection(inputs, recursive=recursive),
        LosslessNaming(output, f"div{scale:g}"),
        Reporter(recursive=recursive),
    )

"""`selfsr evaluate`."""

import math
from typing import Any

import click

from selfsr_cli.cli.options import PATH, output_option, recursive_option, rival_settings, scale_option, settings_options
from selfsr_cli.errors import SettingsError


@click.command()
@click.argument("originals", metavar="ORIGINAL...", nargs=-1, required=True, type=PATH)
@scale_option()
@settings_options(multiple=True)
@click.option("--blind", is_flag=True, help="Keep the degradation from the upscaler, so that it has to estimate it.")
@click.option(
    "--results",
    type=click.Path(exists=True, file_okay=False),
    metavar="FOLDER",
    help="Score another tool's outputs, named like the originals, instead of upscaling.",
)
@click.option(
    "--luma",
    type=click.Choice(["studio", "full", "rgb"], case_sensitive=False),
    default="studio",
    help="Score BT.601 luma on 16..235 or on 0..255, or all three colours.  [default: studio]",
)
@click.option("--border", type=click.IntRange(0), metavar="PIXELS", help="Leave out this edge.  [default: the scale]")
@output_option("Also save the upscaled images in this folder.")
@recursive_option
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each original, then one for the mean.")
def evaluate(
    originals: tuple[str, ...],
    scale: float,
    output: str | None,
    results: str | None,
    border: int | None,
    **options: Any,
) -> None:
    """Degrade originals, upscale them, and score the results.

    It gives PSNR, SSIM and time for each and on average, beside bicubic and Lanczos. The originals are degraded as
    by `selfsr degrade` with the same settings. Each pair of -c and -m gets a column.

    \b
    Examples:
      selfsr evaluate originals/ -s 3 -c fast -c best
      selfsr evaluate originals/ --set degradation.noise=5 --blind --json
      selfsr evaluate originals/ -s 4 --results other-tool/
    """
    from selfsr_cli.batch.system import check_address_space, exit_on_signals, usable_cores

    check_address_space()
    from selfsr_cli.batch.job import STREAM, Outcome, Task
    from selfsr_cli.batch.planning.inputs import Selection
    from selfsr_cli.batch.planning.plan import plan
    from selfsr_cli.cli.reporting import no_images, resume_collecting
    from selfsr_cli.cli.running import check_paths
    from selfsr_cli.cli.scoreboard import Scoreboard
    from selfsr_cli.core.workers import Workers
    from selfsr_cli.evaluation.names import LosslessNaming
    from selfsr_cli.evaluation.scoring import Evaluation, Evaluator

    check_paths(originals, output)
    if STREAM in (*originals, output):
        raise click.UsageError("evaluate takes files and folders, not stdin or stdout.")
    if results and (output or any(options[key] for key in ("blind", "method", "sharpen", "denoise"))):
        raise click.UsageError("--results upscales nothing, so it takes no -o, -m, --blind, --sharpen or --denoise.")
    rivals = rival_settings(options)
    if len(rivals) == 1:
        rivals = {"selfsr": rivals.popitem()[1]}
    elif results or output:
        raise click.UsageError("-o and --results hold one result for each original, so they take one -c and one -m.")
    if len({(chosen.settings.degradation, chosen.settings.edges) for chosen in rivals.values()}) > 1:
        raise click.UsageError(
            "These settings degrade the originals differently, so their scores could not be compared. "
            "Evaluate each alone, or state one degradation for all with --set."
        )
    naming = LosslessNaming(results or output, "evaluated", keeps_books=False)
    planned = plan(Selection(originals, recursive=options["recursive"]), naming, tidy=output is not None)
    steps = [step for step in planned if isinstance(step, Task) or (isinstance(step, Outcome) and step.error)]
    if not steps:
        raise SettingsError(no_images(options["recursive"]))
    evaluator = Evaluator(
        rivals,
        scale,
        options["luma"],
        math.ceil(scale) if border is None else border,
        Workers(usable_cores()),
        blind=options["blind"],
        finds=results is not None,
        saves=output is not None,
    )
    board = Scoreboard([step[0] for step in steps], options["as_json"])
    resume_collecting()
    with exit_on_signals():
        for step in steps:
            board.add(
                Evaluation(step.input, {}, error=step.error) if isinstance(step, Outcome) else evaluator.evaluate(step)
            )
    board.add_mean()
    if board.has_failures:
        raise click.exceptions.Exit(1)

"""The options that several commands share, declared once."""

import os
from collections.abc import Callable, Mapping
from itertools import product
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.shell_completion import CompletionItem

from selfsr_cli.config.presets import DEFAULT, presets, summary
from selfsr_cli.config.ranges import checked_scale
from selfsr_cli.core.settings import METHODS
from selfsr_cli.images.formats import FORMATS

if TYPE_CHECKING:
    from selfsr_cli.config.loading import Chosen
    from selfsr_cli.pipeline.sizes import Sizing

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(allow_dash=True, readable=False)  # a batch reports each bad path and goes on


def _complete_config(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    names = [CompletionItem(name, help=summary(path)) for name, path in presets().items() if name.startswith(typed)]
    return names or [CompletionItem(typed, type="file")]


def _complete_key(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    from selfsr_cli.config import keys

    return [
        CompletionItem(f"{key}=", help=field.meaning)
        for key, field in keys.fields().items()
        if key.startswith(typed) and not keys.is_section(key)
    ]


def scale_option(default: float | None = 2) -> Callable[[Command], Command]:
    """Gives `scale`. With `default=None` a command can tell that it was left out."""
    text = "Any factor above 1, up to 16.  [default: 2]"
    return click.option("-s", "--scale", metavar="FACTOR", type=checked_scale, default=default, help=text)


def whole(most: int) -> Callable[[str], int]:
    """Like click's IntRange, which would clutter the help."""

    def convert(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= most):
            raise ValueError(f"{text} is not a whole number from 1 to {most:,}.")
        return int(text)

    return convert


_side = whole(max(format.longest_side for format in FORMATS.values()))


def _fit(text: str) -> tuple[int, int]:
    width, cross, height = text.lower().partition("x")
    if not (width and cross and height):
        raise ValueError(f"{text} is not a width and a height such as 1920x1080.")
    return _side(width), _side(height)


def _paper(text: str) -> object:
    from selfsr_cli.pipeline.sizes import paper_of

    return paper_of(text)


def size_options(command: Command) -> Command:
    """Gives what `chosen_sizing` takes."""
    width = click.option("--width", type=_side, metavar="PIXELS", help="A target width instead, aspect kept.")
    height = click.option("--height", type=_side, metavar="PIXELS", help="A target height instead, aspect kept.")
    fit = click.option("--fit", type=_fit, metavar="WxH", help="The largest size within this instead, aspect kept.")
    short = click.option("--short-side", type=_side, metavar="PIXELS", help="A target for the shorter side instead.")
    paper = click.option(
        "--print", type=_paper, metavar="WxHcm", help="Paper to fit on instead, at 300 DPI or --dpi. Also mm or in."
    )
    return scale_option(default=None)(width(height(fit(short(paper(command))))))


def chosen_sizing(options: Mapping[str, Any]) -> "Sizing":
    from selfsr_cli.pipeline.sizes import sizing_of

    sides = options["width"], options["height"]
    at_most_one({"--width or --height": any(sides), "--fit": options["fit"]})
    others = options["short_side"], options["print"], options.get("dpi", "keep")
    return sizing_of(options["scale"], options["fit"] or sides, *others)


def at_most_one(given: dict[str, object]) -> None:
    if len(names := [name for name, value in given.items() if value]) > 1:
        raise click.UsageError(f"{names[0]} cannot be combined with {names[1]}.")


def method_option(multiple: bool = False) -> Callable[[Command], Command]:
    """Gives `method`."""
    return click.option(
        "-m",
        "--method",
        type=click.Choice(METHODS, case_sensitive=False),
        multiple=multiple,
        help=f"How detail is predicted; nearest only repeats pixels.{' Repeatable.' * multiple}",
    )


def config_option(multiple: bool = False) -> Callable[[Command], Command]:
    """Gives `config`."""
    return click.option(
        "-c",
        "--config",
        metavar="PRESET|FILE",
        multiple=multiple,
        shell_complete=_complete_config,
        help=f"A preset's name or a YAML file.{' Repeatable.' * multiple}  [default: {DEFAULT}]",
    )


set_option = click.option(
    "--set",
    "overrides",
    metavar="KEY=VALUE",
    multiple=True,
    shell_complete=_complete_key,
    help="Override one setting. Repeatable; `selfsr config show` lists the keys.",
)


def settings_options(multiple: bool = False) -> Callable[[Command], Command]:
    """Gives what `chosen_settings` takes, or with `multiple` what `rival_settings` takes."""
    sharpen = click.option("--sharpen", metavar="0..2", help="0 keeps the softness, 2 is bold.  [default: 1]")
    denoise = click.option("--denoise", metavar="0..2", help="0 keeps grain and compression artefacts.  [default: 1]")
    return lambda command: method_option(multiple)(config_option(multiple)(sharpen(denoise(set_option(command)))))


def chosen_settings(options: Mapping[str, Any]) -> "Chosen":
    from selfsr_cli.config.loading import load_settings

    own = {key: options[key] for key in ("method", "sharpen", "denoise")}
    return load_settings(options["config"], options["overrides"], **own)


def rival_settings(options: Mapping[str, Any]) -> "dict[str, Chosen]":
    """For each pair of -c and -m, by its label."""
    rivals = {}
    for config, method in product(options["config"] or [DEFAULT], options["method"] or [None]):
        chosen = chosen_settings({**options, "config": config, "method": method})
        is_namesake = [os.path.basename(each) for each in set(options["config"])].count(os.path.basename(config)) > 1
        rivals[f"selfsr {config if is_namesake else os.path.basename(config)}, {chosen.settings.method}"] = chosen
    return rivals


def output_option(text: str) -> Callable[[Command], Command]:
    """Gives `output` as typed, so that `-` and a trailing slash can be seen."""
    return click.option("-o", "--output", type=PATH, help=text)


recursive_option = click.option("-r", "--recursive", is_flag=True, help="Enter subfolders, and mirror them.")
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Redo every file, and replace whatever is there but an input."
)

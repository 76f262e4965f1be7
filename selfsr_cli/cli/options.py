"""The options that several commands share, declared once."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from selfsr_cli.config.presets import DEFAULT, presets, summary
from selfsr_cli.config.ranges import checked_scale

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(allow_dash=True, readable=False)  # a batch reports each bad path and goes on
METHODS = ("linear-mapping", "lrmr", "nearest")  # the schema's, repeated so that help need not import pydantic


def _complete_config(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    names = [CompletionItem(name, help=summary(path)) for name, path in presets().items() if name.startswith(typed)]
    return names or [CompletionItem(typed, type="file")]


def _complete_key(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    from selfsr_cli.config import keys

    return [
        CompletionItem(f"{key}=", help=field.description)
        for key, field in keys.fields().items()
        if key.startswith(typed) and not keys.is_section(key)
    ]


def scale_option(default: float | None = 2) -> Callable[[Command], Command]:
    """Gives `scale`. With `default=None` a command can tell that it was left out."""
    text = "Any factor above 1, up to 16.  [default: 2]"
    return click.option("-s", "--scale", metavar="FACTOR", type=checked_scale, default=default, help=text)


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


def settings_options(command: Command) -> Command:
    """Gives `method`, `config` and `overrides`, as `load_settings` takes them."""
    return method_option()(config_option()(set_option(command)))


def output_option(text: str) -> Callable[[Command], Command]:
    """Gives `output` as typed, so that `-` and a trailing slash can be seen."""
    return click.option("-o", "--output", type=PATH, help=text)


recursive_option = click.option("-r", "--recursive", is_flag=True, help="Enter subfolders, and mirror them.")
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Redo every file, and replace whatever is there but an input."
)

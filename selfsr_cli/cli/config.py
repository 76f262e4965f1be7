"""`selfsr config`."""

from typing import Any

import click

from selfsr_cli.cli.options import chosen_settings, settings_options
from selfsr_cli.config.presets import presets, summary


@click.group()
def config() -> None:
    """List the presets, or print the settings in force.

    \b
    Examples:
      selfsr config list
      selfsr config show -c best > mine.yaml
    """


@config.command("list")
def list_presets() -> None:
    """List the presets that -c takes.

    \b
    Example:
      selfsr config list
    """
    width = max(map(len, presets()))
    for name, path in presets().items():
        click.echo(f"{name:<{width}}  {summary(path)}")


@config.command()
@settings_options()
def show(**options: Any) -> None:
    """Print the settings in force as YAML that can be saved and edited.

    \b
    Example:
      selfsr config show -c best --set edges=wrap > mine.yaml
      selfsr upscale in.png -c mine.yaml
    """
    from selfsr_cli.config.printing import as_yaml

    click.echo(as_yaml(chosen_settings(options).settings))

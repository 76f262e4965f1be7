"""The `selfsr` command, and the one place where errors become messages and exit statuses."""

from importlib import import_module
from typing import Any

import click

from selfsr_cli.errors import SelfsrError

# Each is the function of that name in the module of that name, imported only when it is wanted.
COMMANDS = ("upscale", "compare", "degrade", "evaluate", "config")
INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(f"selfsr_cli.cli.{name}"), name) if name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SelfsrError as error:
            click.echo("Error: " + str(error).replace("\n", "\n       "), err=True)
            ctx.exit(error.exit_status)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


@click.group(
    "selfsr", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="selfsr", message="selfsr %(version)s")
def main() -> None:
    """Upscale images by learning from each image itself.

    \b
    Examples:
      selfsr upscale in.png -s 3
      selfsr upscale photos/ -r -o large/
    """

"""The `selfsr` command, and the one place where errors become messages and exit statuses."""

from contextlib import suppress
from typing import Any, NoReturn

import click

from selfsr_cli.cli.compare import compare
from selfsr_cli.cli.config import config
from selfsr_cli.cli.degrade import degrade
from selfsr_cli.cli.evaluate import evaluate
from selfsr_cli.cli.upscale import upscale
from selfsr_cli.errors import INTERRUPTED, SelfsrError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # by importance, not by name

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SelfsrError as error:
            _fail(str(error), error.exit_status)
        except BrokenPipeError:  # click ends quietly, as `| head` expects
            raise
        except OSError as error:  # such as a log on a full disk; one image's fault never gets this far
            _fail(f"{error.filename or 'cannot go on'}: {error.strerror or error}.\nPut that right, then rerun.", 1)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


def _fail(message: str, status: int) -> NoReturn:
    from selfsr_cli.cli.reporting import error_text

    with suppress(OSError):
        click.echo(error_text(message), err=True)
    raise click.exceptions.Exit(status)


@click.group(
    "selfsr",
    cls=_Commands,
    commands=[upscale, compare, degrade, evaluate, config],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="selfsr", message="selfsr %(version)s")
def main() -> None:
    """Upscale images by learning from each image itself.

    \b
    Examples:
      selfsr upscale in.png -s 3
      selfsr upscale photos/ -r -o large/
    """

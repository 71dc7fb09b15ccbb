"""The entry point. Commands import NumPy and the rest only when they run, so that `--help` is quick."""

import io
import os
import sys
from importlib import import_module
from pathlib import Path

import click

from attrstudio import __version__
from attrstudio.base.errors import AttrstudioError

# Each is a module of this package with a `command`.
COMMANDS = (
    "demo",
    "learn",
    "inspect",
    "apply",
    "search",
    "evaluate",
    "repeat",
    "review",
    "collect",
    "crf",
    "cache",
)


@click.command()
@click.argument("project", required=False, type=click.Path(exists=True, path_type=Path))
def _window(project: Path | None) -> None:
    from attrstudio.gui.launch import open_window

    open_window(project)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"attrstudio.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in COMMANDS:
            return super().resolve_command(ctx, args)
        if not Path(args[0]).exists():
            raise click.UsageError(f"{args[0]} is neither a command nor a project file.", ctx)
        return "", _window, args


@click.group(cls=_Commands, invoke_without_command=True, subcommand_metavar="[PROJECT | COMMAND [ARGS]...]")
@click.version_option(__version__)
@click.pass_context
def cli(context: click.Context) -> None:
    """Learn a visual attribute from two folders of pictures, and see where it lies in new ones.

    Without a command, the window opens, on PROJECT if one is named.
    """
    if context.invoked_subcommand is None:
        context.invoke(_window)


def main(arguments: list[str] | None = None) -> None:
    # We run one picture per core, and BLAS's idle threads would spin against that.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a file name's letters
    try:
        cli.main(arguments, "attrstudio", standalone_mode=False)
    except click.ClickException as error:
        click.echo(f"attrstudio: {error.format_message()}", err=True)
        sys.exit(error.exit_code)
    except (AttrstudioError, OSError) as error:  # such as a full disk under standard output
        click.echo(f"attrstudio: {error}", err=True)
        sys.exit(1)
    except UnicodeEncodeError as error:
        near = error.object[max(error.start - 30, 0) : error.end + 30]
        click.echo(f"attrstudio: {near!r} is not UTF-8 text. Please spell it another way.", err=True)
        sys.exit(1)
    except click.Abort:
        click.echo("attrstudio: cancelled.", err=True)
        sys.exit(130)

"""Arguments and flags that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.settings import describe


class _NewPath(click.Path):
    """A place that cannot be written is refused before the work, which may take hours."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        folder = path.absolute() if self.dir_okay else path.absolute().parent
        nearest = next((each for each in (folder, *folder.parents) if os.path.lexists(each)), folder)
        if not os.path.isdir(nearest):  # noqa: PTH112 (never raises)
            raise AttrstudioError(f"Cannot write {path}: {nearest} is not a folder.")
        if not os.access(nearest, os.W_OK):
            raise AttrstudioError(f"Cannot write {path}: {nearest} is read-only.")
        return path


EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = _NewPath(dir_okay=False, path_type=Path)
NEW_FOLDER = _NewPath(file_okay=False, path_type=Path)


def settings_flags(kind: type, *only: str) -> Callable[[Any], Any]:
    """A flag for each field of a settings class, or for the named ones. Each arrives by its field's name."""

    def decorate(command: Any) -> Any:
        for name, description in reversed(describe(kind).items()):
            if only and name not in only:
                continue
            default, flag = getattr(kind, name), "--" + name.replace("_", "-")
            details: dict[str, Any] = {"help": description.help, "default": default}
            if isinstance(default, bool):
                details["is_flag"] = True
                flag = f"{flag}/--no-{flag[2:]}" if default else flag
            else:
                details["type"] = click.Choice(description.choices) if description.choices else type(default)
                details |= {"multiple": isinstance(default, tuple), "show_default": True}
            command = click.option(flag, name, **details)(command)
        return command

    return decorate

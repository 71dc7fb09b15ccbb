"""List what a source's folder holds, and compare paths that other machines wrote."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from attrstudio.base.errors import AttrstudioError
from attrstudio.images.find import is_hidden

Parts = tuple[str, ...]


def children(folder: Path) -> tuple[list[Path], list[Path]]:
    """Its folders and its files, in name order."""
    try:
        with os.scandir(folder) as entries:
            listed = sorted((entry.name, entry.is_dir()) for entry in entries if not is_hidden(entry.name))
    except OSError as error:
        raise AttrstudioError(f"Cannot open {folder}: {error.strerror}.") from error
    return [folder / n for n, is_dir in listed if is_dir], [folder / n for n, is_dir in listed if not is_dir]


def walk(folder: Path, above: tuple[str, ...] = ()) -> Iterator[Path]:
    """Every file below the folder. Two links to one file both count, since each gives it a label.

    A folder inside it that cannot be opened is listed in place of its files.
    """
    real = os.path.realpath(folder)
    if real in above:
        return
    try:
        folders, files = children(folder)
    except AttrstudioError:
        if not above:
            raise
        folders, files = [], [folder]
    yield from files
    for child in folders:
        yield from walk(child, (*above, real))


def path_parts(path: str) -> Parts:
    """The same whichever system wrote the path: Windows has backslashes, and macOS splits accents off."""
    return PureWindowsPath(unicodedata.normalize("NFC", path)).parts


def shared_ending(first: Parts, second: Parts) -> int:
    """How many parts two paths have in common, counted from their ends."""
    return len(os.path.commonprefix([first[::-1], second[::-1]]))  # noqa: RUF071

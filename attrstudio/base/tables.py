"""CSV files that survive a visit to a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from attrstudio.base.atomic import atomic_file
from attrstudio.base.errors import AttrstudioError

if TYPE_CHECKING:
    from _csv import Reader

MAX_TABLE_BYTES = 64 * 2**20
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_DELIMITERS = ",;\t"

Rows = list[tuple[int, dict[str, str]]]


class MissingColumns(AttrstudioError):
    """The file is not the kind of table that was asked for."""


def _as_text(cell: object) -> object:
    """Quote text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _from_text(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(cell) for cell in row] for row in (columns, *rows))
    with atomic_file(path) as file:
        # Excel needs the byte order mark to read UTF-8.
        file.write(text.getvalue().encode("utf-8-sig", "backslashreplace"))


def read_text(path: Path, limit: int = MAX_TABLE_BYTES) -> str:
    try:
        if path.stat().st_size > limit:
            raise AttrstudioError(f"{path} is over the limit of {limit >> 20} MB for this kind of file.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise AttrstudioError(f"Cannot open {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        choice = '"CSV UTF-8"' if path.suffix.lower() in (".csv", ".tsv", ".txt") else "UTF-8"
        raise AttrstudioError(f"{path} is not UTF-8 text. Save it as {choice}.") from error


def read_table(path: Path, required: Sequence[str | tuple[str, ...]]) -> Rows:
    """Each row's line number and its cells by lower-case column name.

    The header is the first row that has all the `required` columns; it also settles the delimiter.
    A tuple stands for a column that may have any of those names.
    """
    choices = [(each,) if isinstance(each, str) else each for each in required]
    # A quote that is left open in the last row runs into the added line, as it would into a row.
    lines = [f"{line}\n" for line in read_text(path).split("\n")] + ["\n"]
    for delimiter in _DELIMITERS:
        reader = _reader(lines, delimiter)
        with suppress(csv.Error):  # with this delimiter, it is no table
            for header in reader:
                names = _names(header)
                if all(set(each) & set(names) for each in choices):
                    if twice := [name for each in choices for name in each if names.count(name) > 1]:
                        raise AttrstudioError(f"{path} has two columns named {twice[0]}. Rename one.")
                    return list(_rows(path, lines, reader.line_num, delimiter, names))
    raise MissingColumns(f"{path} needs a header row with the columns {', '.join(c[0] for c in choices)}.")


def _reader(lines: Sequence[str], delimiter: str, strict: bool = False) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=strict)


def _names(header: list[str]) -> list[str]:
    return [name.strip().lstrip("\ufeff").lower() for name in header]


def _rows(
    path: Path, lines: list[str], above: int, delimiter: str, names: list[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    reader, start = _reader(lines[above:], delimiter), above
    try:
        for row in reader:
            own = lines[start : above + reader.line_num]
            if len(own) > 1:
                _check_quotes(own, delimiter, len(names))
            if any(cell.strip() for cell in row[len(names) :]):
                raise AttrstudioError(
                    f"{path}, line {start + 1}: the row has more cells than the header. "
                    f"Put quotes around a cell with {delimiter!r} in it."
                )
            if any(cell.strip() for cell in row) and _names(row) != names:  # joined tables repeat the header
                cells = {name: _from_text(cell.strip()) for name, cell in zip(names, row, strict=False)}
                yield start + 1, dict.fromkeys(names, "") | cells
            start += len(own)
    except csv.Error as error:
        cause = 'a quote (") is never closed' if '"' in lines[start] else str(error)
        raise AttrstudioError(f"{path}, line {start + 1}: {cause}.") from error


def _check_quotes(lines: list[str], delimiter: str, columns: int) -> None:
    """A cell may hold line breaks. But where each line is a whole row, two stray quotes have paired up."""
    next(_reader(lines, delimiter, strict=True))
    if columns > 1 and all(line.count(delimiter) >= columns - 1 for line in lines if line.strip()):
        raise csv.Error

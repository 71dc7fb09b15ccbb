"""CSV files that survive a visit to a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.storage import atomic_file

MAX_TABLE_BYTES = 64 * 2**20
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_DELIMITERS = ",;\t"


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


def read_table(path: Path, required: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number and its cells by lower-case column name.

    The header is the first row that has all the `required` columns; it also settles the delimiter.
    """
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise AttrstudioError(f"{path} is over the limit of {MAX_TABLE_BYTES >> 20} MB for a table.")
        text = path.read_text(encoding="utf-8-sig")
        for delimiter in _DELIMITERS:
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
            for header in reader:
                names = [name.strip().lower() for name in header]
                if set(required) <= set(names):
                    rows = [(reader.line_num, row) for row in reader if any(cell.strip() for cell in row)]
                    return [(line, _cells(names, row)) for line, row in rows]
    except OSError as error:
        raise AttrstudioError(f"Cannot open {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise AttrstudioError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except csv.Error as error:
        raise AttrstudioError(f"{path} is not a CSV file: {error}.") from error
    raise AttrstudioError(f"{path} needs a header row with the columns {', '.join(required)}.")


def _cells(names: list[str], row: list[str]) -> dict[str, str]:
    cells = {name: _from_text(cell.strip()) for name, cell in zip(names, row, strict=False)}
    return dict.fromkeys(names, "") | cells

"""The record of where a folder's pictures came from. It lets a collection resume, and gives the credits."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.outputs import Outputs, is_table_of
from attrstudio.base.storage import FileFormat
from attrstudio.base.tables import read_table, write_table

RECORD_NAME = ".attrstudio-collection"
CREDITS_NAME = "credits.csv"
_SPARE_NAMES = tuple(f"credits-{number}.csv" for number in range(2, 10))
_COLUMNS = ("query", "rank", "source", "title", "author", "licence", "licence_url", "page_url")


@dataclass(frozen=True)
class Credit:
    file: str  # its name in the folder
    digest: str
    query: str
    rank: int
    source: str  # the service's title
    id: str  # within the service
    title: str
    author: str
    licence: str
    licence_url: str
    page_url: str


_RECORD = FileFormat("collection record", list[Credit])


def read_record(folder: Path) -> list[Credit]:
    return _RECORD.load(folder / RECORD_NAME) if (folder / RECORD_NAME).exists() else []


def save_record(credits: list[Credit], folder: Path) -> Path:
    """Returns the table of credits. It takes a spare name if the usual file is open, or is a person's."""
    _RECORD.save(credits, folder / RECORD_NAME)
    present = {credit.file: credit for credit in credits if (folder / credit.file).exists()}
    names, errors = [CREDITS_NAME, *_SPARE_NAMES], []
    with Outputs(folder, partial(_holds_only, credits)) as outputs:
        while names:
            try:
                with outputs.writing(name := names.pop(0)):
                    write_credits(present, folder / name)
            except AttrstudioError as error:
                errors.append(error)
            else:
                with suppress(AttrstudioError):
                    outputs.remove(*filter(outputs.is_recorded, names))  # they are out of date
                return folder / name
    raise errors[0]


def _holds_only(credits: list[Credit], path: Path) -> bool:
    """Whether this is a table as version 0.1.0 wrote it, with nothing that the record lacks."""
    known = {tuple(str(cell).strip() for cell in _row(credit.file, credit)) for credit in credits}
    return is_table_of(path, "path", *_COLUMNS) and all(
        tuple(row.values()) in known for _, row in read_table(path, _COLUMNS)
    )


def credits_beside(paths: Iterable[Path]) -> dict[str, Credit]:
    """By digest, the credits of all that was collected into these files' folders."""
    folders = {path.parent for path in paths}
    return {credit.digest: credit for folder in folders for credit in read_record(folder)}


def write_credits(by_path: Mapping[str, Credit], path: Path) -> None:
    write_table(path, ("path", *_COLUMNS), (_row(name, credit) for name, credit in by_path.items()))


def _row(name: str, credit: Credit) -> list[object]:
    return [name, *(getattr(credit, column) for column in _COLUMNS)]

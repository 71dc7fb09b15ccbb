"""The record of where a folder's pictures came from. It lets a collection resume, and gives the credits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from attrstudio.base.storage import FileFormat
from attrstudio.base.tables import write_table

RECORD_NAME = ".attrstudio-collection"
CREDITS_NAME = "credits.csv"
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


def save_record(credits: list[Credit], folder: Path) -> None:
    _RECORD.save(credits, folder / RECORD_NAME)
    present = {credit.file: credit for credit in credits if (folder / credit.file).exists()}
    write_credits(present, folder / CREDITS_NAME)


def credits_beside(paths: Iterable[Path]) -> dict[str, Credit]:
    """By digest, the credits of all that was collected into these files' folders."""
    folders = {path.parent for path in paths}
    return {credit.digest: credit for folder in folders for credit in read_record(folder)}


def write_credits(by_path: Mapping[str, Credit], path: Path) -> None:
    rows = ([name, *(getattr(credit, column) for column in _COLUMNS)] for name, credit in by_path.items())
    write_table(path, ("path", *_COLUMNS), rows)

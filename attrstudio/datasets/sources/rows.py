"""What a file of labels says, before its pictures are found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import read_text

MAX_LABEL_BYTES = 256 * 2**20


class NoLabels(AttrstudioError):
    """The file is of another kind, rather than a damaged file of labels."""


@dataclass(frozen=True)
class Row:
    reference: str  # a path or an address, as written
    labels: tuple[str, ...]
    split: str = ""
    folders: tuple[str, ...] = ()  # where the format keeps its pictures, from the file of labels


def read_json(path: Path) -> Any:
    return parse_json(read_text(path, MAX_LABEL_BYTES), str(path))


def parse_json(text: str, where: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise AttrstudioError(f"{where} is damaged or cut off: {error}.") from error

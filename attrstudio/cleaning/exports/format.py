"""What an export format says: where each picture goes, and which files describe them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class Exported:
    picture: Picture
    path: str  # inside the export, with forward slashes
    label: str  # final; "" for none
    given: str
    split: str  # safe as a folder's name; "" for none


@dataclass(frozen=True)
class Format:
    title: str
    folder: str  # of a picture, with the fields {split} and {label}
    write_labels: Callable[[Sequence[Exported], Path], None] = lambda pictures, folder: None
    holds_unlabelled: bool = True  # otherwise such pictures lie apart from the set
    default_split: str = ""  # for formats in which every picture needs one


def classes_of(pictures: Sequence[Exported]) -> list[str]:
    return sorted({each.label for each in pictures} - {""})

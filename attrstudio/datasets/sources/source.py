"""A labelled set as it came in, with a record of every file, so that an export can account for each."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from attrstudio.datasets.labelled import NEGATIVE, POSITIVE, LabelledSet
from attrstudio.images.find import Skipped
from attrstudio.images.picture import Picture

AS_CLASS = " (class)"
_LIKE_A_DECISION = re.compile(r"(exclude|unsure)( \(class\))*")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]+")  # XML cannot hold them


@dataclass(frozen=True)
class SourceFile:
    """A file, or a row that names one. A file with several labels has a record for each."""

    path: str  # from the source's folder, with forward slashes; as the row gave it where no file was found
    label: str  # as given; "" for none
    split: str  # such as "train"; "" for none
    digest: str  # "" where it was skipped
    skipped: str = ""  # why

    def __post_init__(self) -> None:
        # A name that is not valid Unicode could be neither saved nor printed.
        for field in fields(self):
            text = getattr(self, field.name)
            if not text.isascii():
                object.__setattr__(self, field.name, text.encode(errors="backslashreplace").decode())

    @property
    def class_name(self) -> str:
        return class_name(self.label)


@dataclass(frozen=True)
class Source:
    name: str
    labelled: (
        LabelledSet  # its classes in name order, or positives first; pictures without a label are `unsorted`
    )
    files: tuple[SourceFile, ...]

    @classmethod
    def from_records(
        cls, name: str, files: Iterable[SourceFile], pictures: Mapping[str, Picture]
    ) -> "Source":
        """From stored records, and their pictures by digest."""
        return cls.from_pairs(name, ((file, pictures.get(file.digest)) for file in files))

    @classmethod
    def from_pairs(cls, name: str, pairs: Iterable[tuple[SourceFile, Picture | None]]) -> "Source":
        files, classes = [], defaultdict(list)
        for file, picture in pairs:
            files.append(file)
            if picture:
                classes[file.class_name].append(picture)
        unsorted = tuple(classes.pop("", ()))
        names = sorted(
            classes, key=lambda n: (n.casefold(), n), reverse=classes.keys() == {POSITIVE, NEGATIVE}
        )
        ordered = {label: tuple(classes[label]) for label in names}
        return cls(name, LabelledSet(ordered, unsorted=unsorted), tuple(files))

    @classmethod
    def from_labelled(cls, name: str, labelled: LabelledSet, skipped: Iterable[Skipped] = ()) -> "Source":
        """For pictures that were gathered from anywhere, as an attribute's are."""
        groups = {**labelled.classes, "": labelled.unsorted}
        listed = [(str(p.path), label, p.digest, "") for label, group in groups.items() for p in group]
        listed += [(each.path, "", "", each.reason) for each in skipped]
        shared = len(os.path.commonprefix([Path(path).parent.parts for path, *_ in listed]))  # noqa: RUF071
        files = (
            SourceFile("/".join(Path(path).parts[max(shared, Path(path).is_absolute()) :]), label, "", *rest)
            for path, label, *rest in listed
        )
        return cls(name, labelled, tuple(files))

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return tuple(dict.fromkeys(Skipped(file.path, file.skipped) for file in self.files if file.skipped))


def class_name(label: str) -> str:
    """A label as a review knows it: spelt alike on every system, and never taken for a decision."""
    label = _CONTROLS.sub(" ", unicodedata.normalize("NFC", label)).strip()
    return label + AS_CLASS if _LIKE_A_DECISION.fullmatch(label) else label


def given_name(name: str) -> str:
    """The label that a class is exported under."""
    return name.removesuffix(AS_CLASS) if _LIKE_A_DECISION.fullmatch(name) else name

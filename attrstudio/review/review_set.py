"""What can be said of two folders without learning: faulty files, copies and embeddings."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, counted, ignore, span
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.features.duplicates import duplicate_groups, fingerprint
from attrstudio.images.picture import Picture
from attrstudio.review.decisions import POSITIVE
from attrstudio.review.embeddings import comparable, histogram_embedding, network_embedding

TINY = 32  # pixels on the shorter side
_BLANK = 8  # the range of every colour channel, out of 255


@dataclass(frozen=True, eq=False)
class ReviewEntry:
    """One distinct picture."""

    files: tuple[tuple[Picture, str], ...]  # each identical file with its folder's label, positives first
    readable: bool
    problem: str  # "Tiny: 8 × 8 pixels.", or ""
    pixels: int
    original: int  # the same for near duplicates

    @property
    def picture(self) -> Picture:
        return self.files[0][0]

    @property
    def digest(self) -> str:
        return self.picture.digest

    @property
    def label(self) -> str:
        return self.files[0][1]

    @property
    def labels(self) -> set[str]:
        return {label for _, label in self.files}


@dataclass(frozen=True, eq=False)
class ReviewSet:
    entries: tuple[ReviewEntry, ...]
    embeddings: Array  # a row per entry; the product of two is their similarity

    @cached_property
    def places(self) -> dict[str, int]:
        return {entry.digest: place for place, entry in enumerate(self.entries)}

    @cached_property
    def positive(self) -> Array:
        return np.array([entry.label == POSITIVE for entry in self.entries], bool)

    @cached_property
    def duplicates(self) -> dict[int, list[ReviewEntry]]:
        """By `ReviewEntry.original`, each picture that is there more than once; its largest version first."""
        groups = defaultdict(list)
        for entry in sorted(self.entries, key=lambda entry: -entry.pixels):
            groups[entry.original].append(entry)
        return {key: group for key, group in groups.items() if len(group) > 1 or len(group[0].files) > 1}

    def entry(self, digest: str) -> ReviewEntry:
        return self.entries[self.places[digest]]

    def versions(self, entry: ReviewEntry) -> list[ReviewEntry]:
        return self.duplicates.get(entry.original, [entry])

    def straddles(self, entry: ReviewEntry) -> bool:
        """Whether the picture, or a copy, lies in both folders."""
        return len(set().union(*(version.labels for version in self.versions(entry)))) > 1

    def check_distinct(self) -> None:
        if self.entries and all(len(entry.labels) > 1 for entry in self.entries):
            raise AttrstudioError("The positive and the negative pictures are the same. Choose two sets.")


def describe_set(
    labelled: LabelledSet,
    deep: bool,
    observer: Observer = ignore,
    executor: Executor = LOCAL,
) -> ReviewSet:
    files = defaultdict(list)
    for label, pictures in labelled.classes.items():
        for picture in pictures:
            files[picture].append((picture, label))
    results = executor.map(partial(_measure, deep), files)
    measured = list(counted(results, len(files), "Comparing pictures", span(observer, 0, 0.9)))
    originals = duplicate_groups(files, span(observer, 0.9, 1))
    entries = tuple(
        ReviewEntry(tuple(copies), vectors is not None, problem, pixels, originals[picture.digest])
        for (picture, copies), (vectors, problem, pixels) in zip(files.items(), measured, strict=True)
    )
    readable = [vectors for vectors, _, _ in measured if vectors is not None]
    kinds = [comparable(np.array(kind)) for kind in zip(*readable, strict=True)]
    embeddings = np.zeros((len(entries), sum(kind.shape[1] for kind in kinds)), np.float32)
    if kinds:
        embeddings[[entry.readable for entry in entries]] = np.hstack(kinds) / np.sqrt(len(kinds))
    return ReviewSet(entries, embeddings)


def _measure(deep: bool, picture: Picture) -> tuple[list[Array] | None, str, int]:
    try:
        marks = fingerprint(picture)
        vectors = [embed(picture).vector for embed in (histogram_embedding, network_embedding)[: 1 + deep]]
    except UnreadableImage as error:
        return None, f"Unreadable: {error.reason}.", 0
    width, height = marks.size.tolist()
    if min(width, height) < TINY:
        return vectors, f"Tiny: {width} × {height} pixels.", width * height
    return vectors, "Blank: all one colour." if marks.spread < _BLANK else "", width * height

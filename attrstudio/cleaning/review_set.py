"""What can be said of a labelled set without learning: faulty files, copies and embeddings."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, counted, ignore, span
from attrstudio.cleaning import embeddings as embed
from attrstudio.cleaning.junk import Quality, problems, quality, remoteness
from attrstudio.datasets.labelled import NEGATIVE, POSITIVE, LabelledSet
from attrstudio.features.duplicates import duplicate_groups, fingerprint
from attrstudio.features.neighbours import nearest
from attrstudio.features.networks import weights
from attrstudio.features.networks.siglip2_text import word_vector
from attrstudio.images.picture import Picture

NEIGHBOURS = 32
_HISTOGRAMS = "histograms"  # the view that needs no download
_Embed = Callable[[Picture], embed.Embedding]


@dataclass(frozen=True, eq=False)
class ReviewEntry:
    """One distinct picture."""

    files: tuple[tuple[Picture, str], ...]  # each identical file with its label, in the classes' order
    readable: bool
    problem: str  # "Tiny: 8 × 8 pixels.", or ""
    width: int
    height: int
    bytes: int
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

    @property
    def pixels(self) -> int:
        return self.width * self.height


@dataclass(frozen=True, eq=False)
class ReviewSet:
    classes: tuple[str, ...]
    entries: tuple[ReviewEntry, ...]
    embeddings: Array  # a row per entry; the product of two is their similarity
    remoteness: Array  # per entry: in standard deviations, how unlike it is to every class
    neighbours: Array  # entries × NEIGHBOURS: the places of the most similar, nearest first
    similarity: Array  # to each of those; −∞ where there are too few
    views: Mapping[str, slice] = field(default_factory=dict)  # the columns of each kind of embedding
    words: Array | None = None  # entries × classes: the cosine between the picture and the class's name

    @property
    def is_attribute(self) -> bool:
        return _is_attribute(self.classes)

    @cached_property
    def places(self) -> dict[str, int]:
        return {entry.digest: place for place, entry in enumerate(self.entries)}

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.classes)}

    @cached_property
    def given(self) -> Array:
        """The number of each entry's label."""
        return np.array([self.numbers[entry.label] for entry in self.entries], int)

    @cached_property
    def readable(self) -> Array:
        return np.array([entry.readable for entry in self.entries], bool)

    @cached_property
    def faulty(self) -> Array:
        return np.array([bool(entry.problem) for entry in self.entries], bool)

    @cached_property
    def unfit(self) -> Array:
        """Faulty, and so wrong in its class. A blank or a card does lack an attribute, though."""
        lacking = self.given == (self.numbers[NEGATIVE] if self.is_attribute else -1)
        return self.faulty & ~(lacking & self.readable)

    @cached_property
    def duplicates(self) -> dict[int, list[ReviewEntry]]:
        """By `ReviewEntry.original`, each picture that is there more than once; its best version first."""
        groups = defaultdict(list)
        for entry in sorted(self.entries, key=lambda e: (bool(e.problem), -e.pixels, -e.bytes)):
            groups[entry.original].append(entry)
        return {key: group for key, group in groups.items() if len(group) > 1 or len(group[0].files) > 1}

    @cached_property
    def best(self) -> Array:
        """The place of each entry's best version."""
        return np.array([self.places[self.versions(entry)[0].digest] for entry in self.entries], int)

    @cached_property
    def conflicts(self) -> tuple[ReviewEntry, ...]:
        """The very same file lies in several classes."""
        return tuple(entry for entry in self.entries if len(entry.labels) > 1)

    @cached_property
    def straddling(self) -> Array:
        """Whether each entry, or a copy of it, lies in several classes."""
        split = {k for k, group in self.duplicates.items() if len({n for e in group for n in e.labels}) > 1}
        return np.array([entry.original in split for entry in self.entries], bool)

    def entry(self, digest: str) -> ReviewEntry:
        return self.entries[self.places[digest]]

    def versions(self, entry: ReviewEntry) -> list[ReviewEntry]:
        return self.duplicates.get(entry.original, [entry])

    def straddles(self, entry: ReviewEntry) -> bool:
        return bool(self.straddling[self.places[entry.digest]])

    def check_distinct(self) -> None:
        if self.entries and len(self.conflicts) == len(self.entries):
            if self.is_attribute:
                raise AttrstudioError("The positive and the negative pictures are the same. Choose two sets.")
            raise AttrstudioError("Every picture lies in several classes, so there is nothing to judge by.")


def _is_attribute(classes: Collection[str]) -> bool:
    return set(classes) == {POSITIVE, NEGATIVE}


def networks_for(classes: Collection[str], deep: bool) -> tuple[str, ...]:
    """The backbones with which these classes are judged best."""
    return ("dinov2", "siglip2", "siglip2-text")[: deep * (1 if _is_attribute(classes) else 3)]


def as_words(name: str) -> str:
    """ "03_RedShirt" is "Red Shirt". Without a run of letters a name says nothing."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]", " ", name)
    return " ".join(word for word in spaced.split() if not re.fullmatch(r"[a-z]?\d+", word))[:200]


def describe_set(
    labelled: LabelledSet,
    deep: bool,
    observer: Observer = ignore,
    executor: Executor = LOCAL,
) -> ReviewSet:
    """With `deep` it needs DINOv2, and uses SigLIP 2 and its words if they are on this disk."""
    classes, files = tuple(labelled.classes), defaultdict(list)
    for label, pictures in labelled.classes.items():
        for picture in pictures:
            files[picture].append((picture, label))
    ready = [name for name in networks_for(classes, deep)[1:] if not weights.missing([name])]
    kinds: dict[str, _Embed] = {_HISTOGRAMS: embed.histogram_embedding}
    if deep:
        kinds["dinov2"] = embed.texture_embedding if _is_attribute(classes) else embed.dinov2_embedding
    if "siglip2" in ready:
        kinds["siglip2"] = embed.siglip2_embedding
    results = executor.map(partial(_measure, tuple(kinds.values())), files)
    measured = list(counted(results, len(files), "Comparing pictures", span(observer, 0, 0.85)))
    originals = duplicate_groups(files, span(observer, 0.85, 0.93))
    entries = _entries(list(map(tuple, files.values())), measured, originals)
    vectors = {
        kind: np.array([each.vectors[column] for each in measured if isinstance(each, _Measured)])
        for column, kind in enumerate(kinds)
    }
    names = None
    if "siglip2-text" in ready:
        listed = counted(classes, len(classes), "Reading the classes' names", span(observer, 0.93, 0.96))
        names = np.array([word_vector(as_words(name)) for name in listed])
    return assemble(classes, entries, vectors, names, span(observer, 0.96, 1))


def assemble(
    classes: tuple[str, ...],
    entries: tuple[ReviewEntry, ...],
    vectors: Mapping[str, Array],
    names: Array | None,
    observer: Observer = ignore,
) -> ReviewSet:
    """`vectors` have a row for each readable entry. `names` are classes × 768, in SigLIP 2's space."""
    readable = np.array([entry.readable for entry in entries], bool)
    vectors = vectors if readable.any() else {}
    ends = np.cumsum([0, *(each.shape[1] for each in vectors.values())]).tolist()
    views = dict(zip(vectors, map(slice, ends, ends[1:]), strict=True))
    embeddings, words = np.zeros((len(entries), ends[-1]), np.float32), None
    for kind, columns in views.items():
        embeddings[readable, columns] = embed.comparable(vectors[kind])
    embeddings /= np.sqrt(np.float32(len(views)))
    if names is not None and vectors:
        words = np.zeros((len(entries), len(classes)), np.float32)
        words[readable] = vectors["siglip2"] @ names.T
    given = np.unique([entry.label for entry in entries if entry.readable], return_inverse=True)[1]
    remote, networks = np.zeros(len(entries)), [kind for kind in vectors if kind != _HISTOGRAMS]
    # Sound photos differ widely in their histograms, so those count only without a network, and for less.
    for kind in networks or vectors:
        remote[readable] += remoteness(vectors[kind], given) / (len(networks) or 1.5)
    neighbours = nearest(embeddings, NEIGHBOURS, 512, 4, observer)
    return ReviewSet(classes, entries, embeddings, remote, *neighbours, views, words)


@dataclass(frozen=True)
class _Measured:
    vectors: list[Array]
    quality: Quality
    size: tuple[int, int]


def _measure(kinds: Sequence[_Embed], picture: Picture) -> _Measured | str:
    try:
        width, height = fingerprint(picture).size.tolist()
        return _Measured([kind(picture).vector for kind in kinds], quality(picture), (width, height))
    except UnreadableImage as error:
        return f"Unreadable: {error.reason}."


def _entries(
    files: list[tuple[tuple[Picture, str], ...]],
    measured: list[_Measured | str],
    originals: Mapping[str, int],
) -> tuple[ReviewEntry, ...]:
    read = {place: each for place, each in enumerate(measured) if isinstance(each, _Measured)}
    given = np.unique([files[place][0][1] for place in read], return_inverse=True)[1]
    groups = [originals[files[place][0][0].digest] for place in read]
    faults = iter(
        problems([m.quality for m in read.values()], [m.size for m in read.values()], given, groups)
    )
    entries = []
    for copies, each in zip(files, measured, strict=True):
        picture = copies[0][0]
        facts = (False, each, 0, 0) if isinstance(each, str) else (True, next(faults), *each.size)
        entries.append(ReviewEntry(copies, *facts, _bytes(picture), originals[picture.digest]))
    return tuple(entries)


def _bytes(picture: Picture) -> int:
    with suppress(OSError):
        return picture.path.stat().st_size
    return 0

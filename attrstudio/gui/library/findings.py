"""What the tab asks of a library, and the answer that its three views share. All of it runs on workers."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from attrstudio.attributes.file import fingerprint
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer
from attrstudio.base.names import as_text
from attrstudio.base.tables import write_table
from attrstudio.images.picture import Picture
from attrstudio.library.contents import Contents
from attrstudio.library.library import LIKE_THIS, Box, Library, Models
from attrstudio.library.query import Query, parse
from attrstudio.library.results import Results, combined

# Terms are in lower case, so no term has one of these names.
NAME, FOLDER, SCORE = "Picture", "Folder", "Score"
_SORTED_LETTERS = 64


@dataclass(frozen=True)
class Question:
    """A query or an example. With neither, every picture is shown in the order of the paths."""

    text: str = ""
    example: Picture | None = None
    region: Box | None = None

    @cached_property
    def query(self) -> Query | None:
        return Query("term", term=LIKE_THIS) if self.example else parse(self.text) if self.text else None


class Names:
    """What the pictures and their folders are called. Folders of the same name are one class."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.pictures: list[str] = []
        codes: dict[str, int] = {}
        folders = []
        for number in range(len(contents)):
            parent, _, name = as_text(contents.path(number)).rpartition(os.sep)
            self.pictures.append(name)
            folders.append(codes.setdefault(parent.rpartition(os.sep)[2], len(codes)))
        self.classes = list(codes)
        self.folders = np.array(folders, np.int64)  # places in `classes`

    def ranks(self, column: str) -> Array:
        """Each picture's place in the alphabet. NumPy sorts without holding up the window's thread."""
        names = self.pictures if column == NAME else self.classes
        keys = np.array([name.casefold() for name in names], f"U{_SORTED_LETTERS}")
        ranks = np.argsort(np.argsort(keys, kind="stable"))
        return ranks if column == NAME else ranks[self.folders]

    def containing(self, text: str) -> Array:
        text, path = text.casefold(), self.contents.path
        return np.array([text in path(number).casefold() for number in range(len(self.contents))], bool)


_names = lru_cache(1)(Names)


@dataclass(frozen=True, eq=False)
class Findings:
    question: Question
    results: Results  # with the question's terms
    columns: Mapping[str, Array]  # the score if there is a question, its terms, and the other attributes
    matches: Array  # per picture: whether the query is true of it
    names: Names

    @property
    def contents(self) -> Contents:
        return self.results.contents


def find(library: Library, question: Question, models: Models, observer: Observer) -> Findings:
    """The models are by their terms."""
    if question.example:
        results = library.like(question.example, question.region)
    else:
        results = library.search(question.text, models, observer) if question.text else library.table([])
    columns = dict(zip(results.terms, results.values.T, strict=True))
    for name, model in models.items():
        columns.setdefault(name, results.contents.scores(fingerprint(model)))
    matches = np.ones(len(results), bool)
    if question.query:
        thresholds = {name: model.threshold for name, model in models.items()}
        present = {term: 1.0 * (columns[term] > thresholds.get(term, 0.5)) for term in results.terms}
        matches = (combined(question.query, present, {}) > 0.5) & np.isfinite(results.values).all(axis=1)
        columns = {SCORE: results.scores, **columns}
    return Findings(question, results, columns, matches, _names(results.contents))


@dataclass(frozen=True)
class Filter:
    text: str = ""  # in the path
    only_matches: bool = False
    column: str = SCORE
    low: float = 0.0
    high: float = 1.0


@dataclass(frozen=True)
class Sorting:
    column: str = SCORE
    descending: bool = True


def arrange(findings: Findings, kept: Filter, sorting: Sorting) -> Array:
    """The numbers of the pictures to show, in order. Ties keep their rank, and unknown values come last."""
    order, columns = findings.results.order, findings.columns
    wanted = findings.matches.copy() if kept.only_matches else np.ones(len(order), bool)
    if kept.text:
        wanted &= findings.names.containing(kept.text)
    if kept.column in columns and (kept.low, kept.high) != (0, 1):
        as_shown = columns[kept.column].astype(float).round(2)
        wanted &= (kept.low <= as_shown) & (as_shown <= kept.high)
    order = order[wanted[order]]
    keys = (
        findings.names.ranks(sorting.column)
        if sorting.column in (NAME, FOLDER)
        else columns.get(sorting.column)
    )
    if keys is None:
        return order
    return order[np.argsort(-keys[order] if sorting.descending else keys[order], kind="stable")]


def write_shown(findings: Findings, numbers: Iterable[int], path: Path) -> None:
    """As `attrstudio search` writes it, but with every column, and no score if nothing was asked."""
    header = [f'"{name}"' if name in ("path", "score") else name.lower() for name in findings.columns]

    def cells(number: int) -> list[str | float | None]:
        figures = (values[number] for values in findings.columns.values())
        return [
            findings.contents.path(number),
            *(None if math.isnan(x) else float(f"{x:.7g}") for x in figures),
        ]

    write_table(path, ("path", *header), map(cells, numbers))

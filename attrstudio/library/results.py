"""Rank a collection by a query."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer
from attrstudio.images.picture import Picture
from attrstudio.library.contents import Contents
from attrstudio.library.query import Query
from attrstudio.library.terms import ModelTerm, Term

_LEADING = 200  # hits whose regions are looked at
_LEADING_WITH_MODELS = 40  # a model has to run on each of them
_APART = 0.3  # what is left of a score if the terms lie wholly apart; lacking one of them costs more


@dataclass(frozen=True)
class Hit:
    number: int  # in `Results.contents`
    picture: Picture
    score: float
    values: tuple[float, ...]  # one for each of `Results.terms`


class Results:
    """A score for every picture, and its value for each term. All but `where` is cheap and opens no file."""

    def __init__(self, contents: Contents, terms: Mapping[str, Term], scores: Array) -> None:
        self.contents, self._terms = contents, terms
        self.terms = tuple(terms)
        self.scores = scores  # per picture number, from 0 to 1

    def __len__(self) -> int:
        return len(self.contents)

    @cached_property
    def values(self) -> Array:
        """Pictures × terms, from 0 to 1. NaN where a model has not scored the picture yet."""
        return np.reshape([term.values for term in self._terms.values()], (len(self.terms), len(self))).T

    @cached_property
    def order(self) -> Array:
        """All the pictures' numbers, best first."""
        return best(self.scores, len(self))

    def hits(self, start: int = 0, stop: int | None = None) -> list[Hit]:
        """A page of the ranking."""
        numbers = self.order if stop is None or "order" in vars(self) else best(self.scores, stop)
        return list(map(self.hit, numbers[start:stop].tolist()))

    def hit(self, number: int) -> Hit:
        values = tuple(float(term.values[number]) for term in self._terms.values())
        return Hit(number, self.contents.picture(number), float(self.scores[number]), values)

    def where(self, number: int) -> dict[str, Array]:
        """Each term's map of where it lies in a picture. It may run a model, so use a worker thread.

        A map is rows × columns float32, from 0 to 1, and above a half where the term lies. It covers the
        whole upright picture evenly; its size depends on the term, and is 14 × 14 for words.
        """
        return {name: term.where(number).astype(np.float32) for name, term in self._terms.items()}


def best(scores: Array, count: int) -> Array:
    """The places of the highest scores, highest first. Equal ones stay in their order."""
    if 0 < count < len(scores):
        (places,) = np.nonzero(scores >= np.partition(scores, -count)[-count])
        return places[np.argsort(-scores[places], kind="stable")[:count]]
    return np.argsort(-scores, kind="stable")[:count]


def combined(query: Query, evidence: Mapping[str, Array], agreement: Mapping[Query, Array]) -> Array:
    """Joins the terms like independent probabilities. `agreement` holds a further factor for some `and`s."""
    if query.operator == "term":
        return evidence[query.term]
    parts = [combined(part, evidence, agreement) for part in query.parts]
    if query.operator == "and":
        return reduce(np.multiply, parts) * agreement.get(query, 1)
    absent = reduce(np.multiply, [1 - part for part in parts])
    return absent if query.operator == "not" else 1 - absent


def _meetings(query: Query) -> Iterator[tuple[Query, list[Query]]]:
    """Each `and` whose parts should lie in one region, and those parts. What is unwanted may lie anywhere."""
    wanted = [part for part in query.parts if part.operator != "not"]
    if query.operator == "and" and len(wanted) > 1:
        yield query, wanted
    for part in query.parts:
        yield from _meetings(part)


def rank(contents: Contents, query: Query, terms: Mapping[str, Term], observer: Observer) -> Results:
    def scores(agreement: Mapping[Query, Array]) -> Array:
        evidence = {name: term.evidence(term.values) for name, term in terms.items()}
        return np.fmax(combined(query, evidence, agreement), 0)  # what is not scored yet comes last

    meetings = dict(_meetings(query))
    placed = {name for parts in meetings.values() for part in parts for name in part.terms()}
    slow = any(isinstance(terms[name], ModelTerm) for name in placed)
    leading = best(scores({}), _LEADING_WITH_MODELS if slow else _LEADING)
    for term in terms.values():  # regions cannot help a picture that a model has yet to score
        leading = leading[np.isfinite(term.values[leading])]
    regions, sound = contents.regions(leading)
    if not sound.all():
        leading, regions = leading[sound], regions[sound]
    agreement = {}
    if len(leading):
        for term in terms.values():
            term.look_closer(leading, regions)
        cells = {name: terms[name].cells(leading, regions, observer) for name in placed}
        for meeting, parts in meetings.items():
            maps = np.array([combined(part, cells, {}).reshape(len(leading), -1) for part in parts]) + 1e-6
            # This is 1 where all parts peak in one cell.
            overlaps = (maps / maps.max(axis=2, keepdims=True)).prod(axis=0).max(axis=1)
            factors = _APART + (1 - _APART) * overlaps**2
            # Pictures that were not looked at get little benefit of the doubt.
            agreement[meeting] = np.full(len(contents), np.quantile(factors, 0.25))
            agreement[meeting][leading] = factors
    return Results(contents, terms, scores(agreement))

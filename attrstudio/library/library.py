"""A collection of pictures that can be searched.

    library = Library([folder])
    weights.obtain(networks(query, models))
    library.update(models, observer)           # a long job; queries may run on other threads meanwhile
    results = library.search(query, models)    # or .table(...), or .like(...)
    results.hits(0, 50), results.where(number), layout(results.contents)

`models` always maps attributes' names to their models. Every method may read the disk or run a network, so it
belongs on a worker thread. See also `query.parse`, `layout.layout` and `export`.
"""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType

import numpy as np
from cachetools import LRUCache

from attrstudio.attributes.contract import Model
from attrstudio.attributes.file import fingerprint
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, ignore
from attrstudio.features.networks.siglip2 import SIGLIP2, WIDTH, siglip2_features, siglip2_pixels
from attrstudio.features.networks.siglip2_text import SIGLIP2_TEXT, unit, word_vector
from attrstudio.features.vocabulary import distinctive
from attrstudio.images.overlay import resize_mask
from attrstudio.images.picture import Picture
from attrstudio.library.colour_words import colour_of
from attrstudio.library.contents import Contents
from attrstudio.library.index import DamagedIndex, index_folder, open_index
from attrstudio.library.indexing import Update, update_index
from attrstudio.library.query import Query, parse, term_name
from attrstudio.library.records import picture_vector, rotated
from attrstudio.library.results import Results, rank
from attrstudio.library.terms import ColourTerm, DirectionTerm, ModelTerm, Term

Models = Mapping[str, Model]
Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the picture's sides
NO_MODELS: Models = MappingProxyType({})
LIKE_THIS = "like this"  # the one term of `Library.like`


def named_in(query: str, models: Models) -> dict[str, Model]:
    """Those of the models that the query names. Its other terms are words."""
    terms = parse(query).terms()
    return {term_name(name): model for name, model in models.items() if term_name(name) in terms}


def networks(query: str, models: Models = NO_MODELS) -> tuple[str, ...]:
    """The backbones that indexing and this query need; `weights.obtain` gets them."""
    used = named_in(query, models)
    words = [SIGLIP2_TEXT.name] if len(used) < len(parse(query).terms()) else []
    return tuple(
        dict.fromkeys([SIGLIP2.name, *words, *(n for model in used.values() for n in model.networks)])
    )


class Library:
    """The pictures in or below some folders. Making one is free; it finds what was indexed before."""

    def __init__(self, folders: Iterable[str | os.PathLike[str]]) -> None:
        self.folders = tuple(Path(os.path.abspath(each)) for each in folders)  # noqa: PTH100 (as pictures' are)
        self._index_folder = index_folder()
        self._changes = 0
        self._contents: tuple[int, Contents] | None = None
        self._fingerprints: LRUCache = LRUCache(32)
        self._lock = threading.Lock()

    def update(
        self, models: Models = NO_MODELS, observer: Observer = ignore, executor: Executor = LOCAL
    ) -> Update:
        """Measure new and edited pictures, and have the models score those that they have not scored yet.

        Each picture is saved as it is done, so a job that was cancelled or killed loses nothing.
        """
        by_fingerprint = {self._fingerprint(model): model for model in models.values()}

        def run() -> Update:
            with open_index(self._index_folder) as index:
                return update_index(index, self.folders, by_fingerprint, observer, executor, self._changed)

        with suppress(DamagedIndex):
            return run()
        return run()

    def contents(self) -> Contents:
        """The pictures indexed so far. It is the same object until `update` changes something."""
        changes, kept = self._changes, self._contents
        if kept is None or kept[0] != changes:
            try:
                contents = Contents(self._index_folder, self.folders)
            except DamagedIndex:
                contents = Contents(self._index_folder, self.folders)
            self._contents = kept = changes, contents
        return kept[1]

    def search(self, query: str, models: Models = NO_MODELS, observer: Observer = ignore) -> Results:
        """Rank the pictures indexed so far. A mistyped query raises `QueryError`, which tells the place.

        A term that names one of the models means that model, and `update` must have been given it.
        """
        parsed, contents = parse(query), self.contents()
        return rank(contents, parsed, self._terms(contents, parsed.terms(), models), observer)

    def table(self, terms: Iterable[str], models: Models = NO_MODELS) -> Results:
        """A column of `values` for each word or model's name. A picture's score is its highest value."""
        contents = self.contents()
        found = self._terms(contents, list(dict.fromkeys(map(term_name, terms))), models)
        highest = np.fmax.reduce([np.zeros(len(contents)), *(term.values for term in found.values())])
        return Results(contents, found, highest)

    def like(self, picture: Picture, region: Array | Box | None = None) -> Results:
        """Rank by likeness to any picture, or to a region of it: a box, or a boolean mask of any size."""
        contents = self.contents()
        features = siglip2_features(picture if region is None else _cut_out(picture, region))
        vector = rotated(picture_vector(features.pooled, features.cells))
        others = contents.vectors(contents.spread(1000))
        usual = others.sum(axis=0) / (len(others) + 1)
        direction = unit(vector - usual)  # what sets it apart from the rest
        along, shared = contents.cosines(np.array([direction, usual]))
        # Angles are seen from the usual picture, or an unusual one could beat the example itself.
        cosines = (along - direction @ usual) / np.sqrt(np.maximum(1 - 2 * shared + usual @ usual, 1e-4))
        term = DirectionTerm(contents, direction, cosines)
        if region is None:
            return Results(contents, {LIKE_THIS: term}, term.values)
        return rank(contents, Query("term", term=LIKE_THIS), {LIKE_THIS: term}, ignore)

    def _changed(self) -> None:
        self._changes += 1

    def _fingerprint(self, model: Model) -> str:
        with self._lock:
            if id(model) not in self._fingerprints:  # keeping the model keeps its id from being reused
                self._fingerprints[id(model)] = model, fingerprint(model)
            return self._fingerprints[id(model)][1]

    def _terms(self, contents: Contents, names: Sequence[str], models: Models) -> dict[str, Term]:
        terms: dict[str, Term] = {
            term_name(name): ModelTerm(contents, model, self._fingerprint(model))
            for name, model in models.items()
            if term_name(name) in names
        }
        if words := [name for name in names if name not in terms]:
            directions = rotated(distinctive(np.reshape(list(map(word_vector, words)), (-1, WIDTH))))
            for word, direction, cosines in zip(words, directions, contents.cosines(directions), strict=True):
                if (colour := colour_of(word)) is None:
                    terms[word] = DirectionTerm(contents, direction, cosines)
                else:
                    terms[word] = ColourTerm(contents, direction, cosines, colour)
        return {name: terms[name] for name in names}


def _cut_out(picture: Picture, region: Array | Box) -> Picture:
    """The region's bounding box, in which what lies outside a mask is grey."""
    rgb = siglip2_pixels(picture)
    height, width = rgb.shape[:2]
    if np.ndim(region) == 2:
        mask = resize_mask(np.asarray(region, bool), (width, height))
    else:
        left, top, right, bottom = region
        y, x = (np.arange(height)[:, None] + 0.5) / height, (np.arange(width) + 0.5) / width
        mask = (top <= y) & (y <= bottom) & (left <= x) & (x <= right)
    if not mask.any():
        raise AttrstudioError("The region is empty. Mark a part of the picture.")
    y, x = np.nonzero(mask)
    shown = np.where(mask[..., None], rgb, 128)[y.min() : y.max() + 1, x.min() : x.max() + 1]
    return Picture.from_pixels(shown, picture.name)

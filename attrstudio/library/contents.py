"""A library's pictures at one moment."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.networks.siglip2 import WIDTH
from attrstudio.images.picture import Picture
from attrstudio.library.index import open_index
from attrstudio.library.records import STEP, row_products

_SAMPLE = 64  # pictures whose regions stand for all


class Contents:
    """The measured pictures, numbered from 0 in the order of their paths. Later indexing does not change it.

    Every array of results has a row for each of these numbers.
    """

    def __init__(self, index_folder: Path, folders: Sequence[Path]) -> None:
        self.index_folder = index_folder
        with open_index(index_folder) as index:
            rows, self._overviews = index.pictures(folders), index.overviews()
        self._rows = [row for row in rows if 0 <= row[2] < len(self._overviews)]
        self.slots = np.array([slot for _, _, slot in self._rows], np.int64)
        self._scores: dict[str, Array] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def path(self, number: int) -> str:
        return os.fsdecode(self._rows[number][0])

    def picture(self, number: int) -> Picture:
        """Opens no file."""
        return Picture(self._rows[number][1].hex(), Path(self.path(number)))

    def spread(self, count: int) -> Array:
        """The numbers of up to `count` pictures, from all over the collection."""
        return np.linspace(0, len(self) - 1, min(count, len(self))).round().astype(int)

    def vectors(self, numbers: Array | slice) -> Array:
        """Pictures × 768 rotated unit vectors."""
        return self._overviews[self.slots[numbers], :WIDTH] * np.float32(STEP)

    def cosines(self, directions: Array) -> Array:
        """Directions × pictures, for directions × 768 rotated unit vectors."""
        return row_products(self._overviews, self.slots, np.ascontiguousarray(directions * STEP, np.float32))

    def colour(self, colour: int) -> Array:
        """How much of one of `COLOURS` each picture has, from 0 to 1 on a logarithmic scale."""
        return self._overviews[self.slots, WIDTH + colour].view(np.uint8) / np.float32(255)

    def scores(self, fingerprint: str) -> Array:
        """A model's score of each picture; NaN where it has given none yet."""
        if fingerprint not in self._scores:
            with open_index(self.index_folder) as index:
                known = index.scores(fingerprint)
            self._scores[fingerprint] = np.array([known.get(slot, np.nan) for slot in self.slots.tolist()])
        return self._scores[fingerprint]

    def regions(self, numbers: Array) -> tuple[Array, Array]:
        """The pictures' `REGIONS` records, and whether each is sound."""
        with open_index(self.index_folder) as index:
            return index.regions(self.slots[numbers].tolist())

    @cached_property
    def typical_regions(self) -> Array:
        regions, sound = self.regions(self.spread(_SAMPLE))
        return regions[sound]

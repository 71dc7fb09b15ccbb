"""The scaled cues of many regions at once. Fitting spends most of its time here.

The soft maximum over the scales is the log of the mean odds, and odds multiply. So only the tables need an
exponential, not every region at every scale as in `additive.log_odds_of`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.texture import SCALES

_STRONGEST = 20  # log odds of one cue; four cues' odds must fit a float32
_NEGLIGIBLE = 0.01  # of the mean weight
_BLOCK = 512  # regions that are worked on together, which keeps them in the processor's cache


@dataclass(frozen=True)
class ScaledColumns:
    places: dict[str, int]  # by cue, in `values`
    values: Array  # cues × regions × scales, in bytes
    rows: Array  # the regions in use, which arguments and results have a row for

    @classmethod
    def empty(cls, keys: Sequence[str], count: int) -> "ScaledColumns":
        values = np.empty((len(keys), count, SCALES), np.uint8)
        return cls({key: place for place, key in enumerate(keys)}, values, np.arange(count, dtype=np.uint32))

    def among(self, keys: Iterable[str]) -> list[str]:
        return [key for key in keys if key in self.places]

    def subset(self, rows: Array) -> "ScaledColumns":
        return replace(self, rows=self.rows[rows])

    def soft_maximum(self, effects: Mapping[str, Array]) -> tuple[Array, Array]:
        """Each region's log odds by these cues' tables, and its weights (scales × regions)."""
        if not effects:
            count = len(self.rows)
            return np.zeros(count, np.float32), np.full((count, SCALES), 1 / SCALES, np.float32).T
        places = self._places_of([*effects])
        tables = np.zeros((len(places), 256), np.float32)
        tables[: len(effects)] = [*effects.values()]
        odds = np.exp(tables.clip(-_STRONGEST, _STRONGEST))
        means, weights = _mean_odds(self.values, places, self.rows, odds)
        return np.log(means, out=means), weights.T

    def totals(self, keys: Sequence[str], weights: Array, scale_weights: Array) -> dict[str, Array]:
        """By cue, the regions' total weight at each of its 256 values: the gradient by its table."""
        if not keys:
            return {}
        least = np.float32(_NEGLIGIBLE * np.abs(weights).mean() / SCALES)
        totals = _scaled_totals(
            self.values, self._places_of(keys), self.rows, weights, scale_weights.T, least
        )
        return dict(zip(keys, totals, strict=False))

    def _places_of(self, keys: Sequence[str]) -> Array:
        """Filled up to a multiple of four, since one pass for four cues is quicker than a pass for each."""
        return np.array([self.places[key] for key in keys] + [0] * (-len(keys) % 4), np.uint32)


@kernel
def _mean_odds(values: Array, places: Array, rows: Array, odds: Array) -> tuple[Array, Array]:
    """Per region, the mean over the scales of its odds, and each scale's share of that (regions × scales).

    `odds` is cues × 256, for the cues at `places`, which come in fours.
    """
    means, shares = np.empty(len(rows), np.float32), np.empty((len(rows), SCALES), np.float32)
    columns, block = values.reshape(len(values), -1), np.empty(_BLOCK * SCALES)
    start = 0
    while start < len(rows):
        count = 1  # of regions that follow each other
        while count < min(_BLOCK, len(rows) - start) and rows[start + count] == rows[start] + count:
            count += 1
        products, first = block[: count * SCALES], rows[start] * SCALES
        products[:] = 1
        for cue in range(0, len(places), 4):
            a, b = columns[places[cue]][first:], columns[places[cue + 1]][first:]
            c, d = columns[places[cue + 2]][first:], columns[places[cue + 3]][first:]
            four = odds[cue : cue + 4].ravel()
            for i in range(len(products)):
                products[i] *= (
                    four[a[i]]
                    * four[np.uint64(256) + b[i]]
                    * four[np.uint64(512) + c[i]]
                    * four[np.uint64(768) + d[i]]
                )
        for index in range(np.uint64(count)):
            total, at = 0.0, index * np.uint64(SCALES)
            for scale in range(np.uint64(SCALES)):
                total += products[at + scale]
            means[np.uint64(start) + index] = min(max(total / SCALES, 1e-37), 1e37)
            for scale in range(np.uint64(SCALES)):
                # Smaller shares would make denormals, which are slow.
                shares[np.uint64(start) + index, scale] = max(products[at + scale] / total, 1e-13)
        start += count
    return means, shares


@kernel
def _scaled_totals(
    values: Array, places: Array, rows: Array, weights: Array, shares: Array, least: float
) -> Array:
    """cues × 256, for the cues at `places`, which come in fours.

    A region's scale weighs `weights` × `shares`, and is passed over if that is under `least`.
    """
    totals, columns = np.zeros((len(places), 256), np.float32), values.reshape(len(values), -1)
    entries, kept = np.empty(_BLOCK * SCALES, np.uint32), np.empty(_BLOCK * SCALES, np.float32)
    for start in range(0, len(rows), _BLOCK):
        count = np.uint64(0)
        for index in range(np.uint64(start), np.uint64(min(start + _BLOCK, len(rows)))):
            for scale in range(SCALES):
                weight = weights[index] * shares[index, scale]
                entries[count], kept[count] = rows[index] * SCALES + scale, weight
                count += np.uint64(abs(weight) > least)
        for cue in range(0, len(places), 4):
            a, b = columns[places[cue]], columns[places[cue + 1]]
            c, d = columns[places[cue + 2]], columns[places[cue + 3]]
            four = totals[cue : cue + 4].ravel()
            for i in range(count):
                entry, weight = entries[i], kept[i]
                four[a[entry]] += weight
                four[np.uint64(256) + b[entry]] += weight
                four[np.uint64(512) + c[entry]] += weight
                four[np.uint64(768) + d[entry]] += weight
    return totals

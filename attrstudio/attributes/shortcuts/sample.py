"""The measured pictures of both sides, and the test of whether a measure tells them apart."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from attrstudio.attributes.shortcuts.edited import Edit, edited
from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture

FEWEST_PICTURES = 5  # on each side
_TRIED_PICTURES = 7

# The edit for a picture, given whether it is a positive and a draw from 0 to 1 that is even over its side.
Remedy = Callable[[Picture, bool, float], Edit | None]


@dataclass(frozen=True)
class Contrast:
    """A measure that is high on one side, the affected one."""

    values: Array  # per picture
    positive: bool  # which side that is
    side: Array  # per picture: it is on that side
    cut: float  # a picture above this has the nuisance
    excess: float  # by how much the share of such pictures is greater on that side

    @property
    def affected(self) -> Array:
        return self.side & (self.values > self.cut)

    @property
    def auc(self) -> float:
        from sklearn.metrics import roc_auc_score  # slow to import, and most sets have no shortcut

        return float(roc_auc_score(self.side, self.values))

    def sentence(self, predicate: str) -> str:
        here, there = (np.mean(self.values[side] > self.cut) for side in (self.side, ~self.side))
        names = ("positives", "negatives") if self.positive else ("negatives", "positives")
        return f"{here:.0%} of the {names[0]} {predicate}, against {there:.0%} of the {names[1]}."

    def partner(self, draw: float) -> int | None:
        """The row of the affected side's picture at that quantile, if it has the nuisance."""
        rows = np.flatnonzero(self.side)
        row = rows[np.argsort(self.values[rows], kind="stable")[int(draw * len(rows))]]
        return int(row) if self.values[row] > self.cut else None


@dataclass(frozen=True)
class Finding:
    contrast: Contrast
    predicate: str  # "have a white border"
    remedy: Callable[[], Remedy]  # a function, since some take a while to prepare


@dataclass(frozen=True)
class Sample:
    pictures: tuple[Picture, ...]
    positive: Array  # per picture
    table: Array  # a record per picture, with a field for each measure
    measure: Callable[[Picture], Array]  # such a record for any picture
    significance: float  # the greatest chance of a false alarm, for each test

    def __getitem__(self, name: str) -> Array:
        return self.table[name]

    def contrast(
        self, values: Array, gap: float, least_excess: float = 0.5, side: bool | None = None
    ) -> Contrast | None:
        """Smirnov's one-sided test of whether the values on one side lie `gap` above those on the other.

        Its statistic D is the greatest share of one side above c + gap, less that of the other above c.
        By chance, P(D ≥ d) ≈ exp(−2 d² mn / (m + n)), which allows for the choice of c. Unlike a difference
        of means, it keeps its sense where only a part of a side has the nuisance.
        """
        values = np.asarray(values, float)
        found = []
        for positive in (True, False) if side is None else (side,):
            rows = self.positive == positive
            high, low = values[rows], np.sort(values[~rows])
            excesses = (high >= low[:, None] + gap).mean(axis=1) - (low > low[:, None]).mean(axis=1)
            excess, below = float(excesses.max()), low[excesses.argmax()]
            m, n = len(high), len(low)
            chance = 1 / math.comb(m + n, m) if excess == 1 else math.exp(-2 * excess**2 * m * n / (m + n))
            gross = high.min() - low.max() >= 2 * gap  # the most that a few pictures can show
            if excess >= least_excess and (chance <= self.significance or gross):
                cut = (below + high[high >= below + gap].min()) / 2
                found.append(Contrast(values, positive, rows, float(cut), excess))
        return max(found, key=lambda contrast: contrast.excess, default=None)

    def given_to_other_side(
        self, contrast: Contrast, name: str, edit: Callable[[float], Edit], strengths: tuple[float, ...]
    ) -> Remedy:
        """Edits that give the other side the affected side's distribution of the measure `name`.

        The measure must rise along `strengths`. What each does to it is tried on a few pictures.
        """
        tried = [self.pictures[row] for row in np.flatnonzero(~contrast.side)[:_TRIED_PICTURES]]
        curve = np.maximum.accumulate(
            [np.median([self.measure(edited(p, edit(each)))[name] for p in tried]) for each in strengths]
        )

        def remedy(picture: Picture, positive: bool, draw: float) -> Edit | None:
            if positive == contrast.positive or (row := contrast.partner(draw)) is None:
                return None
            return edit(round(float(np.interp(self[name][row], curve, strengths)), 2))

        return remedy


def strongest(*findings: Finding | None) -> Finding | None:
    return max(filter(None, findings), key=lambda finding: finding.contrast.excess, default=None)

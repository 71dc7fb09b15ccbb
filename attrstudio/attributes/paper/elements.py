"""The elements that a model can explain, segments or pairs, and inference over them (equations 3 to 7)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from attrstudio.attributes.paper import constants
from attrstudio.attributes.paper.geometry import BINARY_SLOTS, UNARY_SLOTS, Slot, pair_values, shape_values
from attrstudio.attributes.paper.rules import Rules, frame_lengths
from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.segments import Segments

Kind = Literal["single", "adjacent", "any"]
_TINY = 1e-9


@dataclass(frozen=True)
class Form:
    """The arity and δ (`kind`) and α: each member's one appearance, or None for any."""

    kind: Kind
    first: int | None
    second: int | None = None

    @property
    def slots(self) -> tuple[Slot, ...]:
        return UNARY_SLOTS if self.kind == "single" else BINARY_SLOTS

    @property
    def members(self) -> tuple[int | None, ...]:
        return (self.first,) if self.kind == "single" else (self.first, self.second)

    @property
    def appearance(self) -> str:
        general = self.members.count(None)
        return "general" if general == len(self.members) else "mixed" if general else "specific"


@dataclass(frozen=True)
class Elements:
    """The elements of some pictures, sorted by picture and then by appearance."""

    areas: Array  # per segment, as a share of its picture
    backdrops: Array  # per segment
    members: Array  # elements × 2 segments; a single segment is both
    claims: Array  # elements × 2: how much of each member the element can vouch for
    appearances: Array  # elements × 2 appearances
    bins: Array  # slots × elements
    starts: Array  # each picture's first element, and the end

    def allowed_by(self, form: Form, rules: Rules) -> "Elements":
        """Those that a model of this form can explain, with its weights for their areas."""
        keep = np.ones(len(self.members), bool)
        for column, appearance in enumerate(form.members):
            if appearance is not None:
                keep &= self.appearances[:, column] == appearance
        if form == Form("single", None):
            keep &= ~self.backdrops[self.members[:, 0]]
        return replace(self._rows(np.flatnonzero(keep)), areas=rules.weights(self.areas))

    def largest(self, count: int) -> "Elements":
        """At most `count` elements, by the area of their smaller member. It bounds memory on large sets."""
        sizes = self.areas[self.members].min(axis=1)
        return self if len(sizes) <= count else self._rows(np.sort(np.argsort(-sizes, kind="stable")[:count]))

    def _rows(self, rows: Array) -> "Elements":
        members, claims, appearances = self.members[rows], self.claims[rows], self.appearances[rows]
        bins, starts = self.bins.take(rows, axis=1), np.searchsorted(rows, self.starts)
        return Elements(self.areas, self.backdrops, members, claims, appearances, bins, starts)

    def probabilities(self, distributions: Array, active: Sequence[int]) -> Array:
        """Per element, the product of the active Φ and Ψ (slots × bins): equations 4 and 6."""
        product = np.ones(len(self.members), np.float32)
        for slot in active:
            product *= distributions[slot].astype(np.float32).take(self.bins[slot])
        return product

    def mean_probability(self, probabilities: Array, pictures: Array) -> float:
        """β (step 3a): the mean foreground probability of these pictures' pixels, at their best."""
        return max(float(self._best(probabilities, pictures)[0][pictures].mean()), _TINY)

    def foreground(self, probabilities: Array, beta: float) -> tuple[Array, Array]:
        """Each picture's mean log ratio (equations 3 and 7), and each segment's element, or -1 if none."""
        gains = np.log(np.maximum(probabilities / np.float32(beta), 1))
        return self._best(gains, np.ones(len(self.starts) - 1, bool))

    def _best(self, values: Array, pictures: Array) -> tuple[Array, Array]:
        return _best_appearance(
            self.areas, self.members, self.claims, self.appearances, self.starts, values, pictures
        )


def element_values(found: Segments, kind: Kind, members: Array) -> Array:
    """elements × slots."""
    return shape_values(found)[members[:, 0]] if kind == "single" else pair_values(found, members)


def _members(found: Segments, kind: Kind) -> tuple[Array, Array]:
    """Members and claims. One small partner must not win a whole backdrop, so a pair claims a segment only
    as far as it runs along its outline or, where they need not touch, as far as it matches its area."""
    count = len(found.areas)
    if kind == "single":
        return np.repeat(np.arange(count)[:, None], 2, axis=1), np.ones((count, 2))
    if kind == "adjacent":
        pairs = found.pairs
        outlines = np.bincount(pairs.ravel(), found.borders.repeat(2), count) + frame_lengths(found)
        claims = 2 * found.borders[:, None] / outlines[pairs]
    else:
        largest = np.argsort(-found.areas, kind="stable")[: constants.LOOSE_PAIR_SEGMENTS]
        pairs = largest[np.c_[np.triu_indices(len(largest), 1)]]
        claims = 0.5 * found.areas[pairs[:, ::-1]] / found.areas[pairs]
    return np.r_[pairs, pairs[:, ::-1]], np.r_[claims, claims[:, ::-1]]


def elements_of(found: Segments, appearances: Array, kind: Kind, rules: Rules) -> Elements:
    members, claims = _members(found, kind)
    # On a tie the first appearance wins. Putting the one with smaller segments first tells dots from ground.
    counts = np.bincount(appearances)
    ranks = np.argsort(np.argsort(np.bincount(appearances, found.areas) / np.maximum(counts, 1)))[appearances]
    order = np.lexsort((ranks[members[:, 1]], ranks[members[:, 0]]))
    members, claims = members[order].astype(np.int32), claims[order].astype(np.float32)
    values = element_values(found, kind, members)
    bins = np.array([slot.cue.bins(values[:, i]) for i, slot in enumerate(Form(kind, None).slots)])
    looks, starts = appearances[members].astype(np.uint8), np.array([0, len(members)])
    return Elements(found.areas, rules.backdrops(found), members, claims, looks, bins, starts)


def joined(parts: Sequence[Elements]) -> Elements:
    offsets = np.cumsum([0] + [len(part.areas) for part in parts], dtype=np.int32)
    return Elements(
        np.concatenate([part.areas for part in parts]),
        np.concatenate([part.backdrops for part in parts]),
        np.concatenate([part.members + offset for part, offset in zip(parts, offsets, strict=False)]),
        np.concatenate([part.claims for part in parts]),
        np.concatenate([part.appearances for part in parts]),
        np.concatenate([part.bins for part in parts], axis=1),
        np.cumsum([0] + [len(part.members) for part in parts]),
    )


@kernel
def _best_appearance(
    areas: Array,
    members: Array,
    claims: Array,
    appearances: Array,
    starts: Array,
    values: Array,
    pictures: Array,
) -> tuple[Array, Array]:
    """Per picture, the appearance that maximises the sum over segments of claimed area × best value.

    The maximum over a segment's elements is equation 5, and that over appearances equation 7. `values` has
    one entry for each element; `pictures` says which pictures to do.
    """
    totals, owners = np.zeros(len(pictures)), np.full(len(areas), -1, np.int32)
    best, claimed = np.zeros(len(areas), np.float32), np.zeros(len(areas), np.float32)
    for picture in np.flatnonzero(pictures):
        start, end, winner = starts[picture], starts[picture + 1], (0, 0)
        while start < end:
            stop, total = start, 0.0
            first, second = appearances[start, 0], appearances[start, 1]
            while stop < end and appearances[stop, 0] == first and appearances[stop, 1] == second:
                if values[stop] > 0:
                    for side in range(2):
                        best[members[stop, side]] = max(values[stop], best[members[stop, side]])
                        claimed[members[stop, side]] += claims[stop, side]
                stop += 1
            for element in range(start, stop):
                if values[element] > 0:
                    for side in range(2):
                        segment = members[element, side]
                        total += areas[segment] * min(claimed[segment], 1) * best[segment]
                        best[segment] = claimed[segment] = 0
            if total > totals[picture] * (1 + 1e-5):
                totals[picture], winner = total, (start, stop)
            start = stop
        for element in range(winner[0], winner[1]):
            for side in range(2):
                claimed[members[element, side]] += claims[element, side] * (values[element] > 0)
        for element in range(winner[0], winner[1]):
            for side in range(2):
                segment = members[element, side]
                if values[element] > best[segment] and claimed[segment] >= 0.5:
                    best[segment], owners[segment] = values[element], element
    return totals, owners

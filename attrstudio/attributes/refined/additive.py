"""The additive model's arithmetic: from cues to a region's log odds, and back for the gradient."""

from collections.abc import Mapping

import numpy as np

from attrstudio.attributes.refined.catalogue import CUES
from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.texture import SCALES


def sigmoid(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


def log_odds_of(
    columns: Mapping[str, Array], effects: Mapping[str, Array], count: int
) -> tuple[Array, Array]:
    """Each region's summed effects, and its weights over the scales (scales × regions).

    An effect is a table of 256 log odds, or a deep cue's direction. Texture's effects are summed at each
    scale, and the soft maximum over the scales counts, so a pattern may have any size.
    """
    total, by_scale = np.zeros(count, np.float32), np.zeros(count * SCALES, np.float32)
    for key, effect in effects.items():
        if CUES[key].family == "deep":
            total += columns[key] @ effect
        else:
            _add_effect(by_scale if CUES[key].family == "texture" else total, columns[key].ravel(), effect)
    by_scale = np.ascontiguousarray(by_scale.reshape(count, SCALES).T)
    if not any(CUES[key].family == "texture" for key in effects):
        return total, by_scale + np.float32(1 / SCALES)
    highest = by_scale.max(axis=0)
    weights = np.exp(np.maximum(by_scale - highest, -30))
    sums = weights.sum(axis=0)
    return total + highest + np.log(sums / SCALES), weights / sums


def contributions_of(
    columns: Mapping[str, Array], effects: Mapping[str, Array], scale_weights: Array
) -> dict[str, Array]:
    """Each cue's part of the log odds. They add up exactly, but for a charge on picking one scale of many."""

    def contribution(key: str, effect: Array) -> Array:
        if CUES[key].family == "deep":
            return columns[key] @ effect
        values = effect.take(columns[key])
        return np.einsum("rs,sr->r", values, scale_weights) if CUES[key].family == "texture" else values

    return {key: contribution(key, effect) for key, effect in effects.items()}


class Pullback:
    """Turns a gradient by the regions' log odds into one by a cue's effect."""

    def __init__(self, gradient: Array, scale_weights: Array) -> None:
        self._gradient, self._scale_weights = gradient, scale_weights
        self._cells: Array | None = None

    def to(self, key: str, column: Array) -> Array:
        if CUES[key].family == "deep":
            return self._gradient @ column
        if CUES[key].family != "texture":
            return _histogram(column, self._gradient)
        if self._cells is None:
            self._cells = np.ascontiguousarray((self._scale_weights * self._gradient).T).ravel()
        return _histogram(column.ravel(), self._cells)


@kernel
def _add_effect(total: Array, values: Array, table: Array) -> None:
    for index in range(len(values)):
        total[index] += table[values[index]]


@kernel
def _histogram(values: Array, weights: Array) -> Array:
    """Neighbours often share a value, so they take turns among four tables instead of waiting on one."""
    sums = np.zeros((4, 256), np.float32)
    for index in range(len(values)):
        sums[index & 3, values[index]] += weights[index]
    return sums.sum(axis=0)

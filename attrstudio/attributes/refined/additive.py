"""The additive model: from the cues' columns and effects to each region's log odds."""

from collections.abc import Mapping

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.cues.registry import cue_of
from attrstudio.features.texture import SCALES

ByCue = Mapping[str, Array]


def sigmoid(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


def log_odds_of(columns: ByCue, effects: ByCue, count: int) -> tuple[Array, Array]:
    """The summed effects of each of `count` regions, and its weights over the scales (scales × regions).

    Scaled cues are summed at each scale, and the soft maximum over the scales counts, so that a pattern may
    have any size.
    """
    total, by_scale = np.zeros(count, np.float32), np.zeros(count * SCALES, np.float32)
    scaled = [key for key in effects if cue_of(key).scaled]
    fours = scaled[: len(scaled) // 4 * 4]
    for start in range(0, len(fours), 4):
        keys = fours[start : start + 4]
        _add_four_tables(
            by_scale, tuple(columns[key].ravel() for key in keys), np.array([effects[key] for key in keys])
        )
    for key in (key for key in effects if key not in fours):
        cue_of(key).add(columns[key], effects[key], by_scale if key in scaled else total)
    if not scaled:
        return total, np.full((SCALES, count), 1 / SCALES, np.float32)
    by_scale = np.ascontiguousarray(by_scale.reshape(count, SCALES).T)
    highest = by_scale.max(axis=0)
    by_scale -= highest
    weights = np.exp(np.maximum(by_scale, -30, out=by_scale), out=by_scale)
    sums = weights.sum(axis=0)
    weights /= sums
    return total + highest + np.log(sums / SCALES), weights


@kernel
def _add_four_tables(total: Array, columns: tuple[Array, Array, Array, Array], tables: Array) -> None:
    """One pass over `total` for four cues is quicker than a pass for each."""
    a, b, c, d = columns
    for i in range(len(total)):
        total[i] += tables[0, a[i]] + tables[1, b[i]] + tables[2, c[i]] + tables[3, d[i]]


def contributions_of(columns: ByCue, effects: ByCue, scale_weights: Array) -> dict[str, Array]:
    """Each cue's log odds, per region. They add up exactly, but for a charge on picking one scale of many."""
    return {key: cue_of(key).contribution(columns[key], each, scale_weights) for key, each in effects.items()}

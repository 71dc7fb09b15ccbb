"""The additive model: from the cues' columns and effects to each region's log odds."""

from collections.abc import Mapping

import numpy as np

from attrstudio.base.arrays import Array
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
    for key, effect in effects.items():
        cue_of(key).add(columns[key], effect, total, by_scale)
    by_scale = np.ascontiguousarray(by_scale.reshape(count, SCALES).T)
    if not any(cue_of(key).scaled for key in effects):
        return total, by_scale + np.float32(1 / SCALES)
    highest = by_scale.max(axis=0)
    weights = np.exp(np.maximum(by_scale - highest, -30))
    sums = weights.sum(axis=0)
    return total + highest + np.log(sums / SCALES), weights / sums


def contributions_of(columns: ByCue, effects: ByCue, scale_weights: Array) -> dict[str, Array]:
    """Each cue's log odds, per region. They add up exactly, but for a charge on picking one scale of many."""
    return {key: cue_of(key).contribution(columns[key], each, scale_weights) for key, each in effects.items()}

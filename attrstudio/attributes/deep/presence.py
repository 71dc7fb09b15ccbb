"""Check the filters on pictures unlike those they were fitted to, and add up their evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attrstudio.attributes.deep import constants
from attrstudio.attributes.deep.detectors import FittedFilter
from attrstudio.attributes.deep.layers import WORDS_CELLS, WORDS_PICTURE
from attrstudio.attributes.deep.model import Detector
from attrstudio.attributes.wrong_labels import ScoreMixture
from attrstudio.base.arrays import Array


def unlike_folds(embeddings: Array, positive: Array, folds: Array, groups: Array) -> Array:
    """Each picture's fold, such that like positives are held out together. Negatives keep their `folds`.

    An attribute is not a kind of object, and in ordinary folds a kind of object vouches for itself. The
    positives are halved along their principal axis, and each half again. A group of copies stays together.
    """

    def ordered(rows: Array) -> Array:
        centred = embeddings[rows] - embeddings[rows].mean(axis=0)
        axis = np.linalg.eigh(centred @ centred.T)[1][:, -1]
        return rows[np.argsort(axis * np.sign(axis[0]), kind="stable")]

    rows = np.flatnonzero(positive)
    firsts = rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
    order = np.concatenate([ordered(half) for half in np.array_split(ordered(firsts), min(2, len(firsts)))])
    fold_of = dict(zip(groups[order], np.arange(len(order)) * (folds.max() + 1) // len(order), strict=True))
    dealt = np.array([fold_of.get(group, fold) for group, fold in zip(groups, folds, strict=True)])
    # Every fold must leave some of each side to learn from.
    usable = all(len(set(dealt[side])) > 1 for side in (positive, ~positive))
    return np.unique(dealt if usable else folds, return_inverse=True)[1]


def separation(evidence: Array, positive: Array) -> float:
    """How far the positives' mean lies above the negatives', in standard deviations. Never below 0."""
    return max(float(evidence[positive].mean() - evidence[~positive].mean()) / _spread(evidence, positive), 0)


def _spread(evidence: Array, positive: Array) -> float:
    return float(np.sqrt((evidence[positive].var() + evidence[~positive].var()) / 2 + 1e-12))


def cut_of(evidence: Array, positive: Array, guessed: bool) -> tuple[float, float]:
    """The threshold, as many deviations from right positives as from negatives; and the latter's one."""
    mixture = ScoreMixture.fit(evidence, positive)
    deviations = (mixture.high - mixture.low) / (mixture.low_spread + mixture.high_spread)
    # With few negatives their spread is uncertain, so the threshold may lie further off.
    furthest = constants.FALSE_ALARM_DEVIATIONS * (1 + 3 / (~positive).sum())
    if guessed:  # only the clearest negatives were taken, so their spread is too small to go by
        furthest = np.inf
    rise = max(
        mixture.low_spread * min(deviations, furthest), constants.LEAST_RISE * (mixture.high - mixture.low)
    )
    return mixture.low + float(rise), mixture.low_spread


@dataclass(frozen=True)
class Presence:
    """A picture's log odds are the sum of the detectors' evidence."""

    detectors: tuple[Detector, ...]
    shares: Array  # each detector's, of the held-out evidence
    held_out: Array  # log odds per picture


def combined(fitted: Sequence[FittedFilter], positive: Array, guessed: bool = False) -> Presence:
    """Standard scores, each weighted by its squared separation. So the data choose the layer and pooling."""
    separations = np.array([separation(each.held_out, positive) for each in fitted]) + 1e-3
    # A filter far behind the best only adds noise, and another plot to read.
    shares = separations**2 * (separations >= separations.max() / 2)
    worded = np.array([each.filter.layer in (WORDS_PICTURE.key, WORDS_CELLS.key) for each in fitted])
    if not guessed and shares[worded].any() and (others := separations[~worded] ** 2).any():
        shares[~worded] = others * (others >= others.max() / 4)
        most = shares[~worded].sum() * constants.WORDS_SHARE / (1 - constants.WORDS_SHARE)
        shares[worded] *= min(most / shares[worded].sum(), 1)
    weights = shares / [_spread(each.held_out, positive) for each in fitted]
    held_out = np.array([each.held_out for each in fitted])
    cut, spread = cut_of(weights @ held_out, positive, guessed)
    weights, cut = weights * constants.SCORE_SLOPE / spread, cut * constants.SCORE_SLOPE / spread
    # Each detector gets its own part of the cut, so that switching one off leaves the others a fair verdict.
    lows = weights * held_out[:, ~positive].mean(axis=1)
    shares = shares * separations / (shares @ separations)
    cuts = lows + shares * (cut - lows.sum())
    detectors = (
        Detector(each.filter.scaled(weight, -own_cut), each.pooling.pooled)
        for each, weight, own_cut in zip(fitted, weights, cuts, strict=True)
        if weight
    )
    return Presence(tuple(detectors), shares[weights > 0], weights @ held_out - cut)

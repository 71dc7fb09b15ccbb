"""Whether two runs differ by more than chance, and on which pictures they disagree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.evaluation.evaluate import Case, Evaluation
from attrstudio.evaluation.metrics import auc_of_ranks

RESAMPLES = 2000
FEWEST_PICTURES = 8  # of each side, copies counted once; with fewer, the bootstrap's intervals are too short


@dataclass(frozen=True)
class Difference:
    """The first run's figure less the second's."""

    measure: str
    value: float
    interval: tuple[float, float] | None  # 95%; None if the pictures are too few for one

    @property
    def beyond_chance(self) -> bool:
        return self.interval is not None and (self.interval[0] > 0 or self.interval[1] < 0)

    @property
    def sentence(self) -> str:
        if self.interval is None:
            return (
                f"{self.measure} differs by {signed(self.value)}, "
                "on too few pictures to tell that from chance."
            )
        figures = f"{signed(self.value)} (95% interval {' to '.join(map(signed, self.interval))})"
        if not self.beyond_chance:
            return f"{self.measure} differs by no more than chance: {figures}."
        return f"{self.measure} is {'higher' if self.value > 0 else 'lower'} by more than chance: {figures}."


def signed(value: float) -> str:
    return f"{value:+z.3f}".replace("-", "−")


def paired_cases(first: Evaluation, second: Evaluation) -> list[tuple[Case, Case]]:
    """The pictures that both scored under the same label, in an order that depends on neither."""
    others = {(case.picture, case.positive): case for case in second.cases}
    pairs = [(case, others[key]) for case in first.cases if (key := (case.picture, case.positive)) in others]
    return sorted(pairs, key=lambda pair: pair[0].picture.digest)


def differences(first: Evaluation, second: Evaluation) -> list[Difference]:
    """In AUC and, where both have it, in IoU. There are none if the runs share no picture of some side."""
    pairs, found = paired_cases(first, second), []
    positive = np.array([one.positive for one, _ in pairs], bool)
    groups = np.array([min(one.group, other.group) for one, other in pairs])
    if positive.any() and not positive.all():
        scores = np.array([(one.score, other.score) for one, other in pairs])
        found.append(auc_difference(scores, positive, groups))
    ious = np.array([(one.iou, other.iou) for one, other in pairs], float).reshape(-1, 2)  # None is NaN
    if (known := ~np.isnan(ious).any(axis=1)).any():
        gaps = ious[known, 0] - ious[known, 1]
        alike = np.ones(len(gaps), bool)
        found.append(_bootstrap("IoU", lambda rows: gaps[rows].mean(), alike, groups[known]))
    return found


def auc_difference(scores: Array, positive: Array, groups: Array) -> Difference:
    """`scores` are pictures × 2 runs. `positive` and `groups`, which copies share, have one per picture."""
    ranks = [np.unique(-column, return_inverse=True)[1] + 1 for column in scores.T]

    def gap(rows: Array) -> float:
        positives, negatives = rows[positive[rows]], rows[~positive[rows]]
        first, second = (auc_of_ranks(each[positives], each[negatives]) for each in ranks)
        return first - second

    return _bootstrap("AUC", gap, positive, groups)


def _bootstrap(measure: str, gap: Callable[[Array], float], positive: Array, groups: Array) -> Difference:
    """`gap` is the difference on the pictures in some rows, so that both runs meet the same resample.

    A plain percentile interval is too short on few pictures. This is the expanded one, which takes its
    percentiles from Student's t (Hesterberg 2015, What teachers should know about the bootstrap).
    """
    from scipy.special import ndtr, stdtrit

    value = round(float(gap(np.arange(len(groups)))), 12)
    count = min(len(np.unique(groups[positive == side])) for side in np.unique(positive))
    if count < FEWEST_PICTURES:
        return Difference(measure, value, None)
    tail = ndtr(np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.025))
    resampled = np.round([gap(rows) for rows in _resamples(positive, groups)], 12)  # so that a tie is 0
    low, high = np.quantile(resampled, (tail, 1 - tail)).tolist()
    return Difference(measure, value, (low, high))


def _resamples(positive: Array, groups: Array) -> Iterator[Array]:
    """Rows, drawn a group at a time. Groups of positives, of negatives and of both are drawn apart."""
    random, group_of = np.random.default_rng(0), np.unique(groups, return_inverse=True)[1]
    kinds = np.sign(np.bincount(group_of, positive)) - np.sign(np.bincount(group_of, ~positive))
    strata, rows = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)], np.arange(len(groups))
    for _ in range(RESAMPLES):
        drawn = np.concatenate([each[random.integers(len(each), size=len(each))] for each in strata])
        yield np.repeat(rows, np.bincount(drawn, minlength=len(kinds))[group_of])


@dataclass(frozen=True)
class Disagreement:
    cases: tuple[Case, Case]  # of one picture
    verdicts: tuple[bool, bool]

    @property
    def verdicts_differ(self) -> bool:
        return self.verdicts[0] != self.verdicts[1]


def disagreements(first: Evaluation, second: Evaluation) -> list[Disagreement]:
    """Every shared picture: those with opposite verdicts first, then by how far masks and scores differ."""

    def size(item: Disagreement) -> tuple[bool, int, float]:
        one, other = item.cases
        cells = (one.coarse_mask ^ other.coarse_mask).bit_count() if one.model and other.model else 0
        return item.verdicts_differ, cells, abs(one.score - other.score)

    found = (
        Disagreement((one, other), (one.score > first.threshold, other.score > second.threshold))
        for one, other in paired_cases(first, second)
    )
    return sorted(found, key=size, reverse=True)

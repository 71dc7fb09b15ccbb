"""Check solutions on pictures that they never saw."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from attrstudio.attributes.folds import training_masks
from attrstudio.attributes.refined.additive import sigmoid
from attrstudio.attributes.refined.objective import Objective, OnStep, Solution
from attrstudio.attributes.refined.search import FamilySearch
from attrstudio.base.arrays import Array

T = TypeVar("T")


class Folds:
    """The search's objective without each fold in turn. `by_fold` always holds a solution for each."""

    def __init__(self, search: FamilySearch) -> None:
        self.objective, self.progress, bags = search.objective, search.progress, search.objective.bags
        masks = training_masks(search.folds)
        self.objectives = [self.objective.restricted(self.objective.included & mask) for mask in masks]
        self.of_picture = np.argmin(masks, axis=0)
        self._rows = [np.flatnonzero(~mask[bags.parents][bags.bag_of]) for mask in masks]

    def fit(self, solution: Solution, iterations: int, fraction: float) -> list[Solution]:
        """Each fold starts afresh with all of the solution's cues."""
        keys, gain = tuple(solution.weights), self.objective.gain(solution)
        self.progress.begin("Checking on held-out pictures", fraction)
        fits = self.progress.on_all_cores(
            lambda objective, on_step: objective.fit_to_reach(keys, gain, iterations, on_step),
            self.objectives,
        )
        return list(fits)

    def refit(self, fit: Callable[[Objective, T, OnStep], Solution], starts: Iterable[T]) -> list[Solution]:
        """From a start for each fold."""
        pairs = zip(self.objectives, starts, strict=True)
        return list(self.progress.on_all_cores(lambda pair, on_step: fit(pair[0], pair[1], on_step), pairs))

    def by_region(
        self, by_fold: Sequence[Solution], measure: Callable[[Objective, Solution], Array]
    ) -> Array:
        """Each region's row of what is measured, with the solution that never saw its picture."""
        parts = [measure(self.objective, each)[rows] for each, rows in zip(by_fold, self._rows, strict=True)]
        return np.concatenate(parts)[np.argsort(np.concatenate(self._rows), kind="stable")]

    def log_odds(self, by_fold: Sequence[Solution]) -> Array:
        return self.by_region(by_fold, lambda objective, solution: objective.log_odds(solution)[0])

    def covered(self, by_fold: Sequence[Solution]) -> Array:
        """Per bag."""
        return self.objective.coverage(sigmoid(self.log_odds(by_fold)))

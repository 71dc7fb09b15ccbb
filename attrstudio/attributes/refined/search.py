"""Choose the cue families, and check them on pictures that were left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from attrstudio.attributes.contract import Candidate
from attrstudio.attributes.folds import training_masks
from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.additive import sigmoid
from attrstudio.attributes.refined.augment import pastings
from attrstudio.attributes.refined.bags import make_bags
from attrstudio.attributes.refined.build import build_model
from attrstudio.attributes.refined.model import networks_of
from attrstudio.attributes.refined.objective import Objective, Solution
from attrstudio.attributes.refined.progress import ProgressReporter
from attrstudio.attributes.refined.wording import title_of
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import FEW_NEGATIVES, TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, span
from attrstudio.features.cues.registry import FAMILIES, family_of


def permitted_cues(settings: LearnSettings) -> tuple[str, ...]:
    families = (
        f for f in FAMILIES if f.name not in settings.without and {*f.networks} <= {*settings.networks}
    )
    return tuple(key for family in families for key in family.by_key)


def groups_of(keys: Iterable[str]) -> list[tuple[str, ...]]:
    """The keys, by the groups of families that are tried together."""
    names = {key: family_of(key).group or family_of(key).name for key in keys}
    return [tuple(key for key in names if names[key] == group) for group in dict.fromkeys(names.values())]


def blend(solutions: Iterable[Solution], deep_share: float) -> Solution:
    """Of the named cues' solution and the deep cues', or just one of them."""
    return reduce(lambda named, deep: named.blended(deep, deep_share), solutions)


@dataclass(frozen=True)
class Trial:
    solution: Solution
    merit: float  # the gain less the charge for its cues


@dataclass(frozen=True)
class CrossValidated:
    solution: Solution  # on all pictures
    by_fold: list[Solution]  # of the same cues, without each fold
    log_odds: Array  # per region, by the solution that never saw its picture


class FamilySearch:
    """`folds` gives each picture's fold."""

    def __init__(self, training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer):
        self._folds, self.progress, keys = folds, ProgressReporter(observer), permitted_cues(settings)
        self.pastings = pastings(training, settings.seed) if settings.augment else []
        bags = make_bags(training, self.pastings, keys, span(observer, 0, 0.3))
        # Families are compared on the user's pictures, since the generated ones might show the attribute.
        enough = (training.own & ~training.positive).sum() >= FEW_NEGATIVES
        self.objective = Objective(bags, training, training.own if enough else np.ones_like(training.own))
        self._few = not enough or training.positive.sum() < constants.FEW_POSITIVES
        self.deep_cues = tuple(key for key in keys if networks_of([key]))
        self.trials: list[Trial] = []  # best first
        self.notes: list[str] = []

    def best_named(self) -> Solution | None:
        """Fit each group of families alone, then let others join the best while they earn their charge.

        Pasted positives have no say in this, so neither has the seed, unless the pictures are few: those
        alone cannot tell a thing from the hole that it leaves in its ground.
        """
        groups = groups_of(key for key in self.objective.bags.columns if key not in self.deep_cues)
        objective = self.objective if self._few else self.objective.with_added_weight(0)
        for index, keys in enumerate(groups):
            self._try(objective, keys, None, 0.3 + 0.04 * min(index, 6))
        leader = None
        while self.trials and self.trials[0].solution is not leader:
            leader = self.trials[0].solution
            for keys in (keys for keys in groups if keys[0] not in leader.weights):
                self._try(objective, (*leader.weights, *keys), leader, 0.3 + 0.04 * min(len(self.trials), 6))
        if leader is None:
            return None
        self.progress.begin("Refining the best", 0.58)
        return self._admit_generated(leader) if self._few else self._with_added(leader, objective)

    def with_deep(self, named: Solution | None) -> list[CrossValidated]:
        """The named and the deep part of the model, at least one of them."""
        parts = [self._cross_validated(named, 0.65)] if named else []
        if self.deep_cues:
            parts.append(self._cross_validated(self._try(self.objective, self.deep_cues, None, 0.75), 0.77))
        if len(parts) == 1:
            return parts
        # In-sample the network beats anything. It knows little of colour, and would blur a colour's mask.
        gains = [self.objective.best_bias(part.log_odds)[1] for part in parts]
        titles = [title_of(part.solution.weights) for part in parts]
        wanted = gains[1] - gains[0] > (self._charge() if titles[0] == "colour" else -self._charge())
        candidates = map(Candidate, (f"{title}, held out" for title in titles), gains, (True, wanted))
        self.progress.candidates = tuple(sorted(candidates, key=lambda each: -each.objective))
        if not wanted:
            self.notes.append("Deep cues were tried and left out, since the named cues do as well.")
        return parts if wanted else parts[:1]

    def held_out(self, parts: list[CrossValidated], deep_share: float) -> tuple[list[Solution], Array, float]:
        """Each fold's solution; each picture's covered share by the one that never saw it; the best cut."""
        by_fold = [blend(each, deep_share) for each in zip(*(part.by_fold for part in parts), strict=True)]
        covered = self.objective.coverage(sigmoid(self._held_out_log_odds(by_fold)))
        return by_fold, covered[: len(self._folds)], self.objective.best_cut(covered)

    def _charge(self) -> float:
        return constants.GROUP_CHARGE + constants.GROUP_CHANCE / self.objective.count**0.5

    def _try(
        self, objective: Objective, keys: tuple[str, ...], start: Solution | None, fraction: float
    ) -> Solution:
        self.progress.begin(f"Trying {title_of(keys)}", fraction)
        self.progress.restart_curves()
        plot = partial(self.progress.plot, objective)
        iterations = constants.WARM_ITERATIONS if start else constants.ITERATIONS
        solution = objective.fit(keys, start, iterations, plot)
        charge = (
            len(groups_of(keys)) * self._charge() + constants.CUE_CHANCE * len(keys) / self.objective.count
        )
        self.trials = sorted([*self.trials, Trial(solution, plot(solution) - charge)], key=lambda t: -t.merit)
        self.progress.candidates = tuple(
            Candidate(title_of(each.solution.weights), each.merit, each is self.trials[0])
            for each in self.trials
        )
        self.progress.show(build_model(self.objective, solution))
        return solution

    def _with_added(self, plain: Solution, unpasted: Objective) -> Solution:
        """Fit again with the pastings and the generated negatives, as far as they agree with the rest.

        Pasting assumes that the attribute fills its picture. Where it does not, the added pictures can pull a
        weak model to "absent everywhere", which ranks pictures by chance. So their weight is the share of the
        gain on the other pictures that survives them, and they are left out if most of it is still lost.
        """
        added = self._admit_generated(self._refit(self.objective, plain) if self.pastings else plain)
        if self.deep_cues:  # a network can learn from pastings that the named cues cannot
            return added
        gain = max(unpasted.gain(plain), constants.CUE_CHARGE)
        kept = float(np.clip(unpasted.gain(added) / gain, 0, 1))
        self.objective = self.objective.with_added_weight(kept)
        refitted = self._refit(self.objective, added if kept > constants.LEAST_KEPT else plain)
        if unpasted.gain(refitted) > constants.LEAST_KEPT * gain:
            return refitted
        self.objective = unpasted
        return plain

    def _admit_generated(self, solution: Solution) -> Solution:
        objective = self.objective.restricted(np.ones(len(self._folds), bool))
        refitted = self._refit(objective, solution)
        if self.objective.gain(refitted) < self.objective.gain(solution) - constants.CONFLICT:
            self.notes.append("The generated negatives seem to show the attribute, so they were left out.")
            return solution
        self.objective = objective
        return refitted

    def _refit(self, objective: Objective, start: Solution) -> Solution:
        return objective.fit(
            tuple(start.weights), start, constants.WARM_ITERATIONS, self.progress.allow_cancel
        )

    def _cross_validated(self, solution: Solution, fraction: float) -> CrossValidated:
        """Each fold starts afresh with all of the families' cues. Only the families were chosen on all."""
        by_fold, masks, keys = [], training_masks(self._folds), tuple(solution.weights)
        gain = self.objective.gain(solution)
        for fold, mask in enumerate(masks):
            done = fraction + 0.08 * fold / len(masks)
            self.progress.begin("Checking on held-out pictures", done, fold, len(masks))
            objective = self.objective.restricted(self.objective.included & mask)
            by_fold.append(objective.fit_to_reach(keys, gain, self.progress.allow_cancel))
        return CrossValidated(solution, by_fold, self._held_out_log_odds(by_fold))

    def _held_out_log_odds(self, by_fold: Sequence[Solution]) -> Array:
        fold_of_row = self._folds[self.objective.bags.parents][self.objective.bags.bag_of]
        return np.choose(fold_of_row, [self.objective.log_odds(solution)[0] for solution in by_fold])

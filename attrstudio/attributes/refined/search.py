"""Choose the cue families."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

import numpy as np

from attrstudio.attributes.contract import Candidate, Model
from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.augment import pastings
from attrstudio.attributes.refined.bags import make_bags
from attrstudio.attributes.refined.build import build_model
from attrstudio.attributes.refined.model import networks_of
from attrstudio.attributes.refined.objective import Objective, OnStep, Solution, Standing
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
    return (*(key for family in families for key in family.by_key), *(cue.name for cue in settings.cues))


def groups_of(keys: Iterable[str]) -> list[tuple[str, ...]]:
    """The keys, by the groups of families that are tried together."""
    names = {key: family_of(key).group or family_of(key).name for key in keys}
    return [tuple(key for key in names if names[key] == group) for group in dict.fromkeys(names.values())]


@dataclass(frozen=True)
class Trial:
    solution: Solution
    merit: float  # its separation less the charge for its cues


class FamilySearch:
    """`folds` gives each picture's fold."""

    def __init__(self, training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer):
        self.folds, self.progress, keys = folds, ProgressReporter(observer), permitted_cues(settings)
        self.pastings = pastings(training, settings.seed) if settings.augment else []
        bags = make_bags(training, self.pastings, keys, span(observer, 0, 0.3), settings.cues)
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
        self._try_each(objective, groups, None, 0.3)
        leader = None
        while self.trials and self.trials[0].solution is not leader:
            leader = self.trials[0].solution
            joined = [(*leader.weights, *keys) for keys in groups if keys[0] not in leader.weights]
            self._try_each(objective, joined, leader, 0.3 + 0.04 * min(len(self.trials), 6))
        if leader is None:
            return None
        if self.trials[0].merit < constants.WEAK_MERIT and not self._few:
            leader = self._with_all_groups(objective, groups, leader)
        self.progress.begin("Refining the best", 0.58)
        return self._admit_generated(leader) if self._few else self._with_added(leader, objective)

    def _with_all_groups(
        self, objective: Objective, groups: list[tuple[str, ...]], leader: Solution
    ) -> Solution:
        """Where no family explains much, chance would choose between them, and together they do better."""
        keys = tuple(dict.fromkeys(chain(leader.weights, *groups)))
        tried = (trial.solution for trial in self.trials if len(trial.solution.weights) == len(keys))
        joined = next(tried, None) or self.try_cues(objective, keys, leader, 0.56)
        self._list_candidates(joined)
        return joined

    def _list_candidates(self, leader: Solution) -> None:
        self.progress.candidates = tuple(
            Candidate(title_of(each.solution.weights), each.merit, each.solution is leader)
            for each in sorted(self.trials, key=lambda trial: trial.solution is not leader)
        )

    def charge(self) -> float:
        """What a group of families must gain."""
        return constants.GROUP_CHARGE + constants.GROUP_CHANCE / self.objective.count**0.5

    def try_cues(
        self, objective: Objective, keys: tuple[str, ...], start: Solution | None, fraction: float
    ) -> Solution:
        return self._try_each(objective, [keys], start, fraction)[0]

    def _try_each(
        self, objective: Objective, choices: list[tuple[str, ...]], start: Solution | None, fraction: float
    ) -> list[Solution]:
        """They are fitted at once, and shown in turn."""
        iterations = constants.WARM_ITERATIONS if start else constants.ITERATIONS

        def fit(keys: tuple[str, ...], on_step: OnStep) -> tuple[Trial, list[Standing], Model]:
            def record(standing: Standing) -> None:
                standings.append(standing)
                on_step(standing)

            standings: list[Standing] = []
            solution = objective.fit(keys, start, iterations, record)
            record(objective.standing(solution))
            charge = (
                len(groups_of(keys)) * self.charge() + constants.CUE_CHANCE * len(keys) / self.objective.count
            )
            trial = Trial(solution, objective.separation(solution) - charge)
            return trial, standings, build_model(self.objective, solution)

        solutions = []
        with closing(self.progress.on_all_cores(fit, choices)) as fits:
            for index, keys in enumerate(choices):
                self.progress.begin(f"Trying {title_of(keys)}", fraction + 0.04 * index / len(choices))
                trial, standings, model = next(fits)
                self.trials = sorted([*self.trials, trial], key=lambda t: -t.merit)
                self._list_candidates(self.trials[0].solution)
                self.progress.restart_curves(standings)
                self.progress.show(model)
                solutions.append(trial.solution)
        return solutions

    def _with_added(self, plain: Solution, unpasted: Objective) -> Solution:
        """Fit again with the pastings and the generated negatives, as far as they agree with the rest.

        Pasting assumes that the attribute fills its picture. Where it does not, the added pictures can pull a
        weak model to "absent everywhere", which ranks pictures by chance. So their weight is the share of the
        gain on the other pictures that survives them, and they are left out if most of it is lost.
        """
        added = self._admit_generated(self._refit(self.objective, plain) if self.pastings else plain)
        if self.deep_cues:  # a network can learn from pastings that the named cues cannot
            return added
        gain = max(unpasted.gain(plain), constants.CUE_CHARGE)
        kept = float(np.clip(unpasted.gain(added) / gain, 0, 1))
        if kept > constants.LEAST_KEPT:
            self.objective = self.objective.with_added_weight(kept)
            return self._refit(self.objective, added)
        self.objective = unpasted
        return plain

    def _admit_generated(self, solution: Solution) -> Solution:
        objective = self.objective.restricted(np.ones(len(self.folds), bool))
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

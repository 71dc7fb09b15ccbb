"""Choose the cue families, then the cues, then check the result on pictures that were left out."""

from dataclasses import dataclass, replace

import numpy as np

from attrstudio.attributes.contract import Activation, Candidate, Curve, Snapshot
from attrstudio.attributes.refined.additive import contributions_of, sigmoid
from attrstudio.attributes.refined.augment import pastings
from attrstudio.attributes.refined.bags import make_bags
from attrstudio.attributes.refined.catalogue import CUES, keys_of, read_cues
from attrstudio.attributes.refined.model import RefinedModel, score_of
from attrstudio.attributes.refined.objective import Objective, Solution
from attrstudio.attributes.refined.presenting import Presenter, cut_between
from attrstudio.attributes.refined.wording import title_of
from attrstudio.attributes.settings import FAMILIES, LearnSettings
from attrstudio.attributes.training import FEW_NEGATIVES, Learnt, TrainingSet
from attrstudio.attributes.verdicts import deal_folds, wrong_share
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, Progress, span
from attrstudio.images.picture import Picture

# The families that read segments are too weak apart, so they enter the contest together.
_TEAMS = (("colour",), ("texture",), ("shape", "layout", "repetition"), ("deep",))
_FOLDS = 4
_CONFLICT = 0.06  # the rise in the user's pictures' loss from which generated negatives are dropped

class S:
    team=0.15; cue=0.0015; deep=1.0


def permitted_cues(settings: LearnSettings) -> tuple[str, ...]:
    return keys_of(*(f for f in FAMILIES if f not in settings.without), *["deep"] * settings.deep)


def measure(keys: tuple[str, ...], picture: Picture) -> None:
    read_cues(picture, keys, slice(0, 1))


@dataclass(frozen=True)
class _Entry:
    solution: Solution
    merit: float  # the log likelihood over chance, less the charge for its families


class RefinedSearch:
    """The steps are called in order. Each reports between two fractions of the observer's job."""

    def __init__(self, training: TrainingSet, settings: LearnSettings, observer: Observer) -> None:
        self._training, self._observer, self._seed = training, observer, settings.seed
        self._pastings = pastings(training, settings.seed) if settings.augment else []
        self._bags = make_bags(training, self._pastings, permitted_cues(settings), span(observer, 0, 0.3))
        enough = (training.own & ~training.positive).sum() >= FEW_NEGATIVES
        # The contest is held on the user's pictures, since the generated ones might show the attribute.
        self._included = training.own if enough else np.ones_like(training.own)
        self._objective = Objective(self._bags, training, self._included)
        self._presenter = Presenter(self._objective, training)
        self._entries: list[_Entry] = []
        self._trace: list[tuple[float, float]] = []
        self._progress = Progress("Trying cue families", 0.3)
        self._notes: list[str] = []

    def learn(self, groups: Array) -> Learnt:
        """`groups` numbers the pictures, so that duplicates share a fold."""
        winner = self.choose_families()
        solution, activations = self._activate(self._prune(winner))
        covered, _ = self.hold_out(tuple(winner.weights), deal_folds(self._training, groups, _FOLDS, self._seed))
        spare = {key: w for entry in reversed(self._entries) for key, w in entry.solution.weights.items()}
        cut = self.cut(covered)
        model = replace(self._presenter.model(solution, spare | winner.weights), cut=cut)
        self._progress = Progress("Done", 1.0)
        self._show(model, activations)
        rivals = [self._presenter.model(entry.solution) for entry in self._entries[1:6]]
        pictures = covered[: len(self._training.pictures)]
        wrong = self._wrong_share(covered)
        return Learnt((model, *rivals), score_of(pictures, cut), True, wrong, len(self._pastings), tuple(self._notes))

    def choose_families(self) -> Solution:
        """Fit each team alone, then let the others join the best while they earn their charge."""
        teams = [keys for team in _TEAMS if (keys := tuple(k for k in keys_of(*team) if k in self._bags.columns))]
        for index, keys in enumerate(teams):
            self._enter(keys, None, 0.3 + 0.2 * index / len(teams))
        tried = 0
        while True:
            leader = self._entries[0]
            for keys in (keys for keys in teams if keys[0] not in leader.solution.weights):
                tried += 1
                self._enter((*leader.solution.weights, *keys), leader.solution, 0.65 - 0.15 / tried)
            if self._entries[0] is leader:
                return self._admit_generated(leader.solution)

    def hold_out(self, keys: tuple[str, ...], folds: Array) -> tuple[Array, list[Solution]]:
        """Each bag's covered share by the fold's solution that never saw its picture, and those solutions."""
        covered, solutions, count = np.zeros(len(self._bags.parents)), [], folds.max() + 1
        for fold in range(count):
            self._progress = Progress("Checking on held-out pictures", 0.8 + 0.2 * fold / count, fold, count)
            objective = self._objective.restricted(self._included & (folds != fold))
            solutions.append(objective.fit(keys, on_step=self._beat))
            left_out = folds[self._bags.parents] == fold
            covered[left_out] = objective.coverage(sigmoid(objective.log_odds(solutions[-1])[0]))[left_out]
        return covered, solutions

    def cut(self, covered: Array) -> float:
        judged = self._included[self._bags.parents]
        self.debug = covered, self._objective.positive, judged, len(self._training.pictures)
        global LAST; LAST = self
        return cut_between(covered[judged], self._objective.positive[judged])

    def model(self, solution: Solution, cut: float) -> RefinedModel:
        return replace(self._presenter.model(solution, exemplars={}), cut=cut)

    def _enter(self, keys: tuple[str, ...], start: Solution | None, fraction: float) -> None:
        self._progress = Progress(f"Trying {title_of(keys)}", fraction)
        solution = self._objective.fit(keys, start, 15 if start else 25, self._record)
        families = {CUES[key].family for key in keys}
        teams = sum((S.deep if team == ("deep",) else 1) for team in _TEAMS if families & set(team))
        merit = self._objective.gain(solution) - teams * (0.03 + S.team / np.sqrt(self._objective.count))
        self._entries = sorted([*self._entries, _Entry(solution, merit)], key=lambda entry: -entry.merit)
        self._show(self._presenter.model(solution), ())

    def _admit_generated(self, solution: Solution) -> Solution:
        if self._included.all():
            return solution
        self._progress = Progress("Adding the generated negatives", 0.65)
        everything = np.ones_like(self._included)
        objective = self._objective.restricted(everything)
        refitted = objective.fit(tuple(solution.weights), solution, 20, self._beat)
        if self._objective.gain(refitted) < self._objective.gain(solution) - _CONFLICT:
            self._notes.append("The generated negatives seem to show the attribute, so they were left out.")
            return solution
        self._included, self._objective = everything, objective
        return refitted

    def _prune(self, solution: Solution) -> Solution:
        """Drop the cues that are missed least, a few at a time, while the rest make up for them."""
        objective, first = self._objective, len(solution.weights)
        while len(solution.weights) > 1:
            self._progress = Progress("Choosing cues", 0.75 - 0.07 * len(solution.weights) / first)
            order = self._by_importance(solution)
            dropped = order[-max(1, len(order) // 5) :]
            kept = {key: w for key, w in solution.weights.items() if key not in dropped}
            smaller = objective.fit(tuple(kept), objective.rebiased(kept), 8, self._beat)
            if objective.gain(solution) - objective.gain(smaller) > S.cue * len(dropped):
                break
            solution = smaller
        return solution

    def _by_importance(self, solution: Solution) -> list[str]:
        """By how far each cue lifts the positives' firing regions above the negatives' firing ones and the rest."""
        objective = self._objective
        log_odds, scales = objective.log_odds(solution)
        firing, positive = sigmoid(log_odds) + 1e-9, objective.positive[self._bags.bag_of]
        towards = firing * positive / (firing @ positive) - np.sqrt(firing) * ~positive / (np.sqrt(firing) @ ~positive)
        parts = contributions_of(self._bags.columns, objective.effects(solution.weights), scales)
        return sorted(parts, key=lambda key: -parts[key] @ towards)

    def _activate(self, final: Solution) -> tuple[Solution, tuple[Activation, ...]]:
        """Switch the chosen cues on one by one, the weightiest first, to measure what each adds."""
        exemplars, order = self._presenter.model(final).exemplars, self._by_importance(final)
        activations: list[Activation] = []
        self._trace = []
        for count, key in enumerate(order, 1):
            self._progress = Progress("Switching cues on", 0.75 + 0.05 * count / len(order), count, len(order))
            weights = {key: final.weights[key] for key in order[:count]}
            solution = replace(final, weights=weights) if key == order[-1] else self._objective.rebiased(weights)
            self._record(solution)
            gain = self._trace[-1][0] - sum(earlier.gain for earlier in activations)
            activations.append(Activation(key, CUES[key].title, gain))
            self._show(self._presenter.model(solution, exemplars=exemplars), tuple(activations))
        return solution, tuple(activations)

    def _beat(self, solution: Solution) -> None:
        self._observer(self._progress)

    def _record(self, solution: Solution) -> None:
        self._trace.append((self._objective.gain(solution), self._wrong_share(self._objective.covered(solution))))
        self._beat(solution)

    def _wrong_share(self, covered: Array) -> float:
        judged = self._included & (self._training.own | (self._training.own.sum() == self._training.positive.sum()))
        return wrong_share(covered[: len(judged)][judged], self._training.positive[judged])

    def _show(self, model: RefinedModel, activations: tuple[Activation, ...]) -> None:
        candidates = tuple(
            Candidate(title_of(tuple(entry.solution.weights)), float(entry.merit), entry is self._entries[0])
            for entry in self._entries[:8]
        )
        gains, shares = zip(*self._trace, strict=True) if self._trace else ((), ())
        curves = (
            Curve("label likelihood", "Log likelihood of the folder labels, a picture, above that of guessing.", gains),
            Curve("share of wrong labels", "Positives that score like negatives, on the training pictures.", shares),
        )
        self._observer(replace(self._progress, snapshot=Snapshot(self._progress.stage, model, activations, candidates, curves)))

"""Choose the cue families, check them on pictures that were left out, and then choose the cues."""

from dataclasses import dataclass, replace

import numpy as np

from attrstudio.attributes.contract import Activation, Candidate
from attrstudio.attributes.refined.additive import sigmoid
from attrstudio.attributes.refined.augment import pastings
from attrstudio.attributes.refined.bags import make_bags
from attrstudio.attributes.refined.catalogue import CUES, keys_of, read_cues
from attrstudio.attributes.refined.commentary import Commentary
from attrstudio.attributes.refined.consensus import support
from attrstudio.attributes.refined.model import RefinedModel, score_of
from attrstudio.attributes.refined.objective import Objective, Solution
from attrstudio.attributes.refined.presenting import Presenter, cut_between
from attrstudio.attributes.refined.selection import by_gain, pruned
from attrstudio.attributes.refined.wording import title_of
from attrstudio.attributes.settings import FAMILIES, LearnSettings
from attrstudio.attributes.training import FEW_NEGATIVES, Learnt, TrainingSet
from attrstudio.attributes.verdicts import wrong_share
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, span
from attrstudio.images.picture import Picture

# The families that read segments are too weak apart, so they enter the contest together.
_TEAMS = (("colour",), ("texture",), ("shape", "layout", "repetition"))
_ITERATIONS = 30
_CONFLICT = 0.06  # the loss on the user's pictures from which generated negatives are dropped
_SUPPORT_SHARE = 0.8  # of a positive's evidence in review; the rest is its fold's
_DEEP_SHARE_IN_REVIEW = 0.4  # the network soon learns whatever junk is left
_DEEP_SHARE = 0.7  # fitted together, the network leaves the named cues nothing to learn, so they are blended


def permitted_cues(settings: LearnSettings) -> tuple[str, ...]:
    return keys_of(
        *(family for family in FAMILIES if family not in settings.without), *["deep"] * settings.deep
    )


def measure(keys: tuple[str, ...], picture: Picture) -> None:
    read_cues(picture, keys, slice(0, 1))


@dataclass(frozen=True)
class _Entry:
    solution: Solution
    teams: int
    merit: float  # the gain less the charge for its teams


@dataclass(frozen=True)
class _Checked:
    """A solution on all pictures, the same recipe's on each fold, and the held-out log odds by those."""

    solution: Solution
    by_fold: tuple[Solution, ...]
    log_odds: Array


class RefinedSearch:
    """Call `learn` or `review`, once. `folds` gives each picture's fold."""

    def __init__(
        self, training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer
    ) -> None:
        self._training, self._folds, self._say = training, folds, Commentary(observer)
        self._pastings = pastings(training, settings.seed) if settings.augment else []
        self._bags = make_bags(training, self._pastings, permitted_cues(settings), span(observer, 0, 0.3))
        # The contest is held on the user's pictures, since the generated ones might show the attribute.
        enough = (training.own & ~training.positive).sum() >= FEW_NEGATIVES
        self._judged = self._included = training.own if enough else np.ones_like(training.own)
        self._objective = Objective(self._bags, training, self._included)
        self._presenter = Presenter(self._objective, training)
        self._entries: list[_Entry] = []
        self._notes: list[str] = []
        self._seed = settings.seed

    def learn(self) -> Learnt:
        named, deep = self._with_deep(self._named())
        self._say.begin("Choosing cues", 0.85)
        solution = _blend(
            pruned(self._objective, named.solution, self._say.beat) if named else None,
            deep.solution if deep else None,
        )
        order = by_gain(self._objective, solution, self._say.beat)
        solution = replace(solution, weights={key: solution.weights[key] for key in order})
        covered, cut = self._held_out(self._fold_solutions(named, deep, _DEEP_SHARE))
        tried = [entry.solution for entry in reversed(self._entries)] + ([named.solution] if named else [])
        spare = {key: weights for each in tried for key, weights in each.weights.items()}
        model = replace(self._presenter.model(solution, spare), cut=cut)
        activations = self._activate(solution, model.exemplars)
        rivals = [e.solution for e in self._entries if title_of(tuple(e.solution.weights)) != model.title]
        models = (model, *map(self._presenter.model, rivals[:5]))
        self._say.begin("Done", 1.0)
        self._say.show(model, activations)
        scores = score_of(covered[: len(self._folds)], cut)
        # The network can learn a cluster of junk by heart, so the named cues' estimate counts too.
        parts = [self._objective.coverage(sigmoid(part.log_odds)) for part in (named, deep) if part]
        return Learnt(
            models, scores, max(map(self._wrong_share, parts)), len(self._pastings), tuple(self._notes)
        )

    def review(self) -> tuple[list[RefinedModel], Array]:
        """Each fold's model, and each picture's log covered share by models that saw nothing like it."""
        winner, positive = self._named(), self._training.positive
        self._say.begin("Comparing look-alikes", 0.62)
        # With few pictures in a cluster, one team of cues carries over to the others best.
        alone = [entry.solution for entry in self._entries if entry.teams == 1]
        keys = tuple(alone[0].weights) if alone else self._available("deep")
        negatives = self._included & ~positive
        borne_out = support(self._objective, self._training, negatives, keys, self._seed, self._say.beat)
        if borne_out is not None:
            self._included = self._included | self._training.trusted
            self._included[positive] = (borne_out >= np.median(borne_out)) | self._training.trusted[positive]
            self._objective = self._objective.restricted(self._included)
        solutions = self._fold_solutions(*self._with_deep(winner), _DEEP_SHARE_IN_REVIEW)
        covered, cut = self._held_out(solutions)
        evidence = np.log(covered[: len(positive)])
        if borne_out is not None:
            evidence[positive] += _SUPPORT_SHARE * (borne_out - evidence[positive])
        return [replace(self._presenter.model(each, exemplars={}), cut=cut) for each in solutions], evidence

    def _named(self) -> Solution | None:
        teams = [keys for team in _TEAMS if (keys := self._available(*team))]
        return self._admit_generated(self._contest(teams)) if teams else None

    def _with_deep(self, winner: Solution | None) -> tuple[_Checked | None, _Checked | None]:
        """The named and the deep part of the model, at least one of them."""
        named = self._checked(winner, 0.65) if winner else None
        if not self._available("deep"):
            return named, None
        deep = self._checked(self._enter(self._available("deep"), None, 0.75), 0.77)
        if not named:
            return None, deep
        # In-sample the network beats anything. It knows little of colour, and would blur a colour's mask.
        gains = [self._objective.best_bias(part.log_odds)[1] for part in (named, deep)]
        only_colour = title_of(tuple(named.solution.weights)) == "colour"
        wanted = gains[1] - gains[0] > (self._charge() if only_colour else -self._charge())
        self._say.candidates = tuple(
            Candidate(f"{title_of(tuple(part.solution.weights))}, held out", gain, part is named or wanted)
            for gain, part in sorted(zip(gains, (named, deep), strict=True), key=lambda pair: -pair[0])
        )
        if not wanted:
            self._notes.append("Deep cues were tried and left out, since the named cues do as well.")
        return named, deep if wanted else None

    def _available(self, *families: str) -> tuple[str, ...]:
        return tuple(key for key in keys_of(*families) if key in self._bags.columns)

    def _charge(self) -> float:
        """About what a team of cues gains by chance."""
        return 0.03 + 0.15 / self._objective.count**0.5

    def _contest(self, teams: list[tuple[str, ...]]) -> Solution:
        """Fit each team alone, then let the others join the best while they earn their charge."""
        for index, keys in enumerate(teams):
            self._enter(keys, None, 0.3 + 0.05 * index)
        while True:
            leader = self._entries[0].solution
            for keys in (keys for keys in teams if keys[0] not in leader.weights):
                self._enter((*leader.weights, *keys), leader, 0.3 + 0.05 * min(len(self._entries), 6))
            if self._entries[0].solution is leader:
                return leader

    def _enter(self, keys: tuple[str, ...], start: Solution | None, fraction: float) -> Solution:
        self._say.begin(f"Trying {title_of(keys)}", fraction)
        self._say.restart_curves()
        solution = self._objective.fit(keys, start, 15 if start else _ITERATIONS, self._plot)
        self._plot(solution)
        teams = max(1, sum(any(CUES[key].family in team for key in keys) for team in _TEAMS))
        # With a handful of pictures, a team of many cues fits anything.
        charge = teams * self._charge() + 0.03 * len(keys) / self._objective.count
        entry = _Entry(solution, teams, self._objective.gain(solution) - charge)
        self._entries = sorted([*self._entries, entry], key=lambda entry: -entry.merit)
        self._say.candidates = tuple(
            Candidate(title_of(tuple(each.solution.weights)), each.merit, each is self._entries[0])
            for each in self._entries
        )
        self._say.show(self._presenter.model(solution))
        return solution

    def _admit_generated(self, solution: Solution) -> Solution:
        self._say.begin("Refining the best", 0.6)
        everything = np.ones_like(self._included)
        objective = self._objective.restricted(everything)
        refitted = objective.fit(tuple(solution.weights), solution, 20, self._say.beat)
        if self._objective.gain(refitted) < self._objective.gain(solution) - _CONFLICT:
            self._notes.append("The generated negatives seem to show the attribute, so they were left out.")
            return solution
        self._included, self._objective = everything, objective
        return refitted

    def _checked(self, solution: Solution, fraction: float) -> _Checked:
        """Each fold starts afresh with all of the families' cues. Only the families were chosen on all."""
        by_fold, count = [], self._folds.max() + 1
        for fold in range(count):
            self._say.begin("Checking on held-out pictures", fraction + 0.08 * fold / count, fold, count)
            objective = self._objective.restricted(self._included & (self._folds != fold))
            by_fold.append(objective.fit(tuple(solution.weights), None, _ITERATIONS, self._say.beat))
        return _Checked(solution, tuple(by_fold), self._held_out_log_odds(by_fold))

    def _fold_solutions(self, named: _Checked | None, deep: _Checked | None, share: float) -> list[Solution]:
        folds = range(self._folds.max() + 1)
        return [
            _blend(named.by_fold[fold] if named else None, deep.by_fold[fold] if deep else None, share)
            for fold in folds
        ]

    def _held_out_log_odds(self, by_fold: list[Solution]) -> Array:
        fold_of_row = self._folds[self._bags.parents][self._bags.bag_of]
        return np.choose(fold_of_row, [self._objective.log_odds(solution)[0] for solution in by_fold])

    def _held_out(self, by_fold: list[Solution]) -> tuple[Array, float]:
        """Each bag's covered share by the solution that never saw its picture, and the best cut of those."""
        covered = self._objective.coverage(sigmoid(self._held_out_log_odds(by_fold)))
        judged = self._included[self._bags.parents]
        return covered, cut_between(covered[judged], self._objective.positive[judged])

    def _activate(self, final: Solution, exemplars: dict[str, Array]) -> list[Activation]:
        """Switch the chosen cues on one by one, to measure what each adds."""
        activations: list[Activation] = []
        keys = list(final.weights)
        self._say.restart_curves()
        for count, key in enumerate(keys, 1):
            self._say.begin("Switching cues on", 0.9 + 0.1 * (count - 1) / len(keys), count, len(keys))
            weights = {key: final.weights[key] for key in keys[:count]}
            solution = final if count == len(keys) else self._objective.rebiased(weights)
            gain = self._plot(solution) - sum(earlier.gain for earlier in activations)
            activations.append(Activation(key, CUES[key].title, gain))
            self._say.show(self._presenter.model(solution, exemplars=exemplars), activations)
        return activations

    def _plot(self, solution: Solution) -> float:
        covered = self._objective.covered(solution)
        gain = self._objective.gain(solution, covered)
        self._say.plot(gain, self._wrong_share(covered))
        return gain

    def _wrong_share(self, covered: Array) -> float:
        return wrong_share(covered[: len(self._judged)][self._judged], self._training.positive[self._judged])


def _blend(named: Solution | None, deep: Solution | None, share: float = _DEEP_SHARE) -> Solution:
    solution = named.blended(deep, share) if named and deep else named or deep
    assert solution is not None
    return solution

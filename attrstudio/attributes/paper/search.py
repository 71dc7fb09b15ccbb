"""The search over arity, α and δ."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import combinations

import numpy as np

from attrstudio.attributes.contract import Activation, Candidate, Curve, Snapshot
from attrstudio.attributes.paper import constants
from attrstudio.attributes.paper.elements import Elements, Form, Kind, elements_of, joined
from attrstudio.attributes.paper.fit import Fit, GeometryLearner
from attrstudio.attributes.paper.model import PaperModel
from attrstudio.attributes.paper.rules import Rules
from attrstudio.attributes.paper.wording import title_of
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import TrainingSet
from attrstudio.attributes.verdicts import best_threshold
from attrstudio.base.arrays import Array
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import Observer, Progress, counted, span
from attrstudio.features.codebook import Codebook, learn_codebook, patches
from attrstudio.features.segments import segments
from attrstudio.images.picture import Picture

_KINDS: tuple[Kind, ...] = ("single", "adjacent", "any")
_PATTERN = Form("adjacent", None)
_RATIO_HELP = "The positives' mean bounded log likelihood ratio, less the negatives'."
_BETA_HELP = "β: how likely a segment of the negatives is under the model. Foreground must beat it."


class FormSearch:
    """Creating it learns the codebook, and the geometry of the most promising forms."""

    def __init__(self, training: TrainingSet, settings: LearnSettings, observer: Observer) -> None:
        self._training, self._settings, self._observer = training, settings, observer
        observer(Progress("Building the codebook", 0.0))
        self._codebook = _codebook(training, np.random.default_rng(settings.seed))
        self._title = cache(partial(title_of, codebook=self._codebook))
        self._elements = _elements(training.pictures, self._codebook, span(observer, 0.15, 0.35))
        self._steps: dict[Form, list[Fit]] = {}  # up to each form's best fit
        self._by_contrast: dict[Form, bool] = {}  # how that was started
        forms = self._finalists()
        edges = np.linspace(0.5, 0.9, len(forms) + 2)
        for form, start, end in zip(forms, edges, edges[1:], strict=False):
            self._steps[form] = self._fitted(form, constants.RULES, start, end)
        self.ranked = self._ranked()
        # Forms compare only while all count pixels, so a pattern gets its own rules after it has won.
        if (best := self.ranked[0][-1]).form == _PATTERN:
            steps = self.ranked[0] = self._fitted(_PATTERN, constants.PATTERN_RULES, *edges[-2:])
            if steps[-1].ratio < constants.REPEATED_SHARE * best.ratio:  # one thing, and the ground around it
                self._steps[_PATTERN] = steps
                self.ranked = self._ranked()

    def refitted(self, included: Array) -> Fit:
        """The best form's geometry, learnt again from these pictures alone."""
        best, fits = self.ranked[0][-1], []
        for fit in self._learner(best.form, best.rules, included).steps(self._by_contrast[best.form]):
            self._observer(Progress("Checking on held-out pictures", 0.9))
            fits.append(fit)
        return max(fits, key=lambda fit: fit.objective)

    def model(self, fit: Fit) -> PaperModel:
        cut = best_threshold(fit.scores, self._training.positive)
        learnt = fit.form, fit.distributions, fit.backgrounds, fit.active, fit.beta
        return PaperModel(self._codebook, *learnt, cut, fit.rules)

    def report(self, steps: Sequence[Fit], fraction: float) -> None:
        latest = {steps[-1].form: steps[-1]} | {form: each[-1] for form, each in self._steps.items()}
        ranked = sorted(latest.values(), key=lambda fit: -fit.objective)[: constants.CANDIDATES_SHOWN]
        candidates = tuple(
            Candidate(self._title(fit.form), fit.objective, fit is ranked[0]) for fit in ranked
        )
        snapshot = _snapshot(self.model(steps[-1]), steps, candidates)
        self._observer(Progress("Learning geometry", fraction, snapshot=snapshot))

    def _ranked(self) -> list[list[Fit]]:
        return sorted(self._steps.values(), key=lambda steps: -steps[-1].objective)

    def _fitted(self, form: Form, rules: Rules, start: float, end: float) -> list[Fit]:
        """The steps up to the best fit, from the better start. Progress goes from `start` to `end`."""
        starts, runs = (False, True) if form.appearance == "general" else (False,), {}
        for index, by_contrast in enumerate(starts):
            steps: list[Fit] = []
            for fit in self._learner(form, rules).steps(by_contrast):
                steps.append(fit)
                self.report(steps, start + (end - start) * (index + 1 - 0.7 ** len(steps)) / len(starts))
            runs[by_contrast] = steps[: 1 + int(np.argmax([fit.objective for fit in steps]))]
        self._by_contrast[form] = max(runs, key=lambda each: runs[each][-1].objective)
        return runs[self._by_contrast[form]]

    def _learner(self, form: Form, rules: Rules, included: Array | None = None) -> GeometryLearner:
        included = np.ones_like(self._training.positive) if included is None else included
        elements = self._elements[form.kind]
        return GeometryLearner(elements, form, rules, self._training, included, self._settings)

    def _finalists(self) -> list[Form]:
        """The best few forms of each sort, with no cue active."""
        forms = list(_forms(len(self._codebook.appearances)))
        fits = LOCAL.map(lambda form: self._learner(form, constants.RULES).plain(), forms)
        fits = counted(fits, len(forms), "Trying appearances", span(self._observer, 0.35, 0.5))
        sorts: dict[tuple[str, str], list[Form]] = {}
        for fit in sorted(fits, key=lambda fit: -fit.objective):
            sorts.setdefault((fit.form.kind, fit.form.appearance), []).append(fit.form)
        return [form for forms in sorts.values() for form in forms[: constants.FINALISTS]]


def _codebook(training: TrainingSet, rng: np.random.Generator) -> Codebook:
    """From the user's pictures. Those of the smaller side weigh more, so that a few positives count."""
    sides = [np.flatnonzero(training.positive == side) for side in (True, False)]
    if training.own[sides[1]].any():
        sides[1] = sides[1][training.own[sides[1]]]
    sides = [rng.permutation(side)[: constants.CODEBOOK_PICTURES] for side in sides]
    weights = np.concatenate([np.full(len(side), len(side) ** -0.5) for side in sides])
    return learn_codebook([patches(training.pictures[i]) for i in np.concatenate(sides)], weights, rng)


def _elements(pictures: Sequence[Picture], codebook: Codebook, observer: Observer) -> dict[Kind, Elements]:
    quota = constants.MOST_ELEMENTS // len(pictures)

    def describe(picture: Picture) -> list[Elements]:
        found, appearances = segments(picture), codebook.appearance_of(patches(picture))
        return [elements_of(found, appearances, kind, constants.RULES).largest(quota) for kind in _KINDS]

    described = list(counted(LOCAL.map(describe, pictures), len(pictures), "Assigning appearances", observer))
    return {kind: joined([each[index] for each in described]) for index, kind in enumerate(_KINDS)}


def _forms(appearances: int) -> Iterator[Form]:
    for kind in _KINDS:
        yield from (Form(kind, first) for first in (None, *range(appearances)))
        if kind != "single":
            yield from (Form(kind, *pair) for pair in combinations(range(appearances), 2))


def _snapshot(model: PaperModel, steps: Sequence[Fit], candidates: tuple[Candidate, ...]) -> Snapshot:
    slots = [model.form.slots[index] for index in model.active]
    titles = [s.cue.name + {"Segment 1": " 1", "Segment 2": " 2"}.get(s.group, "") for s in slots]
    activations = tuple(map(Activation, (slot.key for slot in slots), titles, steps[-1].gains))
    ratios = Curve("likelihood ratio", _RATIO_HELP, tuple(fit.ratio for fit in steps))
    betas = Curve("background probability", _BETA_HELP, tuple(fit.beta for fit in steps))
    return Snapshot(f"Fitting {model.title}", model, activations, candidates, (ratios, betas))

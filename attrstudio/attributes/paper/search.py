"""The search over arity, α and δ."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from attrstudio.attributes.contract import Activation, Candidate, Curve, Snapshot
from attrstudio.attributes.paper.elements import Elements, Form, Kind, elements_of, joined
from attrstudio.attributes.paper.fit import Fit, Fitter
from attrstudio.attributes.paper.model import PaperModel
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import Learnt, TrainingSet
from attrstudio.attributes.verdicts import best_threshold
from attrstudio.base.arrays import Array
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import Observer, Progress, counted, span
from attrstudio.features.codebook import Codebook, learn_codebook, patches
from attrstudio.features.segments import segments
from attrstudio.images.picture import Picture

_KINDS: tuple[Kind, ...] = ("single", "adjacent", "any")
_FINALISTS = 2  # of each kind and sort of appearance; the rest are dropped before any geometry is learnt
_CODEBOOK_PICTURES = 200
_MAX_ELEMENTS = 1_500_000


def measure(picture: Picture) -> None:
    patches(picture)


def learn_paper(
    training: TrainingSet, folds: Array | None, settings: LearnSettings, observer: Observer
) -> Learnt:
    """With `folds`, the winner's geometry is learnt again without each, for held-out scores."""
    rng = np.random.default_rng(settings.seed)
    observer(Progress("Building the codebook", 0.0))
    codebook = _codebook(training, rng)
    elements = _elements(training.pictures, codebook, span(observer, 0.15, 0.35))
    positive = training.positive

    everything = np.ones_like(positive)

    def fitter(form: Form, included: Array = everything) -> Fitter:
        permitted = [
            index
            for index, slot in enumerate(form.slots)
            if settings.geometry and (settings.layout or slot.group != "Layout")
        ]
        return Fitter(elements[form.kind], form, training, included, permitted)

    def model(fit: Fit) -> PaperModel:
        threshold = best_threshold(fit.scores, positive)
        return PaperModel(
            codebook, fit.form, fit.distributions, fit.backgrounds, fit.active, fit.beta, threshold
        )

    forms = list(_forms(len(codebook.appearances)))
    screened = LOCAL.map(lambda form: fitter(form).plain(), forms)
    plain = list(counted(screened, len(forms), "Trying appearances", span(observer, 0.35, 0.5)))
    finalists = _finalists(plain)
    trails: dict[Form, list[Fit]] = {}
    contrasted: dict[Form, bool] = {}

    def report(trail: Sequence[Fit], fraction: float) -> None:
        standings = {trail[-1].form: trail[-1]} | {form: each[-1] for form, each in trails.items()}
        ranked = sorted(standings.values(), key=lambda fit: -fit.objective)
        candidates = tuple(Candidate(model(f).title, f.objective, f is ranked[0]) for f in ranked[:8])
        snapshot = _snapshot(model(trail[-1]), trail, candidates)
        observer(Progress("Learning geometry", fraction, snapshot=snapshot))

    starts = [(form, False) for form in finalists] + [
        (f, True) for f in finalists if f.appearance == "general"
    ]
    for index, (form, by_contrast) in enumerate(starts):
        trail: list[Fit] = []
        for fit in fitter(form).steps(by_contrast):
            trail.append(fit)
            report(trail, 0.5 + 0.4 * (index + 1 - 0.7 ** len(trail)) / len(starts))
        trail = trail[: 1 + int(np.argmax([fit.objective for fit in trail]))]
        if form not in trails or trail[-1].objective > trails[form][-1].objective:
            trails[form], contrasted[form] = trail, by_contrast
    ranked = sorted(trails.values(), key=lambda trail: -trail[-1].objective)
    scores = ranked[0][-1].scores.copy()
    for fold in () if folds is None else np.unique(folds):
        fits = []
        for fit in fitter(ranked[0][-1].form, folds != fold).steps(contrasted[ranked[0][-1].form]):
            observer(Progress("Checking on held-out pictures", 0.9))
            fits.append(fit)
        scores[folds == fold] = max(fits, key=lambda fit: fit.objective).scores[folds == fold]
    report(ranked[0], 1.0)
    return Learnt(tuple(model(trail[-1]) for trail in ranked[:6]), scores, None)


def _codebook(training: TrainingSet, rng: np.random.Generator) -> Codebook:
    """From the user's pictures. Those of the smaller side weigh more, so that a few positives count."""
    sides = [np.flatnonzero(training.positive == side) for side in (True, False)]
    if training.own[sides[1]].any():
        sides[1] = sides[1][training.own[sides[1]]]
    sides = [rng.permutation(side)[: _CODEBOOK_PICTURES // 2] for side in sides]
    weights = np.concatenate([np.full(len(side), len(side) ** -0.5) for side in sides])
    return learn_codebook([patches(training.pictures[i]) for i in np.concatenate(sides)], weights, rng)


def _elements(pictures: Sequence[Picture], codebook: Codebook, observer: Observer) -> dict[Kind, Elements]:
    quota = _MAX_ELEMENTS // len(pictures)

    def describe(picture: Picture) -> list[Elements]:
        found, appearances = segments(picture), codebook.appearance_of(patches(picture))
        return [elements_of(found, appearances, kind).largest(quota) for kind in _KINDS]

    described = list(counted(LOCAL.map(describe, pictures), len(pictures), "Assigning appearances", observer))
    return {kind: joined([each[index] for each in described]) for index, kind in enumerate(_KINDS)}


def _forms(appearances: int) -> Iterator[Form]:
    for kind in _KINDS:
        yield from (Form(kind, first) for first in (None, *range(appearances)))
        if kind != "single":
            yield from (Form(kind, *pair) for pair in combinations(range(appearances), 2))


def _finalists(plain: Sequence[Fit]) -> list[Form]:
    groups: dict[tuple[str, str], list[Form]] = {}
    for fit in sorted(plain, key=lambda fit: -fit.objective):
        groups.setdefault((fit.form.kind, fit.form.appearance), []).append(fit.form)
    return [form for forms in groups.values() for form in forms[:_FINALISTS]]


def _snapshot(model: PaperModel, trail: Sequence[Fit], candidates: tuple[Candidate, ...]) -> Snapshot:
    slots = [model.form.slots[index] for index in model.active]
    titles = [s.property.name + {"Segment 1": " 1", "Segment 2": " 2"}.get(s.group, "") for s in slots]
    return Snapshot(
        f"Fitting {model.title}",
        model,
        tuple(map(Activation, (slot.key for slot in slots), titles, trail[-1].gains)),
        candidates,
        (
            Curve(
                "likelihood ratio",
                "The positives' mean bounded log likelihood ratio, less the negatives'.",
                tuple(fit.ratio for fit in trail),
            ),
            Curve(
                "background probability",
                "β: how likely a segment of the negatives is under the model. Foreground must beat it.",
                tuple(fit.beta for fit in trail),
            ),
        ),
    )

"""Learn the geometry of one form: steps 1 to 4 of the paper's section 4."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from attrstudio.attributes.paper.elements import Elements, Form
from attrstudio.attributes.paper.model import bounded
from attrstudio.attributes.paper.properties import BINS
from attrstudio.attributes.training import TrainingSet
from attrstudio.base.arrays import Array

_INITIAL_BETA = 0.01
_EM_ROUNDS = 4
_PATIENCE = 2  # activations past the best, since one property may pay only with the next
_CHARGE = 0.12  # for each part of a model, over the square root of the smaller side's pictures
_LEAST_GAIN = 0.08  # of the ratio


@dataclass(frozen=True)
class Fit:
    form: Form
    distributions: Array
    backgrounds: Array
    active: tuple[int, ...]
    gains: tuple[float, ...]  # of each activation
    beta: float
    scores: Array  # per picture
    ratio: float  # the positives' mean score less the negatives'
    objective: float  # the ratio less the charges


class Fitter:
    """Learns from the `included` pictures, and scores all."""

    def __init__(
        self, elements: Elements, form: Form, training: TrainingSet, included: Array, permitted: Sequence[int]
    ) -> None:
        self._elements, self._form, self._permitted = elements.allowed_by(form), form, permitted
        self._positive, self._negative = training.positive & included, ~training.positive & included
        self._negatives = [side for side in (self._negative, self._negative & training.own) if side.any()]
        self._picture_of = np.repeat(np.arange(len(included)), np.diff(self._elements.starts))
        self._charge = _CHARGE / float(min(self._positive.sum(), self._negative.sum())) ** 0.5

    def plain(self) -> Fit:
        """With nothing active."""
        flat = np.full((len(self._form.slots), BINS), 1 / BINS)
        return self._scored(Fit(self._form, flat, flat, (), (), _INITIAL_BETA, np.zeros(0), 0, 0))

    def steps(self, by_contrast: bool) -> Iterator[Fit]:
        """The state after each step. The last need not be the best.

        The paper starts from each picture's largest appearance, which is often its backdrop. `by_contrast`
        starts instead from the values that are commoner among the positives' elements than the negatives'.
        """
        fit = self.plain()
        if by_contrast:
            rows = np.arange(len(self._picture_of))
            claimed = (
                self._elements.areas[self._elements.members] * np.minimum(self._elements.claims, 1)
            ).min(axis=1)
            ours, theirs = (
                self._histograms(rows, claimed, side) for side in (self._positive, self._negative)
            )
            ours = np.maximum(ours - theirs, 0) + 0.002
            ours /= ours.sum(axis=1, keepdims=True)
        else:
            foreground = self._foreground(replace(fit, beta=_INITIAL_BETA))
            ours, theirs = (self._histograms(*foreground, side) for side in (self._positive, self._negative))
        best = fit = replace(fit, distributions=ours, backgrounds=theirs)
        yield fit
        while len(fit.active) < len(best.active) + _PATIENCE and (activated := self._activate(fit)):
            fit = activated
            yield fit
            for _ in range(_EM_ROUNDS):
                refined = self._refined(fit)
                if refined.ratio <= fit.ratio + 2e-3:
                    break
                fit = refined
                yield fit
            best = max(best, fit, key=lambda each: each.objective)

    def _activate(self, fit: Fit) -> Fit | None:
        base = self._elements.probabilities(fit.distributions, fit.active)
        trials = [
            self._scored(
                replace(fit, active=(*fit.active, slot)),
                base * self._elements.probabilities(fit.distributions, [slot]),
            )
            for slot in self._permitted
            if slot not in fit.active
        ]
        best = max(trials, key=lambda trial: trial.ratio, default=fit)
        return best if best.ratio > fit.ratio else None

    def _refined(self, fit: Fit) -> Fit:
        return self._scored(
            replace(fit, distributions=self._histograms(*self._foreground(fit), self._positive))
        )

    def _foreground(self, fit: Fit) -> tuple[Array, Array]:
        """The element that explains each foreground segment, and that segment's area."""
        probabilities = self._elements.probabilities(fit.distributions, fit.active)
        owners = self._elements.foreground(probabilities, fit.beta)[1]
        return owners[owners >= 0], self._elements.areas[owners >= 0]

    def _scored(self, fit: Fit, probabilities: Array | None = None) -> Fit:
        if probabilities is None:
            probabilities = self._elements.probabilities(fit.distributions, fit.active)
        # With nothing like it among the negatives, β would be 0; the paper's first guess is the floor.
        floor = _INITIAL_BETA * BINS ** -len(fit.active)
        beta = max(self._elements.mean_probability(probabilities, self._negative), floor)
        scores = bounded(self._elements.foreground(probabilities, beta)[0])
        # Generated negatives may count against a model, but never water down the user's own.
        ratio = float(scores[self._positive].mean() - max(scores[side].mean() for side in self._negatives))
        gains = fit.gains if len(fit.gains) == len(fit.active) else (*fit.gains, ratio - fit.ratio)
        fit = replace(fit, gains=gains, beta=beta, scores=scores, ratio=ratio)
        # Any property lowers β, and so lifts the score of whatever an appearance has already found.
        charge = self._charge if fit.form.appearance == "general" else max(self._charge, _LEAST_GAIN * ratio)
        return replace(fit, objective=ratio - len(fit.active) * charge - self._charge * _parts(fit))

    def _histograms(self, rows: Array, areas: Array, pictures: Array) -> Array:
        """Smoothed distributions over those of the elements that lie in these pictures."""
        kept = pictures[self._picture_of[rows]]
        rows, areas = rows[kept], areas[kept]
        # A picture counts once, however many segments it has, unless they cover little of it.
        picture, weights = self._picture_of[rows], np.sqrt(areas)
        covered = np.bincount(picture, areas, len(pictures))
        weights = weights * (covered / (covered + 0.2))[picture] / np.bincount(picture, weights)[picture]
        counts = np.array([np.bincount(bins[rows], weights, BINS) for bins in self._elements.bins])
        padded = np.pad(counts, ((0, 0), (1, 1)), "edge")
        smooth = 0.8 * counts + 0.1 * (padded[:, :-2] + padded[:, 2:]) + 0.02
        return smooth / smooth.sum(axis=1, keepdims=True)


def _parts(fit: Fit) -> float:
    """A second segment, or an appearance picked from many, can fit by chance just as a property can."""
    form = fit.form
    if form.kind == "single":
        return 0 if form.first is None else 5
    parts = {"general": 0, "specific": 7, "mixed": 10}[form.appearance] + (
        2.5 if form.kind == "any" else 0.25
    )
    groups = [form.slots[slot].group for slot in fit.active]
    for member in ("Segment 1", "Segment 2"):
        own = sum(gain for gain, group in zip(fit.gains, groups, strict=True) if group == member)
        if form.appearance == "general" and own > 7 / 8 * sum(fit.gains):
            parts += (
                1.5  # it says little of the partner, so it is a unary model that also claims the surround
            )
    return parts

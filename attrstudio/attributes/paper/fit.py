"""Learn the geometry of one form: steps 1 to 4 of the paper's section 4."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from attrstudio.attributes.paper import constants
from attrstudio.attributes.paper.elements import Elements, Form
from attrstudio.attributes.paper.geometry import BINS
from attrstudio.attributes.paper.model import bounded
from attrstudio.attributes.paper.rules import Rules
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.base.executor import LOCAL


@dataclass(frozen=True)
class Fit:
    form: Form
    rules: Rules
    distributions: Array  # slots × bins: Φ and Ψ
    backgrounds: Array  # the same over the negatives
    active: tuple[int, ...]
    gains: tuple[float, ...]  # of each activation
    beta: float
    scores: Array  # per picture
    ratio: float  # the positives' mean score less the negatives', in place of equation 8
    objective: float  # the ratio less the charges


class GeometryLearner:
    """Learns from the `included` pictures, and scores all."""

    def __init__(
        self,
        elements: Elements,
        form: Form,
        rules: Rules,
        training: TrainingSet,
        included: Array,
        settings: LearnSettings,
    ) -> None:
        self._elements, self._form, self._rules = elements.allowed_by(form, rules), form, rules
        self._pattern = rules == constants.PATTERN_RULES
        slots = form.slots if settings.geometry else ()
        self._permitted = [i for i, slot in enumerate(slots) if settings.layout or slot.group != "Layout"]
        self._sides = training.positive & included, ~training.positive & included
        self._positive, self._negative = self._sides
        self._negatives = [side for side in (self._negative, self._negative & training.own) if side.any()]
        self._picture_of = np.repeat(np.arange(len(included)), np.diff(self._elements.starts))
        self._charge = constants.CHARGE / float(min(self._positive.sum(), self._negative.sum())) ** 0.5

    def plain(self) -> Fit:
        """With nothing active."""
        flat = np.full((len(self._form.slots), BINS), 1 / BINS)
        fit = Fit(self._form, self._rules, flat, flat, (), (), constants.INITIAL_BETA, np.zeros(0), 0, 0)
        return self._scored(fit)

    def steps(self, by_contrast: bool) -> Iterator[Fit]:
        """The state after each step. The last need not be the best.

        The paper starts from each picture's largest appearance, which is often its backdrop. `by_contrast`
        starts instead from the values that are commoner among the positives' elements than the negatives'.
        """
        fit = self.plain()
        if by_contrast:
            elements, rows = self._elements, np.arange(len(self._picture_of))
            claimed = (elements.areas[elements.members] * np.minimum(elements.claims, 1)).min(axis=1)
            if self._pattern:
                first, second = elements.areas[elements.members.T]
                rows = rows[first <= constants.PATTERN_START_RATIO * second]
            ours, theirs = (self._histograms(rows, claimed[rows], side) for side in self._sides)
            ours = np.maximum(ours - theirs, 0) + constants.CONTRAST_FLOOR
        else:
            foreground = self._foreground(replace(fit, beta=constants.INITIAL_BETA))
            ours, theirs = (self._histograms(*foreground, side) for side in self._sides)
        best = fit = replace(fit, distributions=self._distributions(ours), backgrounds=theirs)
        yield fit
        while len(fit.active) < len(best.active) + constants.PATIENCE and (activated := self._activate(fit)):
            fit = activated
            yield fit
            for _ in range(constants.EM_ROUNDS):
                distributions = self._distributions(self._histograms(*self._foreground(fit), self._positive))
                refined = self._scored(replace(fit, distributions=distributions))
                if refined.ratio <= fit.ratio + constants.EM_TOLERANCE:
                    break
                fit = refined
                yield fit
            best = max(best, fit, key=lambda each: each.objective)

    def _activate(self, fit: Fit) -> Fit | None:
        probabilities = partial(self._elements.probabilities, fit.distributions)
        base = probabilities(fit.active)
        trials = LOCAL.map(
            lambda slot: self._scored(replace(fit, active=(*fit.active, slot)), base * probabilities([slot])),
            [slot for slot in self._permitted if slot not in fit.active],
        )
        best = max(trials, key=lambda trial: trial.ratio, default=fit)
        return best if best.ratio > fit.ratio else None

    def _foreground(self, fit: Fit) -> tuple[Array, Array]:
        """The element that explains each foreground segment, and that segment's area."""
        probabilities = self._elements.probabilities(fit.distributions, fit.active)
        owners = self._elements.foreground(probabilities, fit.beta)[1]
        return owners[owners >= 0], self._elements.areas[owners >= 0]

    def _scored(self, fit: Fit, probabilities: Array | None = None) -> Fit:
        if probabilities is None:
            probabilities = self._elements.probabilities(fit.distributions, fit.active)
        # With nothing like it among the negatives, β would be 0; the paper's first guess is the floor.
        floor = constants.INITIAL_BETA * BINS ** -len(fit.active)
        beta = max(self._elements.mean_probability(probabilities, self._negative), floor)
        scores = bounded(self._elements.foreground(probabilities, beta)[0])
        # Generated negatives may count against a model, but never water down the user's own.
        ratio = float(scores[self._positive].mean() - max(scores[side].mean() for side in self._negatives))
        gains = fit.gains if len(fit.gains) == len(fit.active) else (*fit.gains, ratio - fit.ratio)
        fit = replace(fit, gains=gains, beta=beta, scores=scores, ratio=ratio)
        charge = max(self._charge, constants.LEAST_GAIN * ratio * (fit.form.appearance != "general"))
        return replace(fit, objective=ratio - len(fit.active) * charge - self._charge * _parts(fit))

    def _histograms(self, rows: Array, areas: Array, pictures: Array) -> Array:
        """Smoothed distributions (slots × bins) over those of the elements that lie in these pictures."""
        kept = pictures[self._picture_of[rows]]
        rows, areas = rows[kept], areas[kept]
        # A picture counts once, however many segments it has, unless they cover little of it.
        picture, weights = self._picture_of[rows], np.sqrt(areas)
        covered = np.bincount(picture, areas, len(pictures))
        shares = covered / (covered + constants.HALF_WEIGHT_COVER)
        weights = weights * shares[picture] / np.bincount(picture, weights)[picture]
        counts = np.array([np.bincount(bins[rows], weights, BINS) for bins in self._elements.bins])
        padded, blur = np.pad(counts, ((0, 0), (1, 1)), "edge"), constants.BIN_BLUR
        smooth = (1 - 2 * blur) * counts + blur * (padded[:, :-2] + padded[:, 2:]) + constants.BIN_FLOOR
        return smooth / smooth.sum(axis=1, keepdims=True)

    def _distributions(self, histograms: Array) -> Array:
        """Φ and Ψ: slots × bins, each row summing to 1."""
        if self._pattern:
            histograms = histograms**constants.PATTERN_POWER
        return histograms / histograms.sum(axis=1, keepdims=True)


def _parts(fit: Fit) -> float:
    """What a fit is charged for besides its active cues, counted in cues."""
    form = fit.form
    if form.kind == "single":
        return 0 if form.first is None else constants.SPECIFIC_SEGMENT_PARTS
    parts = constants.PAIR_APPEARANCE_PARTS[form.appearance] + constants.PAIR_PARTS[form.kind]
    groups = [form.slots[slot].group for slot in fit.active]
    for member in ("Segment 1", "Segment 2"):
        own = sum(gain for gain, group in zip(fit.gains, groups, strict=True) if group == member)
        if form.appearance == "general" and own > constants.ONE_SIDED_SHARE * sum(fit.gains):
            parts += constants.ONE_SIDED_PARTS
    return parts

"""Learn the geometry of one form: steps 1 to 4 of the paper's section 4."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from attrstudio.attributes.paper.elements import Elements, Form
from attrstudio.attributes.paper.model import bounded
from attrstudio.attributes.paper.properties import BINS
from attrstudio.base.arrays import Array

_INITIAL_BETA = 0.01
_EM_ROUNDS = 4
_CHARGE = 0.2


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
    def __init__(self, elements: Elements, form: Form, positive: Array, permitted: Sequence[int]) -> None:
        self._elements, self._form, self._positive = elements.allowed_by(form), form, positive
        self._permitted = permitted
        self._picture_of = np.repeat(np.arange(len(positive)), np.diff(self._elements.starts))
        # Chance gains shrink with the square root of the number of pictures, and so does their price.
        self._charge = _CHARGE / np.sqrt(min(positive.sum(), (~positive).sum()))

    def plain(self) -> Fit:
        """With nothing active."""
        flat = np.full((len(self._form.slots), BINS), 1 / BINS)
        return self._scored(Fit(self._form, flat, flat, (), (), _INITIAL_BETA, np.zeros(0), 0, 0))

    def steps(self) -> Iterator[Fit]:
        """The state after each step. One property may pay only with the next, so the last need not be best."""
        fit = self.plain()
        owners = self._owners(replace(fit, beta=_INITIAL_BETA))
        best = fit = replace(
            fit,
            distributions=self._histograms(owners, self._positive),
            backgrounds=self._histograms(owners, ~self._positive),
        )
        yield fit
        while len(fit.active) < len(best.active) + _PATIENCE and (better := self._activate(fit)):
            fit = better
            yield fit
            for _ in range(_EM_ROUNDS):
                refined = self._refined(fit)
                if refined.ratio <= fit.ratio + 1e-3:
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
        if best.ratio <= fit.ratio:
            return None
        return replace(best, gains=(*fit.gains, best.ratio - fit.ratio))

    def _refined(self, fit: Fit) -> Fit:
        return self._scored(replace(fit, distributions=self._histograms(self._owners(fit), self._positive)))

    def _owners(self, fit: Fit) -> Array:
        return self._elements.foreground(
            self._elements.probabilities(fit.distributions, fit.active), fit.beta
        )[1]

    def _scored(self, fit: Fit, probabilities: Array | None = None) -> Fit:
        if probabilities is None:
            probabilities = self._elements.probabilities(fit.distributions, fit.active)
        # With nothing like it among the negatives, β would be 0; the paper's first guess is the floor.
        floor = _INITIAL_BETA * BINS ** -len(fit.active)
        beta = max(self._elements.mean_probability(probabilities, ~self._positive), floor)
        scores = bounded(self._elements.foreground(probabilities, beta)[0])
        ratio = float(scores[self._positive].mean() - scores[~self._positive].mean())
        parts = _ACT * len(fit.active) + _complexity(self._form)
        return replace(fit, beta=beta, scores=scores, ratio=ratio, objective=ratio - self._charge * parts)

    def _histograms(self, owners: Array, pictures: Array) -> Array:
        """Smoothed distributions over the elements that explain these pictures' foreground."""
        segments = np.flatnonzero(owners >= 0)
        segments = segments[pictures[self._picture_of[owners[segments]]]]
        rows, weights = owners[segments], self._elements.areas[segments] ** _POW
        # A picture counts once, however many segments it has, unless they cover little of it.
        picture = self._picture_of[rows]
        covered = np.bincount(picture, self._elements.areas[segments], len(pictures))
        weights = weights * (covered / (covered + 0.2))[picture] / np.bincount(picture, weights)[picture]
        counts = np.array([np.bincount(bins[rows], weights, BINS) for bins in self._elements.bins])
        padded = np.pad(counts, ((0, 0), (1, 1)), "edge")
        smooth = 0.8 * counts + 0.1 * (padded[:, :-2] + padded[:, 2:]) + 0.02
        return smooth / smooth.sum(axis=1, keepdims=True)


_POW, _ACT, _PATIENCE, _SPEC, _MIX, _BIN = 0.5, 1.0, 2, 1.0, 2.0, 1.0


def _complexity(form: Form) -> float:
    """A pair, and each appearance that was picked from many, could fit by chance as a property can."""
    if form.kind == "single":
        return _SPEC * (form.first is not None)
    return _BIN + {"general": 0, "specific": _SPEC, "mixed": _MIX}[form.appearance] + 0.25 * (form.kind == "any")

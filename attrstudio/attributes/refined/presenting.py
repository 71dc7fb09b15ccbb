"""Turn a solution into a model, with the distributions and patches that show what it has learnt."""

from collections.abc import Mapping

import cv2
import numpy as np

from attrstudio.attributes.refined.additive import Pullback, contributions_of, sigmoid
from attrstudio.attributes.refined.catalogue import BINS, CUES, DEEP_RANGE, SCALE_STEP
from attrstudio.attributes.refined.model import RefinedModel
from attrstudio.attributes.refined.objective import Objective, Solution
from attrstudio.attributes.training import TrainingSet
from attrstudio.attributes.verdicts import best_threshold
from attrstudio.base.arrays import Array
from attrstudio.features.cues import HUE_STRENGTHS, HUES
from attrstudio.features.superpixels import superpixels
from attrstudio.features.working import working

_SWATCHES, _PATCHES, _PATCH_SIDE = 6, 4, 40
_BIN_OF_BYTE = np.minimum(np.arange(256) * BINS // 255, BINS - 1)


def cut_between(covered: Array, positive: Array) -> float:
    """The covered share from which a picture counts as having the attribute."""
    return float(np.clip(np.exp(best_threshold(np.log(covered), positive)), 0.005, 0.5))


class Presenter:
    def __init__(self, objective: Objective, training: TrainingSet) -> None:
        self._objective, self._bags, self._training = objective, objective.bags, training
        self._bag_of = self._bags.bag_of
        self._positive = objective.positive[self._bag_of]
        self._is_picture = self._bag_of < len(training.pictures)

    def model(
        self,
        solution: Solution,
        spare: Mapping[str, Array] | None = None,
        exemplars: dict[str, Array] | None = None,
    ) -> RefinedModel:
        """`spare` holds the weights of cues that are not active."""
        fitted = self._objective.effects({**(spare or {}), **solution.weights})
        log_odds, scales = self._objective.log_odds(solution)
        chances = sigmoid(log_odds)
        sides = chances * self._positive, (~self._positive & self._is_picture).astype(np.float32)
        foregrounds, backgrounds = (self._distributions(side, scales, fitted) for side in sides)
        if exemplars is None:
            exemplars = self._exemplars({key: fitted[key] for key in solution.weights}, log_odds, scales)
        projections = self._bags.projections
        return RefinedModel(
            tuple(self._bags.columns),
            tuple(solution.weights),
            {
                key: projections[key] @ effect if key in projections else effect
                for key, effect in fitted.items()
            },
            solution.bias,
            float(np.median(log_odds[~self._positive])),
            cut_between(self._objective.coverage(chances), self._objective.positive),
            foregrounds,
            backgrounds,
            {key: patches for key, patches in exemplars.items() if key in fitted},
        )

    def _distributions(self, weights: Array, scales: Array, fitted: Mapping[str, Array]) -> Array:
        tally, rows = Pullback(weights, scales), []
        for key, column in self._bags.columns.items():
            if CUES[key].family == "deep":
                values = column @ fitted[key] if key in fitted else np.zeros(len(column))
                rows.append(np.histogram(np.clip(values, *DEEP_RANGE), BINS, DEEP_RANGE, weights=weights)[0])
            else:
                counted = np.tile(HUE_STRENGTHS, HUES) if key == "hue" else 1
                rows.append(np.bincount(_BIN_OF_BYTE, tally.to(key, column) * counted))
        shares = np.array(rows) + 1e-9
        return (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)

    def _exemplars(self, effects: Mapping[str, Array], log_odds: Array, scales: Array) -> dict[str, Array]:
        """For the weightiest cues, the positives' regions that fire each most, from different pictures."""
        rows = np.flatnonzero(self._positive & self._is_picture)
        rows = rows[log_odds[rows] >= np.quantile(log_odds[rows], 0.7)]
        parts = contributions_of(self._bags.columns, effects, scales)
        lift = {
            k: p[rows].mean() - p[~self._positive].mean() + 99 * (CUES[k].family == "deep")
            for k, p in parts.items()
        }
        textured = any(CUES[key].family == "texture" for key in effects)
        exemplars = {}
        for key in sorted(lift, key=lambda key: -lift[key])[:_SWATCHES]:
            ranked = rows[np.argsort(-parts[key][rows], kind="stable")]
            best = ranked[np.sort(np.unique(self._bag_of[ranked], return_index=True)[1])[:_PATCHES]]
            spans = 28 * SCALE_STEP ** scales[:, best].argmax(axis=0) if textured else np.full(len(best), 40)
            exemplars[key] = np.array([self._patch(*each) for each in zip(best, spans, strict=True)])
        return exemplars

    def _patch(self, row: int, span: float) -> Array:
        picture = self._training.pictures[self._bag_of[row]]
        rgb = working(picture).rgb
        side = int(min(span, *rgb.shape[:2]))
        centre = superpixels(picture).centres[self._bags.regions[row]]
        x, y = np.clip(centre - side / 2, 0, np.array(rgb.shape[1::-1]) - side).astype(int)
        return cv2.resize(
            rgb[y : y + side, x : x + side], (_PATCH_SIDE, _PATCH_SIDE), interpolation=cv2.INTER_AREA
        )

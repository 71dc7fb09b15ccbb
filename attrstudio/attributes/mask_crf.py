"""A CRF over an attribute's evidence, which fills a mask's holes and drops its specks along colour edges."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, Progress, counted, ignore, span
from attrstudio.crf.edges import EDGE_TITLES, edge_features
from attrstudio.crf.inference import sum_product
from attrstudio.crf.model import Graph, Weights, potentials
from attrstudio.crf.training import Example, Step, fit, restraint
from attrstudio.features.superpixels import Superpixels

TITLES = ("evidence", "bias", *EDGE_TITLES)
SUREST = 6.0  # log odds are capped, so that enough neighbours can outvote any one region
_RESTRAINT, _BIAS_RESTRAINT = 0.3, 0.03
_LEAST_STRENGTH = 40.0  # so that a few corrections move the weights only a little


@dataclass(frozen=True)
class MaskWeights:
    """The CRF's weights. The defaults need no labelling."""

    evidence: float = 1.0
    bias: float = 0.0
    edges: tuple[float, float, float, float] = (0.0, 0.6, 0.1, 0.4)  # as crf.edges.EDGE_TITLES

    @property
    def weights(self) -> Weights:
        return Weights(
            np.array([self.evidence, self.bias]), np.zeros((0, 2)), np.array(self.edges), np.zeros(0)
        )

    @classmethod
    def from_vector(cls, weights: Iterable[float]) -> "MaskWeights":
        evidence, bias, agreement, alike, length, both = map(float, weights)
        return cls(evidence, bias, (agreement, alike, length, both))


def evidence_graph(log_odds: Array, regions: Superpixels) -> Graph:
    """Class 0 is the background, and class 1 the attribute."""
    scores = np.zeros((len(log_odds), 2, 2))
    scores[:, 1, 0], scores[:, 1, 1] = np.clip(log_odds, -SUREST, SUREST), 1
    edges = edge_features(regions.colours, regions.pairs, regions.borders)
    return Graph(scores, np.zeros((len(log_odds), 0)), regions.pairs, edges)


def smoothed_mask(log_odds: Array, regions: Superpixels, mask_weights: MaskWeights = MaskWeights()) -> Array:
    """Each superpixel's probability of the attribute, given its neighbours."""
    field = potentials(evidence_graph(log_odds, regions), mask_weights.weights)
    return sum_product(field, tolerance=0.01, sweeps=40).marginals[:, 1]


def learn_mask_weights(
    masks: Iterable[tuple[Array, Superpixels, Array]], observer: Observer = ignore
) -> tuple[MaskWeights, tuple[Step, ...]]:
    """Learn from log odds, their superpixels, and each one's true label: 1, 0, or -1 where unknown.

    The steps end at the one that overlaps these masks best. The likelihood alone would chase objects that the
    evidence misses outright, and swell every other mask.
    """
    masks = list(masks)
    examples = [Example(evidence_graph(odds, regions), labels.astype(int)) for odds, regions, labels in masks]
    prior = MaskWeights().weights
    strength = restraint(examples, prior, _RESTRAINT)
    strength.scores[1] *= _BIAS_RESTRAINT / _RESTRAINT  # where the threshold lies is what masks tell best
    steps = fit(examples, prior, span(observer, 0, 0.8), strength=strength.vector() + _LEAST_STRENGTH)

    def overlap(step: Step) -> float:
        mask_weights, total = MaskWeights.from_vector(step.weights.vector()), 0.0
        for odds, regions, labels in masks:
            found, true = (smoothed_mask(odds, regions, mask_weights) > 0.5) & (labels >= 0), labels == 1
            total += (regions.areas @ (found & true) + 1e-3) / (regions.areas @ (found | true) + 1e-3)
        return total

    overlaps = [overlap(step) for step in counted(steps, len(steps), "Checking", span(observer, 0.8, 1))]
    steps = steps[: len(steps) - int(np.argmax(overlaps[::-1]))]
    observer(Progress("Checking", 1.0, snapshot=steps))
    return MaskWeights.from_vector(steps[-1].weights.vector()), steps

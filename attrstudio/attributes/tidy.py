"""A CRF over an attribute's evidence, which fills a mask's holes and drops its specks along colour edges."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, ignore
from attrstudio.crf.edges import EDGE_TITLES, edge_features
from attrstudio.crf.inference import sum_product
from attrstudio.crf.model import Graph, Weights, potentials
from attrstudio.crf.training import Example, Step, fit
from attrstudio.features.superpixels import Superpixels

TITLES = ("evidence", "bias", *EDGE_TITLES)
SUREST = 6.0  # log odds are capped, so that enough neighbours can outvote any one region
_STRENGTH = 30.0  # about one picture's worth of trust in the defaults


@dataclass(frozen=True)
class Tidying:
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
    def from_vector(cls, weights: Iterable[float]) -> "Tidying":
        evidence, bias, agreement, alike, length, both = map(float, weights)
        return cls(evidence, bias, (agreement, alike, length, both))


def evidence_graph(log_odds: Array, regions: Superpixels) -> Graph:
    """Class 0 is the background, and class 1 the attribute."""
    scores = np.zeros((len(log_odds), 2, 2))
    scores[:, 1, 0], scores[:, 1, 1] = np.clip(log_odds, -SUREST, SUREST), 1
    edges = edge_features(regions.colours, regions.pairs, regions.borders)
    return Graph(scores, np.zeros((len(log_odds), 0)), regions.pairs, edges)


def tidy(log_odds: Array, regions: Superpixels, tidying: Tidying = Tidying()) -> Array:
    """Each superpixel's probability of the attribute, given its neighbours."""
    field = potentials(evidence_graph(log_odds, regions), tidying.weights)
    return sum_product(field, tolerance=0.01, sweeps=40).marginals[:, 1]


def learn_tidying(
    masks: Iterable[tuple[Array, Superpixels, Array]], observer: Observer = ignore
) -> tuple[Tidying, tuple[Step, ...]]:
    """Learn from log odds, their superpixels, and each one's true label: 1, 0, or -1 where unknown."""
    examples = [Example(evidence_graph(odds, regions), labels.astype(int)) for odds, regions, labels in masks]
    steps = fit(examples, Tidying().weights, observer, strength=_STRENGTH)
    return Tidying.from_vector(steps[-1].weights.vector()), steps

"""A CRF over an attribute's evidence, which fills a mask's holes and drops its specks along colour edges."""

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.crf.edges import edge_features
from attrstudio.crf.inference import sum_product
from attrstudio.crf.model import Graph, Potentials, Weights, potentials
from attrstudio.features.superpixels import Superpixels

SUREST = 6.0  # log odds are capped, so that enough neighbours can outvote any one region
_EDGE_WEIGHTS = (0.0, 0.6, 0.1, 0.4)  # as crf.edges.EDGE_TITLES


def mask_field(log_odds: Array, regions: Superpixels) -> Potentials:
    """From each superpixel's log odds. Class 0 is the background, and class 1 the attribute."""
    scores = np.zeros((len(log_odds), 2, 1))
    scores[:, 1, 0] = np.clip(log_odds, -SUREST, SUREST)
    edges = edge_features(regions.colours, regions.pairs, regions.borders)
    graph = Graph(scores, np.zeros((len(log_odds), 0)), regions.pairs, edges)
    return potentials(graph, Weights(np.ones(1), np.zeros((0, 2)), np.array(_EDGE_WEIGHTS), np.zeros(0)))


def smoothed_mask(log_odds: Array, regions: Superpixels) -> Array:
    """Each superpixel's probability of the attribute, given its neighbours."""
    return sum_product(mask_field(log_odds, regions), tolerance=0.01, sweeps=40).marginals[:, 1]

"""A segmenter's graph: superpixels, joined to their neighbours and to a few look-alikes further off."""

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.crf.edges import EDGE_TITLES, edge_features
from attrstudio.crf.model import Graph, Weights
from attrstudio.crf.views import SuperpixelFeatures, dissimilarity, squared_distances

SCORE_SCALE = 5  # brings the weight of the classifier's outputs near 1
GRAPH_EDGE_TITLES = (*EDGE_TITLES, "distant look-alike", "alike in texture")
_SHORTEST_BORDER = 4
_PARTNERS = (15, 40, 90)  # a superpixel's look-alikes, by rank; the very nearest are its neighbours anyway
_REACH = 100  # working pixels that count as much as an average difference in colour


def class_graph(measured: SuperpixelFeatures, outputs: Array) -> Graph:
    """`outputs` is the classifier's, superpixels × classes."""
    regions, distances = measured.regions, dissimilarity(measured)
    count = len(distances)
    long = regions.borders >= _SHORTEST_BORDER
    touching = regions.pairs[long]
    ranked = np.argsort(distances + squared_distances(regions.centres, regions.centres) / _REACH**2, 1)
    joined = np.zeros((count, count), bool)
    joined[np.arange(count)[:, None], ranked[:, [rank for rank in _PARTNERS if rank < count]]] = True
    joined = np.triu(joined | joined.T, 1)
    joined[tuple(touching.T)] = False
    pairs = np.vstack([touching, np.argwhere(joined)]).astype(np.int32)
    edges = np.zeros((len(pairs), len(GRAPH_EDGE_TITLES)))
    edges[: len(touching), :-2] = edge_features(regions.colours, touching, regions.borders[long])
    edges[len(touching) :, -2] = 1
    edges[:, -1] = np.exp(-distances[tuple(pairs.T)])
    return Graph(SCORE_SCALE * outputs[..., None], np.ones((count, 1)), pairs, edges)


def untrained_weights(classes: int) -> Weights:
    """Moderate smoothing, which serves until there are labels enough to say otherwise."""
    return Weights(
        np.array([2.0]),
        np.zeros((1, classes)),
        np.array([0.04, 0.1, 0.03, 0.08, 0.04, 0.1]),
        np.zeros(classes * (classes + 1) // 2),
    )

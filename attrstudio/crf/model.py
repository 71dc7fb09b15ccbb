"""A log-linear conditional random field: P(y | x) = exp(θ · f(x, y)) / Z(x).

The parameters are shared by all nodes, edges and pictures. There are four kinds of feature:

- scores: a value for each node and class, such as a classifier's output, with one weight for all classes;
- nodes: a value for each node, with a weight for each class;
- edges: a value for each edge, which counts where the two ends agree;
- pairs: 1 for each edge that joins two given classes, in either order.
"""

from dataclasses import dataclass, replace

import numpy as np

from attrstudio.base.arrays import Array

UNLABELLED = -1


@dataclass(frozen=True)
class Graph:
    """What is observed of one picture."""

    scores: Array  # nodes × classes × features
    nodes: Array  # nodes × features
    pairs: Array  # edges × 2 nodes, int32
    edges: Array  # edges × features

    def without_edges(self) -> "Graph":
        return replace(self, pairs=self.pairs[:0], edges=self.edges[:0])


@dataclass(frozen=True)
class Weights:
    """One number per feature: the parameters θ, or the features' totals."""

    scores: Array
    nodes: Array  # features × classes
    edges: Array
    pairs: Array  # the upper triangle of classes × classes, row by row; empty in a model without them

    def vector(self) -> Array:
        return np.concatenate([self.scores, self.nodes.ravel(), self.edges, self.pairs], dtype=float)

    def with_vector(self, vector: Array) -> "Weights":
        ends = np.cumsum([self.scores.size, self.nodes.size, self.edges.size])
        scores, nodes, edges, pairs = np.split(np.array(vector, float), ends)
        return Weights(scores, nodes.reshape(self.nodes.shape), edges, pairs)


@dataclass(frozen=True)
class Potentials:
    """All that a solver sees. A labelling's log weight is the sum of its entries in the three arrays."""

    unary: Array  # nodes × classes; −∞ forbids a class
    pairs: Array
    coupling: Array  # per edge, where its ends agree
    table: Array  # classes × classes, symmetric, for every edge

    def clamped(self, labels: Array) -> "Potentials":
        """The same field, with each labelled node held to its class."""
        allowed = (labels[:, None] == UNLABELLED) | (labels[:, None] == np.arange(len(self.table)))
        return replace(self, unary=np.where(allowed, self.unary, -np.inf))


@dataclass(frozen=True)
class Beliefs:
    """What a solver finds."""

    log_z: float
    marginals: Array  # nodes × classes
    agreement: Array  # per edge, the probability that its ends agree
    pair_counts: Array  # the expected number of edges from a first class to a second
    converged: bool = True
    messages: Array | None = None  # for the next call to start from


def potentials(graph: Graph, weights: Weights) -> Potentials:
    """θ · f(x, y), split into its terms for nodes and edges. They are logarithms."""
    classes = graph.scores.shape[1]
    table = np.zeros((classes, classes))
    if weights.pairs.size:
        table[_upper(classes)] = weights.pairs
        table = np.where(_upper(classes), table, table.T)
    unary = graph.scores @ weights.scores + graph.nodes @ weights.nodes
    return Potentials(unary, graph.pairs, graph.edges @ weights.edges, table)


def expected_features(graph: Graph, beliefs: Beliefs, like: Weights) -> Array:
    """E[f(x, Y)] under the beliefs, in the order of `like.vector()`."""
    counts = beliefs.pair_counts
    either_way = counts + counts.T - np.diag(np.diag(counts))
    return Weights(
        np.tensordot(beliefs.marginals, graph.scores, 2),
        graph.nodes.T @ beliefs.marginals,
        beliefs.agreement @ graph.edges,
        either_way[_upper(len(counts))] if like.pairs.size else like.pairs,
    ).vector()


def _upper(classes: int) -> Array:
    return np.arange(classes)[:, None] <= np.arange(classes)

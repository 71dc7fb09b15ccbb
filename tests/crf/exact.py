"""Exact inference for small graphs, by listing every labelling."""

import numpy as np
from scipy.special import logsumexp

from attrstudio.base.arrays import Array
from attrstudio.crf.model import Beliefs, Potentials

MAX_LABELLINGS = 2**20


def labellings(field: Potentials) -> tuple[Array, Array]:
    """Every labelling, one per row, and its log weight."""
    nodes, classes = field.unary.shape
    if classes**nodes > MAX_LABELLINGS:
        raise ValueError(f"{classes}^{nodes} labellings are too many to list")
    states = np.indices((classes,) * nodes).reshape(nodes, -1).T
    first, second = states[:, field.pairs[:, 0]], states[:, field.pairs[:, 1]]
    on_edges = field.table[first, second] + (first == second) * field.coupling
    return states, field.unary[np.arange(nodes), states].sum(1) + on_edges.sum(1)


def exact(field: Potentials, messages: Array | None = None) -> Beliefs:
    """A solver like `sum_product`, which has no use for messages."""
    states, log_weights = labellings(field)
    log_z = logsumexp(log_weights)
    chances = np.exp(log_weights - log_z)
    classes = len(field.table)
    first, second = states[:, field.pairs[:, 0]], states[:, field.pairs[:, 1]]
    pair_counts = np.zeros((classes, classes))
    np.add.at(pair_counts, (first, second), chances[:, None])
    marginals = np.array([np.bincount(column, chances, classes) for column in states.T])
    return Beliefs(float(log_z), marginals, chances @ (first == second), pair_counts)

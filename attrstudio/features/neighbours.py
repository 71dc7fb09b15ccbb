"""Near neighbours among many vectors, without comparing all pairs.

Random projection trees (Dasgupta and Freund 2008) deal the vectors into small groups of like ones, and only
the members of a group are compared.
"""

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, Progress, ignore

_BLOCK = 2**22  # values that are worked on at once, which bounds memory


def nearest(
    vectors: Array, count: int, leaf: int, trees: int, observer: Observer = ignore
) -> tuple[Array, Array]:
    """For n × d unit vectors, n × count places of others and their cosines, nearest first.

    Exact for up to `leaf` · `trees` vectors. Where there are too few others, the cosine is −∞.
    """
    total = len(vectors)
    places, cosines = np.zeros((total, count), np.int32), np.full((total, count), -np.inf, np.float32)
    depth = int(np.ceil(np.log2(total / leaf))) if total > leaf * trees else 0
    random = np.random.default_rng(0)
    for tree in range((trees if depth else 1) if total else 0):
        leaves = _leaves(vectors, depth, random)
        step = max(1, _BLOCK // (leaves.shape[1] * (leaves.shape[1] + vectors.shape[1])))
        for start in range(0, len(leaves), step):
            observer(Progress("Finding neighbours", (tree + start / len(leaves)) / trees))
            _compare(vectors, leaves[start : start + step], places, cosines)
    return places, cosines


def _leaves(vectors: Array, depth: int, random: np.random.Generator) -> Array:
    """2^depth × size places. A few come twice, so that all leaves have one size."""
    nodes = np.resize(random.permutation(len(vectors)), (1, -(-len(vectors) // 2**depth) * 2**depth))
    for _ in range(depth):
        # The line through two members follows the data better than a random direction does.
        one, other = np.take_along_axis(nodes, random.integers(nodes.shape[1], size=(len(nodes), 2)), 1).T
        directions, along = vectors[one] - vectors[other], np.empty(nodes.shape, np.float32)
        step = max(1, _BLOCK // (len(nodes) * vectors.shape[1]))
        for start in range(0, nodes.shape[1], step):
            members = vectors[nodes[:, start : start + step]]
            along[:, start : start + step] = np.einsum("nmd,nd->nm", members, directions)
        halves = np.argpartition(along, nodes.shape[1] // 2, axis=1)
        nodes = np.take_along_axis(nodes, halves, 1).reshape(2 * len(nodes), -1)
    return nodes


def _compare(vectors: Array, leaves: Array, places: Array, cosines: Array) -> None:
    """Improve `places` and `cosines` by the pairs within each leaf."""
    members, rows, count = vectors[leaves], leaves.ravel(), places.shape[1]
    found = members @ members.transpose(0, 2, 1)
    found[leaves[:, :, None] == leaves[:, None, :]] = -np.inf
    best = np.argpartition(-found, min(count, leaves.shape[1] - 1), axis=2)[..., :count]
    others = np.hstack([places[rows], np.take_along_axis(leaves[:, None], best, 2).reshape(len(rows), -1)])
    values = np.hstack([cosines[rows], np.take_along_axis(found, best, 2).reshape(len(rows), -1)])
    order = np.lexsort((-values, others))
    others, values = np.take_along_axis(others, order, 1), np.take_along_axis(values, order, 1)
    values[:, 1:][others[:, 1:] == others[:, :-1]] = -np.inf  # found before
    order = np.argsort(-values, axis=1, kind="stable")[:, :count]
    places[rows], cosines[rows] = np.take_along_axis(others, order, 1), np.take_along_axis(values, order, 1)

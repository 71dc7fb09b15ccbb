"""Near neighbours among many vectors, without comparing all pairs.

Random projection trees (Dasgupta and Freund 2008) deal the vectors into small groups of like ones, and only
the members of a group are compared.
"""

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, Progress, ignore

_BRANCH = 4096  # vectors that are worked on together, which keeps them in the processor's cache


def nearest(
    vectors: Array, count: int, leaf: int, trees: int, observer: Observer = ignore
) -> tuple[Array, Array]:
    """For n × d unit vectors, n × count places of others and their cosines, nearest first.

    Exact for up to `leaf` · `trees` vectors. Where there are too few others, the cosine is −∞.
    """
    total, random = len(vectors), np.random.default_rng(0)
    places, cosines = np.zeros((total, count), np.int32), np.full((total, count), -np.inf, np.float32)
    depth = int(np.ceil(np.log2(total / leaf))) if total > leaf * trees else 0
    top = min(depth, int(np.ceil(np.log2(max(total / _BRANCH, 1)))))
    for tree in range((trees if depth else 1) if total else 0):
        # A few come twice, so that all leaves have one size.
        branches = np.resize(random.permutation(total), (1, -(-total // 2**depth) * 2**depth))
        # The line through two of the vectors follows the data better than a random direction does.
        one, other = random.integers(total, size=(2, top))
        for along in (vectors[one] - vectors[other]) @ vectors.T:
            branches = _halved(branches, along[branches])
        for done, branch in enumerate(branches):
            observer(Progress("Finding neighbours", (tree + done / len(branches)) / trees))
            own, leaves = vectors[branch], np.arange(len(branch))[None]
            for _ in range(depth - top):
                members, (first, second) = own[leaves], random.choice(leaves.shape[1], 2, replace=False)
                leaves = _halved(
                    leaves, (members @ (members[:, first] - members[:, second])[..., None])[..., 0]
                )
            _compare(own[leaves], branch[leaves], places, cosines)
    return places, cosines


def _halved(nodes: Array, along: Array) -> Array:
    """Nodes × size places become twice as many nodes, split at the median of `along`."""
    halves = np.argpartition(along, nodes.shape[1] // 2, axis=1)
    return np.take_along_axis(nodes, halves, 1).reshape(2 * len(nodes), -1)


def _compare(members: Array, leaves: Array, places: Array, cosines: Array) -> None:
    """Improve `places` and `cosines` by the pairs within each leaf (leaves × size × d, and their places)."""
    rows, count = leaves.ravel(), places.shape[1]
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

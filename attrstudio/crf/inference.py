"""Loopy belief propagation, compiled and free of the GIL. It is exact on trees.

`messages` is 2 · edges × classes. Message 2e runs from edge e's first node to its second, and message 2e +
1 runs back. The kernels take the arrays of `Potentials` exponentiated, and in the same shapes.
"""

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.crf.model import Beliefs, Potentials

TOLERANCE = 1e-4  # a node is settled when its incoming messages have moved less than this, relatively
MAX_SWEEPS = 200
_UNDAMPED_SWEEPS = 30  # most fields settle sooner without damping; those that do not may be oscillating
_LIMIT = 25.0  # of a log potential on an edge, which keeps every message above zero


def sum_product(
    field: Potentials, messages: Array | None = None, tolerance: float = TOLERANCE, sweeps: int = MAX_SWEEPS
) -> Beliefs:
    """Marginals and the Bethe estimate of log Z, starting from an earlier call's messages if given."""
    unary, pairs, coupling, table, messages = _exponentiate(field, messages)
    converged = _propagate(unary, pairs, coupling, table, messages, tolerance, sweeps)
    log_z, marginals, agreement, pair_counts = _read_beliefs(unary, pairs, coupling, table, messages)
    return Beliefs(log_z + field.unary.max(1).sum(), marginals, agreement, pair_counts, converged, messages)


def _exponentiate(field: Potentials, messages: Array | None) -> tuple[Array, Array, Array, Array, Array]:
    classes = len(field.table)
    return (
        np.exp(field.unary - field.unary.max(1, keepdims=True), dtype=float, order="C"),
        np.ascontiguousarray(field.pairs, np.int32),
        np.exp(np.clip(field.coupling, -_LIMIT, _LIMIT), dtype=float),
        np.exp(np.clip(field.table, -_LIMIT, _LIMIT), dtype=float, order="C"),
        np.full((2 * len(field.pairs), classes), 1 / classes) if messages is None else messages.astype(float),
    )


@kernel
def _outgoing(pairs: Array, nodes: int) -> tuple[Array, Array]:
    """Node n sends the messages `order[starts[n]:starts[n + 1]]`."""
    senders = pairs.ravel()
    starts = np.zeros(nodes + 1, np.int64)
    for sender in senders:
        starts[sender + 1] += 1
    starts = np.cumsum(starts)
    order, filled = np.empty(len(senders), np.int64), starts.copy()
    for message in range(len(senders)):
        order[filled[senders[message]]] = message
        filled[senders[message]] += 1
    return starts, order


@kernel
def _propagate(
    unary: Array,
    pairs: Array,
    coupling: Array,
    table: Array,
    messages: Array,
    tolerance: float,
    sweeps: int,
) -> bool:
    """Sweep to and fro over the unsettled nodes, updating the messages in place. True if all settled.

    m(s → t)(b) ∝ Σₐ unary(s, a) · edge(a, b) · Π m(u → s)(a), over the neighbours u of s other than t.
    """
    nodes, classes = unary.shape
    starts, order = _outgoing(pairs, nodes)
    ends = pairs.ravel()
    residual = np.full(nodes, 1e30)
    belief, cavity, fresh = np.empty(classes), np.empty(classes), np.empty(classes)
    plain = bool((table == 1).all())
    for sweep in range(sweeps):
        damping = 0.0 if sweep < _UNDAMPED_SWEEPS else 0.5
        for step in range(nodes):
            node = nodes - 1 - step if sweep % 2 else step
            if residual[node] <= tolerance:
                continue
            residual[node] = 0
            for a in range(classes):
                belief[a] = unary[node, a]
            for slot in range(starts[node], starts[node + 1]):
                incoming, total = order[slot] ^ 1, 0.0
                for a in range(classes):
                    belief[a] *= messages[incoming, a]
                    total += belief[a]
                if total < 1e-100:
                    belief /= total
            for slot in range(starts[node], starts[node + 1]):
                message = order[slot]
                same = coupling[message >> 1]
                for a in range(classes):
                    cavity[a] = belief[a] / messages[message ^ 1, a]
                total = 0.0
                if plain:
                    for a in range(classes):
                        total += cavity[a]
                    for b in range(classes):
                        fresh[b] = total + (same - 1) * cavity[b]
                else:
                    np.dot(table, cavity, fresh)
                    for b in range(classes):
                        fresh[b] += (same - 1) * table[b, b] * cavity[b]
                total = 0.0
                for b in range(classes):
                    total += fresh[b]
                change = 0.0
                for b in range(classes):
                    old, new = messages[message, b], fresh[b] / total + 1e-35
                    change += abs(new - old) / (new + old)
                    messages[message, b] = new + damping * (old - new)
                residual[ends[message ^ 1]] += change / classes
                residual[node] = max(residual[node], damping * change / classes)
        if not (residual > tolerance).any():
            return True
    return False


@kernel
def _read_beliefs(
    unary: Array, pairs: Array, coupling: Array, table: Array, messages: Array
) -> tuple[float, Array, Array, Array]:
    """log Z, and the marginals, agreement and pair counts of `Beliefs`.

    This form of the Bethe estimate is stationary in the messages, so their error enters only squared.
    """
    nodes, classes = unary.shape
    ends = pairs.ravel()
    marginals, log_z = unary.copy(), 0.0
    for message in range(len(messages)):
        node, total = ends[message ^ 1], 0.0
        for a in range(classes):
            marginals[node, a] *= messages[message, a]
            total += marginals[node, a]
        if total < 1e-100:
            marginals[node] /= total
            log_z += np.log(total)
    for node in range(nodes):
        total = marginals[node].sum()
        for a in range(classes):
            marginals[node, a] /= total
        log_z += np.log(total)
    first, second = np.empty((len(pairs), classes)), np.empty((len(pairs), classes))
    for edge in range(len(pairs)):
        for a in range(classes):
            first[edge, a] = marginals[pairs[edge, 0], a] / messages[2 * edge + 1, a]
            second[edge, a] = marginals[pairs[edge, 1], a] / messages[2 * edge, a]
    across = table - np.diag(np.diag(table))
    reached = first @ across
    agreement, agreeing = np.empty(len(pairs)), np.zeros(classes)
    for edge in range(len(pairs)):
        same, different = 0.0, 0.0
        for a in range(classes):
            same += first[edge, a] * second[edge, a] * table[a, a] * coupling[edge]
            different += reached[edge, a] * second[edge, a]
        log_z += np.log(same + different)
        agreement[edge] = same / (same + different)
        for a in range(classes):
            first[edge, a] /= same + different
            agreeing[a] += first[edge, a] * second[edge, a] * table[a, a] * coupling[edge]
    return log_z, marginals, agreement, (first.T @ second) * across + np.diag(agreeing)

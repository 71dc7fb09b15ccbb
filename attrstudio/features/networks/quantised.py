"""Assemble a vision transformer whose large matrix products run on 8-bit integers.

Activations are rounded as they pass, with one step size per product, so a few channels of large values would
leave the others no precision. Each channel is therefore centred, and part of its range is moved into the
weights (SmoothQuant, Xiao et al. 2023). Both fold into the layer before, and cost nothing to run.
"""

from collections.abc import Callable, Sequence

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.networks.runtime import Inputs, open_session
from attrstudio.features.networks.transformer import HEAD_WIDTH, Builder, Layer

_CONTRIB = "com.microsoft"
_GELU_DEPTH = np.array(0.34, np.float32)  # twice as far as a GELU falls below zero


def round_weights(weights: Array) -> tuple[Array, Array]:
    """For inputs × outputs weights, their int8 values and each output's step size.

    A processor without VNNI adds the products of two neighbouring inputs (each up to 255) in 16 bits. So a
    pair of weights may add up to 128 at most, of which rounding can take 1.
    """
    largest = np.maximum(np.abs(weights).max(axis=0), np.abs(weights[::2] + weights[1::2]).max(axis=0))
    steps = np.maximum(largest, 1e-20) / 127
    return np.rint(weights / steps).astype(np.int8), steps


def balance(samples: Array, before: Layer, after: Layer) -> tuple[Layer, Layer]:
    """Two layers that compute the same, but pass on channels that are centred and of like range.

    `samples` (tokens × channels) are inputs of `after`. The scales are the paper's equation 4, with α = ½.
    """
    centre, weights = samples.mean(axis=0), after[0]
    ranges = np.abs(samples - centre).max(axis=0)
    # Each output has its own step size, so a weight is large only against the others of its output.
    squares = weights**2
    sizes = np.sqrt((squares / (squares.mean(axis=0) + 1e-24)).mean(axis=1))
    scales = np.sqrt((ranges + ranges.mean() / 100) / (sizes + sizes.mean() / 100))
    return (
        (before[0] / scales, (before[1] - centre) / scales),
        (weights * scales[:, None], after[1] + _times(centre, weights)),
    )


def _times(vector: Array, matrix: Array) -> Array:
    return np.einsum("i,ij->j", vector, matrix)  # BLAS would round differently with each count of threads


class QuantisedBuilder(Builder):
    """`examples` are inputs of the whole graph, on which each channel's centre and range are measured.

    The first `exact_steps` steps (attentions and MLPs) are not rounded, as errors there grow the most.
    """

    def __init__(self, tensor: Callable[[str], Array], examples: Sequence[Inputs], exact_steps: int) -> None:
        super().__init__(tensor)
        self._examples, self._exact_steps = examples, exact_steps
        self._tokens: dict[str, Sequence[Array]] = {}  # the last step's exact result, for each example

    def attention(self, x: str, norm: Layer, query: Layer, key: Layer, value: Layer, out: Layer) -> str:
        if self._step_is_exact():
            return super().attention(x, norm, query, key, value, out)
        exact = Builder(self.tensor)
        result = exact.attention(exact.input("x"), norm, query, key, value, out)
        tokens, normed, mixed = self._measure(exact, x, result)
        value, out = balance(
            mixed, value, out
        )  # attention averages the values, so their shift passes through
        weights, biases = zip(query, key, value, strict=True)
        norm, joined = balance(normed, norm, (np.hstack(weights), np.hstack(biases)))

        width = len(norm[0])
        batch = self.op("Unsqueeze", self._product(self.norm(x, norm), joined), np.array([0]))
        parts = [self.op("Slice", batch, *np.array([[n * width], [(n + 1) * width], [2]])) for n in range(3)]
        heads = self.op("MultiHeadAttention", *parts, num_heads=width // HEAD_WIDTH, domain=_CONTRIB)
        x = self.op("Add", x, self._product(self.op("Reshape", heads, np.array([-1, width])), out))
        self._tokens = {x: tokens}
        return x

    def mlp(self, x: str, norm: Layer, first: Layer, second: Layer, approximate: str = "none") -> str:
        if self._step_is_exact():
            return super().mlp(x, norm, first, second, approximate)
        exact = Builder(self.tensor)
        result = exact.mlp(exact.input("x"), norm, first, second, approximate)
        tokens, normed, samples = self._measure(exact, x, result)
        norm, first = balance(normed, norm, first)

        # This is the tanh form, which is nearer to the other than 8 bits can tell.
        hidden = self.op("FastGelu", self._product(self.norm(x, norm), first), domain=_CONTRIB)
        # Here it is a few tokens that are far larger than the rest, so each is divided by its own peak.
        peaks = self.op("Max", self.op("ReduceMax", hidden, np.array([1])), _GELU_DEPTH)
        whole, steps = round_weights(second[0])
        product = self.op(
            "DynamicQuantizeMatMul", self.op("Div", hidden, peaks), whole, steps, domain=_CONTRIB
        )
        bias = second[1] + _times(samples.mean(axis=0), second[0] - whole * steps)  # undoes the mean error
        x = self.op("Add", x, self.op("Add", self.op("Mul", product, peaks), bias))
        self._tokens = {x: tokens}
        return x

    def _step_is_exact(self) -> bool:
        self._exact_steps -= 1
        return self._exact_steps >= 0

    def _product(self, x: str, layer: Layer) -> str:
        return self.op("DynamicQuantizeMatMul", x, *round_weights(layer[0]), "", layer[1], domain=_CONTRIB)

    def _measure(self, exact: Builder, x: str, result: str) -> tuple[Sequence[Array], Array, Array]:
        """An exact step's result for each example, and all the tokens that enter its first and last layer."""
        if x not in self._tokens:
            so_far = open_session(self.serialised([x]))
            self._tokens = {x: [so_far.run(None, inputs)[0] for inputs in self._examples]}
        session = open_session(exact.serialised([result, exact.linear_inputs[0], exact.linear_inputs[-1]]))
        results, first, last = zip(*(session.run(None, {"x": t}) for t in self._tokens[x]), strict=True)
        return results, np.vstack(first), np.vstack(last)

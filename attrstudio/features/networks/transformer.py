"""Assemble a vision transformer (Dosovitskiy et al. 2021) as an ONNX graph."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx

from attrstudio.base.arrays import Array

Layer = tuple[Array, Array]  # weights (inputs × outputs, or one per channel for a norm) and biases
HEAD_WIDTH = 64


class Builder:
    """Builds the exact graph. Each step takes and returns names of values, which are tokens × channels."""

    def __init__(self, tensor: Callable[[str], Array]) -> None:
        self.tensor = tensor  # reads a published weight by its name
        self.linear_inputs: list[str] = []
        opsets = [onnx.helper.make_opsetid("", 20), onnx.helper.make_opsetid("com.microsoft", 1)]
        self._model = onnx.ModelProto(ir_version=9, opset_import=opsets, graph={"name": "transformer"})

    def layer(self, name: str, scale: Array | float = 1.0) -> Layer:
        weight, bias = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
        return (weight.reshape(len(bias), -1).T if weight.ndim > 1 else weight) * scale, bias * scale

    def input(self, name: str) -> str:
        self._model.graph.input.append(_float_value(name))
        return name

    def op(self, kind: str, *inputs: str | Array, output: str = "", **attributes: Any) -> str:
        graph, names = self._model.graph, []
        for item in inputs:
            if not isinstance(item, str):
                graph.initializer.append(onnx.numpy_helper.from_array(item, f"c{len(graph.initializer)}"))
            names.append(item if isinstance(item, str) else graph.initializer[-1].name)
        output = output or f"n{len(graph.node)}"
        graph.node.append(onnx.helper.make_node(kind, names, [output], **attributes))
        return output

    def linear(self, x: str, layer: Layer) -> str:
        self.linear_inputs.append(x)
        return self.op("Add", self.op("MatMul", x, layer[0]), layer[1])

    def norm(self, x: str, layer: Layer) -> str:
        return self.op("LayerNormalization", x, *layer, epsilon=1e-6)

    def attention(self, x: str, norm: Layer, query: Layer, key: Layer, value: Layer, out: Layer) -> str:
        """x + MSA(LN(x)): the paper's equation 2."""
        normed, width = self.norm(x, norm), len(norm[0])

        def heads(layer: Layer, order: list[int]) -> str:
            shape = np.array([-1, width // HEAD_WIDTH, HEAD_WIDTH])
            return self.op("Transpose", self.op("Reshape", self.linear(normed, layer), shape), perm=order)

        queries = heads((query[0] * HEAD_WIDTH**-0.5, query[1] * HEAD_WIDTH**-0.5), [1, 0, 2])
        shares = self.op("Softmax", self.op("MatMul", queries, heads(key, [1, 2, 0])), axis=-1)
        mixed = self.op("Transpose", self.op("MatMul", shares, heads(value, [1, 0, 2])), perm=[1, 0, 2])
        return self.op("Add", x, self.linear(self.op("Reshape", mixed, np.array([-1, width])), out))

    def mlp(self, x: str, norm: Layer, first: Layer, second: Layer, approximate: str = "none") -> str:
        """x + MLP(LN(x)): the paper's equation 3. `approximate` is the GELU's: "none" or "tanh"."""
        hidden = self.op("Gelu", self.linear(self.norm(x, norm), first), approximate=approximate)
        return self.op("Add", x, self.linear(hidden, second))

    def serialised(self, outputs: Sequence[str]) -> bytes:
        del self._model.graph.output[:]
        self._model.graph.output.extend(map(_float_value, outputs))
        return self._model.SerializeToString()


def _float_value(name: str) -> onnx.ValueInfoProto:
    return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, None])

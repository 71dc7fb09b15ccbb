"""Assemble a vision transformer (Dosovitskiy et al. 2021) as an ONNX graph."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from safetensors import safe_open

from attrstudio.base.arrays import Array

Layer = tuple[Array, Array]  # weights (inputs × outputs, or one per channel for a norm) and biases
_HEAD_WIDTH = 64
_GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")


class Builder:
    """Each step takes and returns the names of values, which are tokens × channels."""

    def __init__(self, weights_file: Path) -> None:
        self.tensor = safe_open(weights_file, "numpy").get_tensor
        self.graph = onnx.GraphProto(name="transformer")

    def layer(self, name: str, scale: Array | float = 1.0) -> Layer:
        weight, bias = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
        return (weight.reshape(len(bias), -1).T if weight.ndim > 1 else weight) * scale, bias * scale

    def op(self, kind: str, *inputs: str | Array, output: str = "", **attributes: Any) -> str:
        constants, names = self.graph.initializer, []
        for item in inputs:
            if not isinstance(item, str):
                constants.append(onnx.numpy_helper.from_array(item, f"c{len(constants)}"))
            names.append(item if isinstance(item, str) else constants[-1].name)
        output = output or f"n{len(self.graph.node)}"
        self.graph.node.append(onnx.helper.make_node(kind, names, [output], **attributes))
        return output

    def linear(self, x: str, layer: Layer) -> str:
        return self.op("Add", self.op("MatMul", x, layer[0]), layer[1])

    def norm(self, x: str, layer: Layer, output: str = "") -> str:
        return self.op("LayerNormalization", x, *layer, epsilon=1e-6, output=output)

    def attention(self, x: str, norm: Layer, query: Layer, key: Layer, value: Layer, out: Layer) -> str:
        normed, width = self.norm(x, norm), len(norm[0])

        def heads(layer: Layer, order: list[int]) -> str:
            shape = np.array([-1, width // _HEAD_WIDTH, _HEAD_WIDTH])
            return self.op("Transpose", self.op("Reshape", self.linear(normed, layer), shape), perm=order)

        queries = heads((query[0] * _HEAD_WIDTH**-0.5, query[1] * _HEAD_WIDTH**-0.5), [1, 0, 2])
        shares = self.op("Softmax", self.op("MatMul", queries, heads(key, [1, 2, 0])), axis=-1)
        mixed = self.op("Transpose", self.op("MatMul", shares, heads(value, [1, 0, 2])), perm=[1, 0, 2])
        return self.op("Add", x, self.linear(self.op("Reshape", mixed, np.array([-1, width])), out))

    def mlp(self, x: str, norm: Layer, first: Layer, second: Layer) -> str:
        return self.op("Add", x, self.linear(self.op("Gelu", self.linear(self.norm(x, norm), first)), second))

    def session(self, inputs: list[str], outputs: list[str]) -> onnxruntime.InferenceSession:
        for values, names in (self.graph.input, inputs), (self.graph.output, outputs):
            values.extend(
                onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [None] * 2) for n in names
            )
        model = onnx.helper.make_model(
            self.graph, opset_imports=[onnx.helper.make_opsetid("", 20)], ir_version=9
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # we run one picture per core
        providers = [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, [*providers, "CPUExecutionProvider"]
        )

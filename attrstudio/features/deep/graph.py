"""Assemble DINOv2-small (Oquab et al. 2023) as an ONNX graph from its published weights."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
from safetensors.numpy import load_file

from attrstudio.base.arrays import Array

WIDTH, HEADS, PATCH = 384, 6, 14
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
OUTPUT_AFTER = {"middle": 6, "late": 12}  # blocks


class _Builder:
    def __init__(self, weights: dict[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: str | Array, output: str = "", **attributes: Any) -> str:
        names = []
        for item in inputs:
            if not isinstance(item, str):
                self.constants.append(onnx.numpy_helper.from_array(item, f"c{len(self.constants)}"))
            names.append(item if isinstance(item, str) else self.constants[-1].name)
        output = output or f"n{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(kind, names, [output], **attributes))
        return output

    def linear(self, x: str, name: str, scale: Array | float = 1.0) -> str:
        weight, bias = self.weights[f"{name}.weight"].T * scale, self.weights[f"{name}.bias"] * scale
        return self.op("Add", self.op("MatMul", x, np.ascontiguousarray(weight)), bias)

    def norm(self, x: str, name: str, output: str = "") -> str:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, weight, bias, epsilon=1e-6, output=output)

    def block(self, x: str, name: str) -> str:
        normed = self.norm(x, f"{name}.norm1")

        def heads(part: str, order: list[int], scale: float = 1.0) -> str:
            flat = self.linear(normed, f"{name}.attention.attention.{part}", scale)
            return self.op(
                "Transpose", self.op("Reshape", flat, np.array([-1, HEADS, WIDTH // HEADS])), perm=order
            )

        query = heads("query", [1, 0, 2], (WIDTH // HEADS) ** -0.5)
        attention = self.op("Softmax", self.op("MatMul", query, heads("key", [1, 2, 0])), axis=-1)
        mixed = self.op("Transpose", self.op("MatMul", attention, heads("value", [1, 0, 2])), perm=[1, 0, 2])
        mixed = self.op("Reshape", mixed, np.array([-1, WIDTH]))
        scales = [self.weights[f"{name}.layer_scale{n}.lambda1"] for n in (1, 2)]
        x = self.op("Add", x, self.linear(mixed, f"{name}.attention.output.dense", scales[0]))
        hidden = self.op("Gelu", self.linear(self.norm(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return self.op("Add", x, self.linear(hidden, f"{name}.mlp.fc2", scales[1]))


class Graph:
    """The serialised graph, and how to turn pixels into its inputs."""

    def __init__(self, weights_file: Path) -> None:
        weights = load_file(weights_file)
        positions = weights["embeddings.position_embeddings"][0]
        side = round((len(positions) - 1) ** 0.5)
        self._positions = np.ascontiguousarray(positions[1:].T).reshape(WIDTH, side, side)
        self._resized: dict[tuple[int, int], Array] = {}

        build, name = _Builder(weights), "embeddings.patch_embeddings.projection"
        weights[f"{name}.weight"] = weights[f"{name}.weight"].reshape(WIDTH, -1)
        x = build.op("Add", build.linear("patches", name), "positions")
        x = build.op("Concat", weights["embeddings.cls_token"][0] + positions[:1], x, axis=0)
        for depth in range(1, max(OUTPUT_AFTER.values()) + 1):
            x = build.block(x, f"encoder.layer.{depth - 1}")
            for output in (output for output, after in OUTPUT_AFTER.items() if after == depth):
                build.norm(x, "layernorm", output)

        def tensor(name: str, width: int) -> onnx.ValueInfoProto:
            return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, width])

        inputs = [tensor("patches", 3 * PATCH * PATCH), tensor("positions", WIDTH)]
        outputs = [tensor(output, WIDTH) for output in OUTPUT_AFTER]
        graph = onnx.helper.make_graph(build.nodes, "dinov2", inputs, outputs, build.constants)
        model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 20)], ir_version=9)
        self.serialised: bytes = model.SerializeToString()

    def inputs(self, rgb: Array) -> dict[str, Array]:
        """For a picture whose sides are multiples of `PATCH`."""
        rows, columns = rgb.shape[0] // PATCH, rgb.shape[1] // PATCH
        pixels = (rgb / np.float32(255) - _MEAN) / _SPREAD
        patches = pixels.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)
        if (rows, columns) not in self._resized:
            planes = [cv2.resize(p, (columns, rows), interpolation=cv2.INTER_CUBIC) for p in self._positions]
            self._resized[rows, columns] = np.stack(planes, axis=-1).reshape(-1, WIDTH)
        return {"patches": patches.reshape(rows * columns, -1), "positions": self._resized[rows, columns]}

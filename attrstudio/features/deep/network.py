"""Run the pretrained network on a picture."""

import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.cache import cached
from attrstudio.features.deep import weights
from attrstudio.images.picture import Picture

_CELLS = 400  # per picture, whatever its shape
_PATCH = 14
_GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
_loading = threading.Lock()


@dataclass(frozen=True)
class DeepFeatures:
    """Each is rows × columns × 384, float16, in cells that cover the picture evenly."""

    middle: Array  # textures and parts
    late: Array  # materials and objects


@cache
def _network() -> tuple[Any, Any]:
    weights.verify()
    import onnxruntime

    from attrstudio.features.deep.graph import Graph

    graph, options = Graph(weights.path()), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # we run one picture per core
    providers = [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
    session = onnxruntime.InferenceSession(graph.serialised, options, [*providers, "CPUExecutionProvider"])
    graph.serialised = b""
    return graph, session


def run_network(rgb: Array) -> DeepFeatures:
    """For pixels whose sides are multiples of 14."""
    with _loading:
        graph, session = _network()
    grid = rgb.shape[0] // _PATCH, rgb.shape[1] // _PATCH, -1
    outputs = session.run(None, graph.inputs(rgb))
    return DeepFeatures(*(tokens[1:].reshape(grid).astype(np.float16) for tokens in outputs))


@cached("deep", 1)
def deep_features(picture: Picture) -> DeepFeatures:
    rgb = picture.pixels(640)
    aspect = np.clip(rgb.shape[1] / rgb.shape[0], 1 / 4, 4)
    size = round((_CELLS * aspect) ** 0.5) * _PATCH, round((_CELLS / aspect) ** 0.5) * _PATCH
    method = cv2.INTER_AREA if size[0] < rgb.shape[1] else cv2.INTER_CUBIC
    return run_network(cv2.resize(rgb, size, interpolation=method))

"""DINOv2-small (Oquab et al. 2023)."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.networks.backbone import Backbone
from attrstudio.features.networks.runtime import Inputs, Network, example_pictures, patches
from attrstudio.features.store import stored
from attrstudio.images.picture import Picture

if TYPE_CHECKING:
    from attrstudio.features.networks.transformer import Builder

DINOV2 = Backbone(
    name="dinov2",
    title="DINOv2",
    measures="Measures the textures, parts and materials at each place in a picture.",
    version=1,
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    download_bytes=88_249_960,
)
PATCH, WIDTH = 14, 384
_CELLS = 400  # per picture, whatever its shape
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_POSITIONS, _POSITIONS_SIDE = "embeddings.position_embeddings", 37
_BLOCKS, _MIDDLE_BLOCKS = 12, 6


@dataclass(frozen=True)
class Dinov2Features:
    """All float16. The cells cover the picture evenly."""

    middle: Array  # rows × columns × 384: textures and parts
    late: Array  # rows × columns × 384: materials and objects
    pooled: Array  # 384: the whole picture (the class token)


@dataclass(frozen=True)
class ExactDinov2Features:
    """The same cells without 8-bit rounding. The first release's models rely on every bit of them."""

    middle: Array
    late: Array


def _assemble(build: "Builder") -> list[str]:
    x = build.linear(build.input("patches"), build.layer("embeddings.patch_embeddings.projection"))
    x = build.op("Add", x, build.input("positions"))
    x = build.op(
        "Concat", build.tensor("embeddings.cls_token")[0] + build.tensor(_POSITIONS)[0, :1], x, axis=0
    )
    outputs = []
    for depth in range(_BLOCKS):
        name = f"encoder.layer.{depth}"
        scales = [build.tensor(f"{name}.layer_scale{n}.lambda1") for n in (1, 2)]
        query, key, value = (
            build.layer(f"{name}.attention.attention.{n}") for n in ("query", "key", "value")
        )
        out = build.layer(f"{name}.attention.output.dense", scales[0])
        x = build.attention(x, build.layer(f"{name}.norm1"), query, key, value, out)
        first, second = build.layer(f"{name}.mlp.fc1"), build.layer(f"{name}.mlp.fc2", scales[1])
        x = build.mlp(x, build.layer(f"{name}.norm2"), first, second)
        if depth + 1 in (_MIDDLE_BLOCKS, _BLOCKS):
            outputs.append(build.norm(x, build.layer("layernorm")))
    return outputs


@lru_cache(maxsize=32)
def _positions(rows: int, columns: int) -> Array:
    """The learnt position embeddings, resized to cells × 384."""
    from safetensors import safe_open

    with safe_open(DINOV2.file(), "numpy") as file:
        planes = np.ascontiguousarray(file.get_tensor(_POSITIONS)[0, 1:].T).reshape(
            WIDTH, -1, _POSITIONS_SIDE
        )
    resized = [cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_CUBIC) for plane in planes]
    return np.stack(resized, axis=-1).reshape(-1, WIDTH)


def _inputs(rgb: Array) -> Inputs:
    return {
        "patches": patches((rgb / np.float32(255) - _MEAN) / _SPREAD, PATCH),
        "positions": _positions(rgb.shape[0] // PATCH, rgb.shape[1] // PATCH),
    }


_NETWORK = Network(DINOV2, _assemble, _inputs, lambda: example_pictures(20 * PATCH), exact_steps=0)


def run_dinov2(rgb: Array, *, exact: bool = False) -> Dinov2Features:
    """For height × width × 3 uint8 pixels whose sides are multiples of 14."""
    middle, late = _NETWORK.run(rgb, exact=exact)
    grid = rgb.shape[0] // PATCH, rgb.shape[1] // PATCH, WIDTH
    return Dinov2Features(middle[1:].reshape(grid), late[1:].reshape(grid), late[0])


def dinov2_pixels(picture: Picture) -> Array:
    """The picture at about 400 cells, in about its own shape."""
    rgb = picture.pixels(640)
    aspect = np.clip(rgb.shape[1] / rgb.shape[0], 1 / 4, 4)
    size = round((_CELLS * aspect) ** 0.5) * PATCH, round((_CELLS / aspect) ** 0.5) * PATCH
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if size[0] < rgb.shape[1] else cv2.INTER_CUBIC)


@stored("dinov2", DINOV2.version)
def dinov2_features(picture: Picture) -> Dinov2Features:
    return run_dinov2(dinov2_pixels(picture))


@stored("deep", 1)
def exact_dinov2_features(picture: Picture) -> ExactDinov2Features:
    features = run_dinov2(dinov2_pixels(picture), exact=True)
    return ExactDinov2Features(features.middle, features.late)

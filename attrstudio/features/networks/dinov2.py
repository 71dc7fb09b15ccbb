"""DINOv2-small (Oquab et al. 2023)."""

import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.networks.backbone import Backbone
from attrstudio.features.store import stored
from attrstudio.images.picture import Picture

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
_OUTPUT_AFTER = {6: "middle", 12: "late"}  # blocks
_loading = threading.Lock()


@dataclass(frozen=True)
class ExactDinov2Features:
    """Each is rows × columns × 384, float16, in cells that cover the picture evenly."""

    middle: Array  # textures and parts
    late: Array  # materials and objects


@cache
def _network() -> tuple[Any, Array]:
    path = DINOV2.verified_file()
    from attrstudio.features.networks.transformer import Builder

    build = Builder(path)
    positions = build.tensor("embeddings.position_embeddings")[0]
    x = build.op(
        "Add", build.linear("patches", build.layer("embeddings.patch_embeddings.projection")), "positions"
    )
    x = build.op("Concat", build.tensor("embeddings.cls_token")[0] + positions[:1], x, axis=0)
    for depth in range(12):
        name = f"encoder.layer.{depth}"
        scales = [build.tensor(f"{name}.layer_scale{n}.lambda1") for n in (1, 2)]
        query, key, value = (
            build.layer(f"{name}.attention.attention.{n}") for n in ("query", "key", "value")
        )
        out = build.layer(f"{name}.attention.output.dense", scales[0])
        x = build.attention(x, build.layer(f"{name}.norm1"), query, key, value, out)
        first, second = build.layer(f"{name}.mlp.fc1"), build.layer(f"{name}.mlp.fc2", scales[1])
        x = build.mlp(x, build.layer(f"{name}.norm2"), first, second)
        if depth + 1 in _OUTPUT_AFTER:
            build.norm(x, build.layer("layernorm"), _OUTPUT_AFTER[depth + 1])
    planes = np.ascontiguousarray(positions[1:].T).reshape(WIDTH, 37, 37)
    return build.session(["patches", "positions"], list(_OUTPUT_AFTER.values())), planes


def run_exact_dinov2(rgb: Array) -> ExactDinov2Features:
    """For pixels whose sides are multiples of 14."""
    with _loading:
        session, planes = _network()
    rows, columns = rgb.shape[0] // PATCH, rgb.shape[1] // PATCH
    pixels = (rgb / np.float32(255) - _MEAN) / _SPREAD
    patches = (
        pixels.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(rows * columns, -1)
    )
    positions = np.stack([cv2.resize(p, (columns, rows), interpolation=cv2.INTER_CUBIC) for p in planes], -1)
    outputs = session.run(None, {"patches": patches, "positions": positions.reshape(-1, WIDTH)})
    return ExactDinov2Features(
        *(tokens[1:].reshape(rows, columns, -1).astype(np.float16) for tokens in outputs)
    )


@stored("deep", 1)
def exact_dinov2_features(picture: Picture) -> ExactDinov2Features:
    rgb = picture.pixels(640)
    aspect = np.clip(rgb.shape[1] / rgb.shape[0], 1 / 4, 4)
    size = round((_CELLS * aspect) ** 0.5) * PATCH, round((_CELLS / aspect) ** 0.5) * PATCH
    method = cv2.INTER_AREA if size[0] < rgb.shape[1] else cv2.INTER_CUBIC
    return run_exact_dinov2(cv2.resize(rgb, size, interpolation=method))

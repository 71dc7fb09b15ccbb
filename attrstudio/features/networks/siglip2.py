"""The picture tower of SigLIP 2 (Tschannen et al. 2025)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from attrstudio.base.arrays import Array
from attrstudio.features.networks.backbone import Backbone
from attrstudio.features.networks.runtime import Inputs, Network, example_pictures, patches
from attrstudio.features.store import stored
from attrstudio.images.picture import Picture

if TYPE_CHECKING:
    from attrstudio.features.networks.transformer import Builder

SIGLIP2 = Backbone(
    name="siglip2",
    title="SigLIP 2",
    measures="Measures what a picture shows, in the terms that people use to describe it.",
    version=1,
    repository="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    sha256="612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    download_bytes=1_500_800_904,
)
SIDE, PATCH, WIDTH = 224, 16, 768
_BLOCKS, _HEADS = 12, 12
_HEAD = "vision_model.head"


@dataclass(frozen=True)
class Siglip2Features:
    """Both float16, in the same space, and not scaled to unit length. The cells cover the picture evenly."""

    pooled: Array  # 768: the whole picture
    cells: Array  # 14 × 14 × 768: what `pooled` would be if the pooling head attended to this cell alone


def _assemble(build: "Builder") -> list[str]:
    x = build.linear(build.input("patches"), build.layer("vision_model.embeddings.patch_embedding"))
    x = build.op("Add", x, build.tensor("vision_model.embeddings.position_embedding.weight"))
    x = encoder(build, x, "vision_model")
    x = _pool(build, build.norm(x, build.layer("vision_model.post_layernorm")))
    return [_mlp(build, x, _HEAD, "layernorm")]


def encoder(build: "Builder", x: str, tower: str) -> str:
    """The transformer blocks, which have one shape in both towers."""
    for depth in range(_BLOCKS):
        name = f"{tower}.encoder.layers.{depth}"
        projections = (build.layer(f"{name}.self_attn.{part}_proj") for part in ("q", "k", "v", "out"))
        x = build.attention(x, build.layer(f"{name}.layer_norm1"), *projections)
        x = _mlp(build, x, name, "layer_norm2")
    return x


def _mlp(build: "Builder", x: str, name: str, norm: str) -> str:
    norm_layer, first, second = (build.layer(f"{name}.{part}") for part in (norm, "mlp.fc1", "mlp.fc2"))
    return build.mlp(x, norm_layer, first, second, approximate="tanh")


def _pool(build: "Builder", x: str) -> str:
    """The head's attention: first one token for its learnt query, then one for each cell alone."""
    # Products of weights are taken in float64, so that their float32 values are the same on every machine.
    queries, keys, values = np.split(build.tensor(f"{_HEAD}.attention.in_proj_weight").astype(float), 3)
    query_bias, _, value_bias = np.split(build.tensor(f"{_HEAD}.attention.in_proj_bias").astype(float), 3)
    out, out_bias = build.layer(f"{_HEAD}.attention.out_proj")
    bias = (value_bias @ out + out_bias).astype(np.float32)
    channels = np.repeat(
        np.eye(_HEADS, dtype=np.float32), WIDTH // _HEADS, axis=1
    )  # heads × 768: whose each is

    # The query is fixed, so it folds into the keys. Their bias is the same for all cells, and cancels.
    query = (queries @ build.tensor(f"{_HEAD}.probe").ravel() + query_bias) * (WIDTH // _HEADS) ** -0.5
    shares = build.op(
        "Softmax", build.op("Gemm", (channels * query @ keys).astype(np.float32), x, transB=1), axis=-1
    )
    mixed = build.op("MatMul", build.op("MatMul", shares, x), values.T.astype(np.float32))
    mixed = build.op("ReduceSum", build.op("Mul", mixed, channels), np.array([0]))
    pooled, cells = (
        build.linear(mixed, (out, bias)),
        build.linear(x, ((values.T @ out).astype(np.float32), bias)),
    )
    return build.op("Concat", pooled, cells, axis=0)


def _inputs(rgb: Array) -> Inputs:
    return {"patches": patches(rgb / np.float32(127.5) - 1, PATCH)}


_NETWORK = Network(SIGLIP2, _assemble, _inputs, lambda: example_pictures(SIDE), exact_steps=2)


def run_siglip2(rgb: Array, *, exact: bool = False) -> Siglip2Features:
    """For height × width × 3 uint8 pixels of any size, which are squashed to 224 × 224."""
    square = np.asarray(Image.fromarray(rgb).resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    (tokens,) = _NETWORK.run(square, exact=exact)
    return Siglip2Features(tokens[0], tokens[1:].reshape(SIDE // PATCH, SIDE // PATCH, WIDTH))


def siglip2_pixels(picture: Picture) -> Array:
    return picture.pixels(640)


@stored("siglip2", SIGLIP2.version)
def siglip2_features(picture: Picture) -> Siglip2Features:
    return run_siglip2(siglip2_pixels(picture))

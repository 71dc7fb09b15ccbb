"""The deep cues: each is one layer of a network, as a grid of cells."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.networks.close_up import close_up_features
from attrstudio.features.networks.dinov2 import dinov2_features
from attrstudio.features.networks.siglip2 import siglip2_features
from attrstudio.images.picture import Picture

VERSION = 1  # of every layer as a cue
_HALVES = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)  # every float16, by its bits


@dataclass(frozen=True)
class Layer:
    key: str
    title: str
    help: str
    network: str
    read: Callable[[Picture], Array]  # rows × columns × channels

    def cells(self, picture: Picture) -> Array:
        """rows × columns × channels, float32, each cell of unit length."""
        return unit(self.read(picture))


def unit(vectors: Array) -> Array:
    """Float16 vectors along the last axis, as float32 ones of length 1. NumPy's own conversion is slow."""
    bits = np.ascontiguousarray(vectors, np.float16).view(np.uint16).reshape(-1, vectors.shape[-1])
    return _unit_rows(bits, _HALVES).reshape(vectors.shape)


@kernel
def _unit_rows(bits: Array, halves: Array) -> Array:
    rows = np.empty(bits.shape, np.float32)
    for index in range(len(rows)):
        row, squares = rows[index], np.float32(1e-20)
        for column in range(len(row)):
            row[column] = halves[bits[index, column]]
        for value in row:
            squares += value * value
        row *= np.float32(1) / np.sqrt(squares)
    return rows


def resized(values: Array, shape: tuple[int, ...], method: int = cv2.INTER_LINEAR) -> Array:
    """A map at other rows and columns."""
    return cv2.resize(values.astype(np.float32), (shape[1], shape[0]), interpolation=method)


PARTS = Layer(
    "deep_parts",
    "parts and materials",
    "How far a place resembles the attribute in DINOv2's last layer.",
    "dinov2",
    lambda picture: dinov2_features(picture).late,
)
SURFACE = Layer(
    "deep_surface",
    "surface",
    "Likeness in DINOv2's middle layer, which sees texture and colour. It says where, never whether.",
    "dinov2",
    lambda picture: dinov2_features(picture).middle,
)
MEANING = Layer(
    "deep_meaning",
    "meaning",
    "How far a place resembles the attribute to SigLIP 2, which learnt from pictures and their captions.",
    "siglip2",
    lambda picture: siglip2_features(picture).cells,
)
CLOSE_PARTS = Layer(
    "close_parts",
    "parts, close up",
    "DINOv2's last layer, on four overlapping tiles of the picture.",
    "dinov2",
    lambda picture: close_up_features(picture).late,
)
CLOSE_SURFACE = Layer(
    "close_surface",
    "surface, close up",
    "DINOv2's middle layer, on four overlapping tiles of the picture.",
    "dinov2",
    lambda picture: close_up_features(picture).middle,
)
WORDS_PICTURE = Layer(
    "words_picture",
    "words, whole picture",
    "How well the words describe the picture as a whole, to SigLIP 2.",
    "siglip2",
    lambda picture: siglip2_features(picture).pooled[None, None],
)
WORDS_CELLS = Layer(
    "words_cells", "words", "How well the words describe a place, to SigLIP 2.", "siglip2", MEANING.read
)
LAYERS = {
    layer.key: layer
    for layer in (WORDS_PICTURE, WORDS_CELLS, MEANING, PARTS, SURFACE, CLOSE_PARTS, CLOSE_SURFACE)
}

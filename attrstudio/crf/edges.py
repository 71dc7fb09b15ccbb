"""What makes two touching regions likely to share a label."""

import numpy as np

from attrstudio.base.arrays import Array

EDGE_TITLES = ("agreement", "alike in colour", "border length", "long border, alike in colour")
_LAB_WEIGHTS = np.array([0.6, 1.0, 1.0])  # shading changes lightness within one object


def edge_features(colours: Array, pairs: Array, borders: Array) -> Array:
    """edges × `EDGE_TITLES`. Contrast and length are relative to the picture's usual.

    `colours` is regions × 3 mean CIELAB, `pairs` is edges × 2 regions, and `borders` are in pixels.
    """
    if not len(pairs):
        return np.zeros((0, len(EDGE_TITLES)))
    contrast = np.linalg.norm((colours[pairs[:, 0]] - colours[pairs[:, 1]]) * _LAB_WEIGHTS, axis=1)
    alike = np.exp(-contrast / (contrast.mean() + 2))
    length = np.minimum(borders / borders.mean(), 4)
    return np.column_stack([np.ones(len(pairs)), alike, length, length * alike])

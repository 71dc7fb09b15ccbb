"""A picture's likely subject: what is like its centre, and unlike its edge."""

import numpy as np

from attrstudio.base.arrays import Array


def centre_and_edge(height: int, width: int) -> tuple[Array, Array]:
    """Two weights for each place, row by row. Each sums to 1."""
    y, x = np.meshgrid(np.linspace(-0.5, 0.5, height), np.linspace(-0.5, 0.5, width), indexing="ij")
    central = np.exp(-(x**2 + y**2) / (2 * 0.25**2)).ravel()
    edge = (np.maximum(abs(x), abs(y)) > 0.43).ravel()
    return central / central.sum(), edge / edge.sum()


def subject_weights(central: Array, like_centre: Array, like_edge: Array) -> Array:
    """A weight for each place, from how much of the centre and of the edge resembles it. They sum to 1."""
    weights = central * (like_centre / (like_centre + 2 * like_edge)) ** 2
    return weights / weights.sum()

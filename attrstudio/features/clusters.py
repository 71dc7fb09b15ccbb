"""Seeded k-means."""

import cv2
import numpy as np

from attrstudio.base.arrays import Array


def k_means(rows: Array, count: int, rng: np.random.Generator, restarts: int = 1) -> Array:
    """At most `count` distinct centres × values, of rows × values.

    By OpenCV, since scikit-learn takes a second to load.
    """
    cv2.setRNGSeed(int(rng.integers(2**31)))
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 20, 0.0)
    points = np.ascontiguousarray(rows, np.float32)
    centres = cv2.kmeans(points, min(count, len(rows)), None, stop, restarts, cv2.KMEANS_PP_CENTERS)[2]
    return np.unique(centres, axis=0)

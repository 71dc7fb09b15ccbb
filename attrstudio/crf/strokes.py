"""Brush strokes, which are labels that no model may overrule."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.crf.model import UNLABELLED
from attrstudio.images.overlay import resize_labels


@dataclass(frozen=True)
class Stroke:
    """It is in shares of the upright picture, so it holds at any size."""

    label: int  # a class; UNLABELLED erases
    points: tuple[tuple[float, float], ...]  # x and y, from 0 to 1
    radius: float  # a share of the long side; 0 takes the whole region under each point


def paint_strokes(strokes: Sequence[Stroke], regions: Array, size: tuple[int, int] | None = None) -> Array:
    """Each pixel's class or UNLABELLED, at a width and height or at that of `regions`. Later strokes win."""
    width, height = size or regions.shape[::-1]
    painted = np.full((height, width), UNLABELLED, np.int16)
    for stroke in strokes:
        points = np.clip(np.array(stroke.points).reshape(-1, 2), -1, 2)
        if stroke.radius:
            line = np.floor(np.r_[points[:1], points] * (width, height)).astype(np.int32)
            thickness = int(np.clip(round(2 * stroke.radius * max(width, height)), 1, 32_000))
            cv2.polylines(painted, [line], False, (stroke.label,), thickness)
        else:
            x, y = (points[((points >= 0) & (points < 1)).all(1)] * regions.shape[::-1]).astype(int).T
            chosen = np.isin(regions, regions[y, x]).astype(np.uint8)
            painted[resize_labels(chosen, (width, height)) > 0] = stroke.label
    return painted


def class_counts(regions: Array, painted: Array, classes: int) -> Array:
    """regions × classes: how many pixels of each region have each class."""
    known = (painted != UNLABELLED) & (painted < classes)
    keys = regions[known].astype(np.int64) * classes + painted[known]
    return np.bincount(keys, minlength=(int(regions.max()) + 1) * classes).reshape(-1, classes)


def held_by_strokes(strokes: Sequence[Stroke], regions: Array, classes: int) -> Array:
    """Each region's class, or UNLABELLED. A region that a wide brush merely grazes stays free."""
    counts = class_counts(regions, paint_strokes(strokes, regions), classes)
    enough = np.minimum(0.1 * np.bincount(regions.ravel())[:, None], 0.25 * counts.max(0))
    counts = np.where(counts >= enough, counts, 0)
    return np.where(counts.any(1), counts.argmax(1), UNLABELLED)

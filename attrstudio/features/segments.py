"""The paper's segments and their geometry (its section 2)."""

from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.contours import outline_measures
from attrstudio.features.felzenszwalb import felzenszwalb
from attrstudio.features.regions import adjacency, region_means, region_moments
from attrstudio.features.repairs import repaired
from attrstudio.features.store import stored
from attrstudio.features.working import working
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class Segments:
    labels: Array  # working height × width, uint16
    areas: Array  # share of the picture
    centres: Array  # x and y, in working pixels
    colours: Array  # mean CIELAB
    orientations: Array  # of the major axis, in radians
    elongation: Array  # minor over major moment: 0 for a line, 1 for a disc
    curvedness: Array  # share of the outline that is bent
    compactness: Array  # 4π area / perimeter²: 1 for a disc
    fractal: Array  # 1 for a smooth outline
    pairs: Array  # touching segments, the lower first
    borders: Array  # each pair's border, in pixels

    def relative_orientation(self, first: Array, second: Array) -> Array:
        """From -π/2 to π/2."""
        return (self.orientations[first] - self.orientations[second] + np.pi / 2) % np.pi - np.pi / 2

    def relative_area(self, first: Array, second: Array) -> Array:
        return np.log(self.areas[first] / self.areas[second])


@stored("segments", 3)
def segments(picture: Picture) -> Segments:
    small = working(picture)
    lab = small.lab
    return measure_segments(*repaired(*felzenszwalb(small.rgb), lab), lab)


def measure_segments(labels: Array, count: int, lab: Array) -> Segments:
    labels = labels.astype(np.uint16)
    area, x, y, xx, yy, xy = region_moments(labels, count).T.astype(np.float32)
    spread = np.hypot(xx - yy, 2 * xy)
    perimeter, curvedness, fractal = outline_measures(labels, count).T
    return Segments(
        labels,
        area / labels.size,
        np.c_[x, y],
        region_means(labels, count, lab),
        np.arctan2(2 * xy, xx - yy) / 2,
        (xx + yy - spread) / (xx + yy + spread),
        curvedness,
        np.minimum(4 * np.pi * area / perimeter**2, 1),
        fractal,
        *adjacency(labels),
    )

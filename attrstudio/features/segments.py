"""The paper's segments and their geometry (its section 2)."""

from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.contours import outline_measures
from attrstudio.features.felzenszwalb import felzenszwalb
from attrstudio.features.regions import Regions, region_moments
from attrstudio.features.repairs import repaired
from attrstudio.features.store import stored
from attrstudio.features.working import working, working_lab
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class Segments(Regions):
    """Regions of uniform appearance. Each field here has one value per segment."""

    orientations: Array  # of the major axis, in radians
    elongation: Array  # minor over major moment: 0 for a line, 1 for a disc
    curvedness: Array  # share of the outline that is bent
    compactness: Array  # 4π area / perimeter²: 1 for a disc
    fractal: Array  # 1 for a smooth outline

    def relative_orientation(self, first: Array, second: Array) -> Array:
        """θ₁ − θ₂ for two arrays of segments, from −π/2 to π/2 radians (the paper's figure 2d)."""
        return (self.orientations[first] - self.orientations[second] + np.pi / 2) % np.pi - np.pi / 2

    def relative_area(self, first: Array, second: Array) -> Array:
        """ln(A₁ / A₂) for two arrays of segments (the paper's figure 2d)."""
        return np.log(self.areas[first] / self.areas[second])


@stored("segments", 3)
def segments(picture: Picture) -> Segments:
    lab = working_lab(picture)
    return measure_segments(*repaired(*felzenszwalb(working(picture).rgb), lab), lab)


def measure_segments(labels: Array, count: int, lab: Array) -> Segments:
    """From height × width labels, and the height × width × 3 CIELAB picture."""
    labels = labels.astype(np.uint16)
    moments = region_moments(labels, count).astype(np.float32)
    area, _, _, xx, yy, xy = moments.T
    spread = np.hypot(xx - yy, 2 * xy)
    orientations, elongation = np.arctan2(2 * xy, xx - yy) / 2, (xx + yy - spread) / (xx + yy + spread)
    perimeter, curvedness, fractal = outline_measures(labels, count).T
    compactness = np.minimum(4 * np.pi * area / perimeter**2, 1)
    return Segments.of(labels, moments, lab, orientations, elongation, curvedness, compactness, fractal)

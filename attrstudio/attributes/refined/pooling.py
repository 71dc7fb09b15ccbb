"""From regions' log odds to the picture's score and its mask. Arrays have a row for each region."""

from dataclasses import dataclass

import numpy as np

from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.additive import sigmoid
from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.superpixels import Superpixels
from attrstudio.features.texture import MEASURES

_GRAIN = [MEASURES.index(name) for name in ("contrast", "two_sidedness", "evenness")]


@dataclass(frozen=True)
class Spreading:
    reach: float  # as a share of the long side
    softness: float  # near 0 takes the mean of like regions, and higher values their maximum
    depth: float  # how far the mask reaches from the picture's peak to the background's level


# Named cues fire where a pattern is clearest, while the network already sees most of the object.
NAMED, DEEP = Spreading(0.19, 0.35, 0.4), Spreading(0.095, 0.1, 0.52)


@dataclass(frozen=True)
class MaskLevel:
    """Where a picture's log odds are cut for its mask."""

    context: float  # the say of look-alikes and of the segment, from 0 to 1; small things want none
    depth: float  # as a `Spreading`'s
    shift: float  # in log odds


def attention(regions: Superpixels) -> Array:
    """Each region's weight in the score: its area, counting more near the centre, where subjects are."""
    offsets = (regions.centres + 0.5) / regions.labels.shape[::-1] - 0.5
    weights = regions.areas * np.exp(-(offsets**2).sum(axis=1) / (2 * constants.CENTRE_WIDTH**2))
    return weights / weights.sum()


def coverage(log_odds: Array, regions: Superpixels) -> float:
    return float(sigmoid(log_odds) @ attention(regions))


def spread(log_odds: Array, regions: Superpixels, texture: Array, how: Spreading) -> Array:
    """A soft maximum over nearby regions of like colour and grain. It carries evidence from where a pattern
    is clearest to the rest of the object, and stops at the object's edge.

    `texture` is regions × scales × `MEASURES`, in bytes. The result is in log odds, per region.
    """
    grain = np.c_[texture[:, :2, _GRAIN[0]], texture[:, 0, _GRAIN[1:]] / 3] / 255
    features = np.c_[
        regions.centres / (how.reach * max(regions.labels.shape)),
        regions.colours * (constants.LIGHTNESS_WEIGHT, 1, 1) / constants.LIKE_COLOUR,
        grain / constants.LIKE_GRAIN,
    ]
    evidence = np.exp(how.softness * np.clip(log_odds, -60, 60), dtype=np.float64)
    return np.log(_affinity_mean(features.astype(np.float32), regions.areas, evidence)) / how.softness


def by_segment(log_odds: Array, regions: Superpixels, segments: Array) -> Array:
    """Move each region towards its segment's mean. Texture is read through a window, so it spills over an
    object's edge; the backdrop's segment takes that back, while a pattern's ground is drawn in."""
    areas = np.maximum(np.bincount(segments, regions.areas), 1e-9)
    means = np.bincount(segments, regions.areas * log_odds) / areas
    return (1 - constants.SEGMENT_PULL) * log_odds + constants.SEGMENT_PULL * means[segments]


def peak(log_odds: Array, regions: Superpixels) -> float:
    """The mean over about the best twentieth of the picture."""
    order = np.argsort(-log_odds)
    areas = regions.areas[order]
    weights = areas * np.exp(-(np.cumsum(areas) - areas / 2) / constants.PEAK_SHARE)
    return float(np.average(log_odds[order], weights=weights))


@kernel
def _affinity_mean(features: Array, areas: Array, values: Array) -> Array:
    sums, weights = areas * values, areas.astype(np.float64)
    for one in range(len(features)):
        for other in range(one):
            distance = np.float32(0)
            for column in range(features.shape[1]):
                distance += (features[one, column] - features[other, column]) ** 2
            if distance < 16:
                affinity = np.exp(np.float32(-0.5) * distance)
                sums[one] += affinity * areas[other] * values[other]
                sums[other] += affinity * areas[one] * values[one]
                weights[one] += affinity * areas[other]
                weights[other] += affinity * areas[one]
    return sums / weights

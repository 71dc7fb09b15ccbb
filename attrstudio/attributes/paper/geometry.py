"""The geometric cues of a segment and of a pair, and their bins."""

from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.segments import Segments

VERSION = 1  # raised whenever a cue's values or bins change, which saved models would not survive
BINS = 9  # odd, so that "parallel" and "equal" lie in the middle of a bin


@dataclass(frozen=True)
class GeometricCue:
    name: str
    help: str
    low: float
    high: float
    ends: tuple[str, str]
    words: tuple[str, str, str]  # for the sentence: mostly low, middling, mostly high

    def bins(self, values: Array) -> Array:
        return np.clip((values - self.low) / (self.high - self.low) * BINS, 0, BINS - 1).astype(np.uint8)


SHAPE = (
    GeometricCue("elongation", "Square root of the minor over the major moment of inertia.", 0, 1,
             ("elongated", "round"), ("elongated", "oblong", "unelongated")),
    GeometricCue("curvedness", "Share of the outline that is bent.", 0, 1,
             ("straight", "curved"), ("straight", "partly curved", "curved")),
    GeometricCue("compactness", "4π × area / perimeter²: 1 for a disc.", 0, 1,
             ("sprawling", "compact"), ("sprawling", "fairly compact", "compact")),
    GeometricCue("fractal dimension", "How much longer the outline gets under a finer ruler.", 1, 1.27,
             ("smooth", "ragged"), ("smooth-edged", "rough-edged", "ragged")),
    GeometricCue("area", "log₁₀ of the segment's share of the picture.", -4, 0,
             ("tiny", "huge"), ("small", "mid-sized", "large")),
)  # fmt: skip
LAYOUT = (
    GeometricCue("relative orientation", "Angle between the two major axes, in radians; 0 is parallel.",
             -np.pi / 2, np.pi / 2, ("−90°", "+90°"), ("at an angle", "parallel", "at an angle")),
    GeometricCue("relative area", "ln of the first segment's area over the second's; 0 is equal.", -6, 6,
             ("1 smaller", "1 larger"), ("the first far smaller", "similar in area", "the first far larger")),
)  # fmt: skip


@dataclass(frozen=True)
class Slot:
    """A cue of one member of a pair, or of its layout: a column of the model's tables."""

    key: str
    group: str
    cue: GeometricCue


def _slots(prefix: str, group: str, cues: tuple[GeometricCue, ...]) -> tuple[Slot, ...]:
    return tuple(Slot(prefix + item.name.replace(" ", "_"), group, item) for item in cues)


UNARY_SLOTS = _slots("", "Segment", SHAPE)
BINARY_SLOTS = (
    *_slots("first.", "Segment 1", SHAPE),
    *_slots("second.", "Segment 2", SHAPE),
    *_slots("layout.", "Layout", LAYOUT),
)


def shape_values(found: Segments) -> Array:
    """segments × `SHAPE`."""
    return np.c_[
        np.sqrt(found.elongation), found.curvedness, found.compactness, found.fractal, np.log10(found.areas)
    ]


def pair_values(found: Segments, members: Array) -> Array:
    """pairs × `BINARY_SLOTS`."""
    shapes, (first, second) = shape_values(found), members.T
    layout = found.relative_orientation(first, second), found.relative_area(first, second)
    return np.column_stack([shapes[first], shapes[second], *layout])

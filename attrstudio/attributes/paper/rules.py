"""What recognition adds to the paper's equations. A model keeps the rules that it was learnt with."""

from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.segments import Segments

_SURROUNDED = 0.3  # of its outline; a stripe's one side is a little under half
_SMALL_WEIGHT = 1.5  # small segments make up some of the weight that large ones lose


@dataclass(frozen=True)
class Rules:
    # A segment along more of the frame is a backdrop. Its shape is only the holes that others leave in it.
    backdrop_frame: float = 1 / 3
    # How many segments deep a pattern's mask spreads.
    spread: int = 3
    # A segment with this share of the picture counts half as much as any can. None counts every pixel.
    half_area: float | None = None

    def weights(self, areas: Array) -> Array:
        """What each segment counts for in a picture's score, in place of N_s / N in equation 3."""
        return areas if self.half_area is None else _SMALL_WEIGHT * areas / (1 + areas / self.half_area)

    def backdrops(self, found: Segments) -> Array:
        """Per segment, whether it is one."""
        lengths = frame_lengths(found)
        return lengths > self.backdrop_frame * lengths.sum()

    def spread_out(self, found: Segments, appearances: Array, foreground: Array) -> Array:
        """The foreground, per segment, with the bent or forked stripes of its appearances that it borders."""
        ends, borders, count = found.pairs.ravel(), found.borders.repeat(2), len(foreground)
        outlines = np.bincount(ends, borders, count) + frame_lengths(found)
        alike = np.isin(appearances, appearances[foreground])
        for _ in range(self.spread):
            shared = np.bincount(ends, borders * foreground[found.pairs[:, ::-1].ravel()], count)
            foreground = foreground | ((shared >= _SURROUNDED * outlines) & alike)
        return foreground


FIRST_RULES = Rules(1.0, 0, None)  # of version 1 files: none of the above


def frame_lengths(found: Segments) -> Array:
    """Per segment, its pixels along the picture's edge."""
    labels = found.labels
    return np.bincount(np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]], minlength=len(found.areas))

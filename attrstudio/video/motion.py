"""Carry an earlier frame's maps to where things are now, by optical flow (Kroeger et al. 2016, DIS)."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.video.sources import shrunk

_SIDE, _SHORTEST = 160, 32  # pixels of the copy that motion is measured on
_BLUR = 2.0  # σ, in those pixels
_ALIKE, _UNLIKE = 25, 55  # differences of colour, in levels of any channel


def thumbnail(rgb: Array) -> Array:
    """The small RGB copy of a frame that everything here works on."""
    small = shrunk(rgb, _SIDE)
    return cv2.resize(small, (max(small.shape[1], _SHORTEST), max(small.shape[0], _SHORTEST)))


class OpticalFlow:
    def __init__(self) -> None:
        self._method = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._method.setFinestScale(0)
        self._method.setPatchStride(3)  # with fewer patches, stripes slip by a period

    def between(self, before: Array, now: Array) -> "Motion":
        """Of two thumbnails."""
        grey_now, grey_before = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (now, before))
        return Motion(before, self._method.calc(grey_now, grey_before, None))  # type: ignore[call-overload]


@dataclass(frozen=True)
class Motion:
    """From an earlier frame to a later one."""

    before: Array  # the earlier one's thumbnail
    offsets: Array  # rows × columns × 2: from each pixel of the later thumbnail to where it was, as x and y

    @classmethod
    def none(cls, before: Array) -> "Motion":
        return cls(before, np.zeros((*before.shape[:2], 2), np.float32))

    def then(self, later: "Motion") -> "Motion":
        return Motion(self.before, later.offsets + later.carry(self.offsets))

    def carry(self, values: Array) -> Array:
        """An image or map of the earlier frame, at any size, as it would lie in the later one."""
        (rows, columns), offsets = values.shape[:2], self.offsets
        if (rows, columns) != offsets.shape[:2]:
            scale = columns / offsets.shape[1], rows / offsets.shape[0], 0, 0
            offsets = cv2.resize(cv2.multiply(offsets, scale), (columns, rows))
        places = _places(rows, columns) + offsets
        return cv2.remap(values, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def agreement(self, now: Array, size: tuple[int, int]) -> Array:
        """From 0 to 1, at that width and height: whether each pixel looks like what was carried to it.

        It does not where a moving thing has uncovered the ground, or after a cut. Colours are blurred first,
        so that a fine pattern need not match stripe for stripe.
        """
        carried, now = (cv2.GaussianBlur(each, (0, 0), _BLUR) for each in (self.carry(self.before), now))
        red, green, blue = cv2.split(cv2.absdiff(carried, now))
        difference = cv2.medianBlur(cv2.max(cv2.max(red, green), blue), 5).astype(np.float32)
        return cv2.resize(np.clip((_UNLIKE - difference) / (_UNLIKE - _ALIKE), 0, 1), size)


@lru_cache(8)
def _places(rows: int, columns: int) -> Array:
    return np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).astype(np.float32)

"""Where a still camera saw both sides, what the negative frames never show is where the attribute lies.

Without this, any cue that the thing disturbs tells the sides apart, however far beyond it that cue reaches.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.working import working
from attrstudio.images.frames import frame_origin
from attrstudio.images.picture import Picture

_MOST_FRAMES = 60  # of each side
_NEW_COLOUR = 12.0  # in CIELAB, from what every negative frame has at that place
_WEIGHTS = np.array([0.5, 1, 1, 3], np.float32)  # shadows count little; grey stripes on grey must count
_SMALLEST, _LARGEST = 0.01, 0.5  # shares of a frame; with more, the camera has moved
_SPECK = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def foreground_masks(positives: Sequence[Picture], negatives: Sequence[Picture]) -> dict[str, Array]:
    """By digest, at the working size, for those positive frames in which one thing stands out."""
    if 2 * len(list(filter(frame_origin, positives))) <= len(positives):
        return {}  # a few frames must not decide how the photos are outlined
    backgrounds = [_colours(picture) for picture in _frames(negatives)]
    masks = {}
    for picture in _frames(positives) if backgrounds else ():
        colours = _colours(picture)
        distances = [_squared_distance(colours, each) for each in backgrounds if each.shape == colours.shape]
        if distances and _SMALLEST < (new := np.min(distances, axis=0) > _NEW_COLOUR**2).mean() < _LARGEST:
            mask = cv2.resize(_largest_part(new), working(picture).rgb.shape[1::-1]) > 127
            if mask.mean() > _SMALLEST:
                masks[picture.digest] = mask
    return masks


def _frames(pictures: Sequence[Picture]) -> list[Picture]:
    return list(filter(frame_origin, pictures))[:_MOST_FRAMES]


def _colours(picture: Picture) -> Array:
    """Weighted CIELAB and local contrast, at half the working size, which takes out the camera's noise."""
    lab = working(picture).lab
    detail = np.abs(lab[..., 0] - cv2.GaussianBlur(lab[..., 0], (0, 0), 2))
    return cv2.pyrDown(np.dstack([lab, cv2.GaussianBlur(detail, (0, 0), 2)])) * _WEIGHTS


def _squared_distance(first: Array, second: Array) -> Array:
    return cv2.transform((first - second) ** 2, np.ones((1, len(_WEIGHTS))))


def _largest_part(new: Array) -> Array:
    """As bytes, with its holes filled: a pattern matches the ground here and there."""
    closed = cv2.morphologyEx(new.astype(np.uint8), cv2.MORPH_CLOSE, _SPECK)
    cleaned = cv2.morphologyEx(closed, cv2.MORPH_OPEN, _SPECK)
    rings = sorted(
        cv2.findContours(cleaned, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea
    )
    return cv2.drawContours(np.zeros_like(cleaned), rings[-1:], -1, 255, cv2.FILLED)

"""Junk: faults that a picture's own pixels show, and pictures that are like no class."""

from dataclasses import dataclass

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.networks.siglip2_text import unit
from attrstudio.features.store import stored
from attrstudio.features.working import working
from attrstudio.images.picture import Picture

TINY = 32  # pixels on the shorter side
_BLANK = 8  # the range of every colour channel, out of 255
_DARK = 32  # the brightest hundredth of the picture, out of 255
_BLURRED = 1.6  # pixels of the working copy; 99 in 100 photos have under 1
_CARD_GROUND, _CARD_LETTERS = 0.8, 6
_FEWEST_MEMBERS = 5  # from which a class has a usual look
_LEAST_SPREAD = 0.02  # else a class of near copies would make every other picture remote


@dataclass(frozen=True)
class Quality:
    """Single numbers."""

    spread: Array  # the widest range of a colour channel, from 0 to 255
    brightness: Array  # of the brightest hundredth, from 0 to 255
    blur: Array  # the Gaussian's σ, in pixels of the working copy, that would explain its sharpest edges
    ground: Array  # the share of the picture that is one flat colour
    letters: Array  # how many marks stand in lines as letters do


@stored("quality", 1)
def quality(picture: Picture) -> Quality:
    rgb = working(picture).rgb
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    away = np.abs(rgb.astype(np.int16) - np.median(rgb[::4, ::4], axis=(0, 1)).astype(np.int16)).max(axis=2)
    ground = (away < 10).mean()
    return Quality(
        np.array(max(np.ptp(channel) for channel in cv2.split(rgb))),
        np.array(np.quantile(rgb.max(axis=2), 0.99)),
        np.array(_blur(grey.astype(np.float32))),
        np.array(ground),
        np.array(_letters(away) if ground > 0.5 else 0),
    )


def _blur(grey: Array) -> float:
    """Blurring an edge of width σ by a further s lowers its slope by √(1 + s²/σ²) (Zhuo and Sim 2011)."""
    before, after = (
        np.hypot(cv2.Sobel(plane, -1, 1, 0), cv2.Sobel(plane, -1, 0, 1))
        for plane in (grey, cv2.GaussianBlur(grey, (0, 0), 1.5))
    )
    edges = before >= np.quantile(before, 0.99)
    ratio = before[edges].sum() / max(after[edges].sum(), 1e-6)
    return float(1.5 / np.sqrt(max(ratio**2 - 1, 1e-3)))


def _letters(away: Array) -> int:
    """`away` is each pixel's distance from the ground's colour. Dots and stripes are too even for letters."""
    _, _, marks, _ = cv2.connectedComponentsWithStats((away > max(12, 0.4 * away.max())).astype(np.uint8))
    left, top, width, height, area = marks[1:][np.argsort(-marks[1:, 4])[:300]].T
    small = (height >= 4) & (height < 0.25 * len(away)) & (area < 0.85 * width * height + 2 * height)
    gap, tall = left - (left + width)[:, None], np.maximum(height, height[:, None])
    follows = (gap >= -1) & (gap < tall) & (np.abs(top + height - (top + height)[:, None]) <= 0.35 * tall)
    follows &= small & small[:, None] & (np.abs(height - height[:, None]) < 0.5 * tall)
    in_line = follows.any(axis=0) | follows.any(axis=1)
    if not in_line.any() or area[in_line].std() < 0.15 * area[in_line].mean():
        return 0
    return int(np.round((width / height)[in_line].clip(1, 8)).sum())  # small letters run together


def problems(
    measured: list[Quality], sizes: list[tuple[int, int]], given: Array, originals: list[int]
) -> list[str]:
    """A sentence for each picture, or "". What most of a class shares is its nature and no fault.

    `given` numbers each picture's class. Pictures with the same number in `originals` count as one.
    """
    if not measured:
        return []
    spread, brightness, blur, ground, letters = np.array([list(vars(each).values()) for each in measured]).T
    faults = {
        "Tiny: {} × {} pixels.": np.min(sizes, axis=1) < TINY,
        "Blank: all one colour.": spread < _BLANK,
        "Very dark: next to nothing can be seen.": brightness < _DARK,
        "A card with words, such as “picture removed”.": (ground > _CARD_GROUND) & (letters >= _CARD_LETTERS),
        "Blurred: it has no sharp edge.": blur > _BLURRED,
    }
    weights = 1 / np.bincount(originals)[originals]
    found, members = [""] * len(measured), np.bincount(given, weights)
    for sentence, has in reversed(faults.items()):
        usual = np.bincount(given, has * weights) > np.maximum(members / 2, 3.5)
        for place in np.flatnonzero(has & ~usual[given]):
            found[place] = sentence.format(*sizes[place])
    return found


def remoteness(vectors: Array, given: Array) -> Array:
    """Per picture, by how many standard deviations it is less like every class than that class's members are.

    `vectors` is pictures × values, not centred. Likeness is the log of the mean cosine to the other members.
    """
    counts = np.bincount(given)
    large = counts >= _FEWEST_MEMBERS
    if not large.any():
        return np.zeros(len(given))
    vectors, members = unit(vectors), (given[:, None] == np.flatnonzero(large)).astype(np.float32)
    cosines = (vectors @ (vectors.T @ members) - members) / (members.sum(axis=0) - members)
    likeness = np.log(cosines.clip(0) + 0.2)  # else the cosines of a varied class would have a long tail
    likeness -= [np.median(column[own > 0]) for column, own in zip(likeness.T, members.T, strict=True)]
    spread = max(1.48 * np.median(np.abs(likeness[members > 0])), _LEAST_SPREAD)
    return -likeness.max(axis=1) / spread * large[given]

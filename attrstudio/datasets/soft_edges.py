"""Tell the colours that were meant from those that a soft brush, smooth resizing or JPEG left in a mask."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from attrstudio.base.arrays import Array

NOISE = 24  # of 255: how far JPEG moves a channel, away from the edges
_FEWEST_PIXELS = 12


class Patch(NamedTuple):
    """The inner pixels of about one colour."""

    colour: tuple[int, ...]
    pixels: int
    flat: int  # those whose neighbours are exactly like them


def _bounds(colours: Array) -> tuple[Array, Array]:
    """Each channel's least and greatest value among a pixel and its eight neighbours."""
    colours, square = np.ascontiguousarray(colours), np.ones((3, 3), np.uint8)
    return cv2.erode(colours, square), cv2.dilate(colours, square)


def packed(colours: Array) -> Array:
    """As 0xRRGGBB, from a last axis of red, green and blue."""
    red, green, blue = (colours[..., channel].astype(np.int32) for channel in range(3))
    return red << 16 | green << 8 | blue


def _distinct(colours: Array) -> tuple[Array, Array]:
    """The distinct ones of n × 3 colours, and each one's place among those."""
    _, first, place = np.unique(packed(colours), return_index=True, return_inverse=True)
    return colours[first].astype(int), place


def has_soft_edges(colours: Array) -> bool:
    """Of height × width × 3 bytes. A thin line is no blend, since it does not lie between its neighbours."""
    low, high = _bounds(colours)
    edge = packed(high - low) > 0
    if not edge.any():
        return False
    between = ((low[edge] < colours[edge]) & (colours[edge] < high[edge])).any(axis=1)
    distinct, place = _distinct(colours[edge])
    thin = ~np.isin(packed(distinct), packed(colours)[~edge])
    blends = thin & (np.bincount(place, between) >= 0.8 * np.bincount(place))
    return bool(blends.any() and thin.mean() >= 1 / 3)


def patches(colours: Array, where: Array) -> list[Patch]:
    low, high = _bounds(colours)
    change = (high - low).max(axis=2)
    inner = where & (change <= NOISE // 2)
    distinct, place = _distinct(colours[inner])
    counts = zip(distinct.tolist(), np.bincount(place), np.bincount(place, change[inner] == 0), strict=True)
    return _merged(Patch(tuple(colour), int(pixels), int(flat)) for colour, pixels, flat in counts)


def _merged(found: Iterable[Patch]) -> list[Patch]:
    """Each joins a larger one that is within the noise."""
    kept: list[Patch] = []
    for patch in sorted(found, key=lambda patch: -patch.pixels):
        for number, other in enumerate(kept):
            if max(abs(a - b) for a, b in zip(patch.colour, other.colour, strict=True)) <= NOISE:
                kept[number] = Patch(other.colour, other.pixels + patch.pixels, other.flat + patch.flat)
                break
        else:
            kept.append(patch)
    return kept


def meant_colours(found: Iterable[Patch], known: Sequence[tuple[int, ...]] = ()) -> list[tuple[int, ...]]:
    """From the patches of all files: those that are no speck, no slope and none of the `known` colours."""
    large = [patch for patch in _merged(found) if patch.pixels >= _FEWEST_PIXELS]
    points = np.array([*known, *(patch.colour for patch in large)], float)

    def is_slope(patch: Patch) -> bool:
        others = points[(points != patch.colour).any(axis=1)]
        return patch.flat < patch.pixels / 4 and any(
            _distance_to_blends(np.array(patch.colour), *ends) <= NOISE / 2
            for ends in combinations(others, 2)
        )

    return [
        patch.colour
        for patch in large
        if not is_slope(patch) and (np.abs(points[: len(known)] - patch.colour).max(axis=1) > NOISE).all()
    ]


def _distance_to_blends(colour: Array, start: Array, end: Array) -> float:
    step = end - start
    share = np.clip((colour - start) @ step / max(step @ step, 1), 0, 1)
    return float(np.abs(start + share * step - colour).max())


def nearest_colour(colours: Array, meant: Array, reach: int = NOISE) -> Array:
    """Each pixel's row in the n × 3 `meant`, or -1 for a blend."""
    distinct, place = _distinct(colours.reshape(-1, 3))
    gaps = np.abs(meant[:, None] - meant).max(axis=2)
    distances = np.abs(distinct[:, None] - meant).max(axis=2)
    near = distances.min(axis=1) <= min(reach, gaps[gaps > 0].min(initial=255) // 3)
    return np.where(near, distances.argmin(axis=1), -1)[place].reshape(colours.shape[:2])

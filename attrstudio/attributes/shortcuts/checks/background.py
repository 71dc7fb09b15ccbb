"""Things on a plain backdrop on one side, and in scenes or on another backdrop on the other."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from attrstudio.attributes.shortcuts.edited import Crop, Edit
from attrstudio.attributes.shortcuts.sample import Contrast, Finding, Remedy, Sample
from attrstudio.attributes.shortcuts.views import Views, as_bytes, size_of, thumbnail_of
from attrstudio.base.arrays import Array
from attrstudio.images.overlay import resized
from attrstudio.images.picture import Picture

_RIM = 4  # pixels of the thumbnail
_TOLERANCE = 20  # levels in any channel
_BACKDROP_SIDE = 384
_BACKDROPS = 24


def _rim(thumbnail: Array) -> Array:
    parts = thumbnail[:_RIM], thumbnail[-_RIM:], thumbnail[:, :_RIM], thumbnail[:, -_RIM:]
    return np.concatenate([part.reshape(-1, 3) for part in parts])


def _matches(pixels: Array, colour: Array) -> Array:
    red, green, blue = np.moveaxis(abs(pixels - colour) <= _TOLERANCE, -1, 0)
    return red & green & blue


@dataclass(frozen=True)
class SwapBackdrop(Edit):
    backdrop: Array  # RGB, of any size

    def apply(self, rgb: Array) -> Array:
        plain = _matches(rgb, np.median(_rim(thumbnail_of(rgb)), axis=0)).astype(np.uint8)
        _, parts = cv2.connectedComponents(np.pad(plain, 1, constant_values=1), connectivity=4)
        # Grown by a pixel, so that no halo of the old backdrop stays round the thing.
        outside = cv2.dilate((parts == parts[0, 0])[1:-1, 1:-1].astype(np.float32), np.ones((3, 3)))
        weight = cv2.GaussianBlur(outside, (0, 0), 0.7)[..., None]
        return as_bytes(rgb * (1 - weight) + resized(self.backdrop, size_of(rgb)) * weight)


def measure(views: Views) -> dict[str, float | Array]:
    thumbnail = views.thumbnail
    colour = np.median(rim := _rim(thumbnail), axis=0)
    quarter = len(thumbnail) // 4
    holds_thing = _matches(thumbnail[quarter:-quarter, quarter:-quarter], colour).mean() < 0.7
    cells, pixels = (cv2.meanStdDev(each)[1] ** 2 for each in (resized(thumbnail, (4, 4)), views.rgb))
    return {
        "on_backdrop": float(holds_thing and _matches(rim, colour).mean() > 0.8),
        "backdrop_colour": colour,
        "scene": float(cells.sum() > 0.15 * pixels.sum() + 100),  # a texture is much the same everywhere
    }


def find(sample: Sample) -> Finding | None:
    plain = sample["on_backdrop"] > 0
    if (contrast := sample.contrast(plain, 0.5)) is None:
        return _colour_of_backdrop(sample, plain)
    scenes = (sample["scene"] > 0) & ~plain
    if scenes[~contrast.side].mean() < 0.6:
        return None
    return Finding(
        contrast, "show a thing on a plain backdrop", partial(_into_scenes, sample, contrast, scenes)
    )


def _into_scenes(sample: Sample, contrast: Contrast, scenes: Array) -> Remedy:
    negatives = scenes & ~sample.positive
    # A positive scene may hold the attribute, which is least likely in a corner.
    rows, crop = (negatives, Crop(0, 0, 0, 0)) if negatives.sum() >= 5 else (scenes, Crop(0, 0, 0.7, 0.7))
    donors = [sample.pictures[row] for row in np.flatnonzero(rows)[:_BACKDROPS]]
    return partial(_swap, sample, [crop.apply(donor.pixels(_BACKDROP_SIDE)) for donor in donors])


def _colour_of_backdrop(sample: Sample, plain: Array) -> Finding | None:
    sides = [plain & (sample.positive == side) for side in (True, False)]
    if min(plain[sample.positive == side].mean() for side in (True, False)) < 0.6:
        return None
    colours = sample["backdrop_colour"]
    here, there = (np.median(colours[rows], axis=0) for rows in sides)
    nearer = np.linalg.norm(colours - there, axis=1) - np.linalg.norm(colours - here, axis=1)
    if (contrast := sample.contrast(nearer * plain, 3 * _TOLERANCE, 0.6, side=True)) is None:
        return None
    backdrops = [as_bytes(colour)[None, None] for colour in (here, there)]
    predicate = "stand on a backdrop of a colour near #" + as_bytes(here).tobytes().hex()
    return Finding(contrast, predicate, lambda: partial(_swap, sample, backdrops))


def _swap(
    sample: Sample, backdrops: list[Array], picture: Picture, positive: bool, draw: float
) -> Edit | None:
    return (
        SwapBackdrop(backdrops[int(draw * len(backdrops))])
        if sample.measure(picture)["on_backdrop"]
        else None
    )

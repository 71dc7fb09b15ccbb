"""The training regions behind a bar of a distribution, or behind an appearance."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, zip_longest

import cv2
import numpy as np

from attrstudio.attributes.contract import LearntCue, Model
from attrstudio.base.arrays import Array
from attrstudio.base.errors import UnreadableImage
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.overlay import resize_mask
from attrstudio.images.picture import Picture

MAX_PICTURES = 150  # of each side, evenly spread
_PER_PICTURE, _SHOWN = 2, 30


@dataclass(frozen=True)
class RegionExample:
    picture: Picture
    region: int
    positive: bool  # its picture's label
    foreground: bool  # whether the model counts the region as the attribute
    area: float  # share of the picture
    score: float  # its picture's
    place: tuple[float, float]  # of a pixel well inside it, as shares of the width and height


@dataclass(frozen=True)
class Evidence:
    examples: tuple[RegionExample, ...]  # the attribute's own first, from the pictures that score highest
    in_attribute: int  # regions of the positives that the model counts as the attribute
    in_negatives: int
    pictures: int  # that were searched


def behind_bar(
    model: Model, cue: LearntCue, bar: int, training: LabelledSet, observer: Observer = ignore
) -> Evidence:
    def matches(picture: Picture) -> Array:
        values = model.values(picture, cue.key)
        return (np.searchsorted(cue.edges[1:-1], values, side="right") == bar) & ~np.isnan(values)

    return _search(model, matches, training, observer)


def behind_swatch(model: Model, swatch: int, training: LabelledSet, observer: Observer = ignore) -> Evidence:
    return _search(model, lambda picture: model.swatch_of(picture) == swatch, training, observer)


def _search(
    model: Model, matches: Callable[[Picture], Array], training: LabelledSet, observer: Observer
) -> Evidence:
    def search_picture(item: tuple[Picture, bool]) -> tuple[list[RegionExample], int]:
        picture, positive = item
        try:
            if not len(regions := np.flatnonzero(matches(picture))):
                return [], 0
            found = model.detect(picture)
        except UnreadableImage:
            return [], 0
        areas = np.bincount(found.labels.ravel(), minlength=len(found.foreground)) / found.labels.size
        best = regions[np.lexsort((-areas[regions], ~found.foreground[regions]))][:_PER_PICTURE].tolist()
        examples = [
            RegionExample(
                picture,
                r,
                positive,
                bool(found.foreground[r]),
                float(areas[r]),
                found.score,
                _place(found.labels == r),
            )
            for r in best
        ]
        return examples, int(found.foreground[regions].sum()) if positive else len(regions)

    items = [
        (picture, positive)
        for side, positive in ((training.positives, True), (training.negatives, False))
        for picture in side[:: -(-len(side) // MAX_PICTURES) or 1]
    ]
    found = list(counted(LOCAL.map(search_picture, items), len(items), "Finding regions", observer))
    shown: list[RegionExample] = []
    counts = []
    for side in (True, False):
        mine = [result for (_, positive), result in zip(items, found, strict=True) if positive == side]
        mine.sort(key=lambda result: -result[0][0].score if result[0] else 0)
        # Every picture's best comes before any picture's second.
        varied = filter(None, chain.from_iterable(zip_longest(*(examples for examples, _ in mine))))
        shown += sorted(varied, key=lambda example: not example.foreground)[:_SHOWN]
        counts.append(sum(count for _, count in mine))
    if not counts[0]:  # then it is the negatives that show what was asked for
        shown.sort(key=lambda example: example.positive)
    return Evidence(tuple(shown), counts[0], counts[1], len(items))


def _place(region: Array) -> tuple[float, float]:
    depths = cv2.distanceTransform(np.pad(region, 1).astype(np.uint8), cv2.DIST_L1, 3)[1:-1, 1:-1]
    y, x = (np.array(np.unravel_index(depths.argmax(), depths.shape)) + 0.5) / depths.shape
    return float(x), float(y)


def close_up(rgb: Array, region: Array) -> Array:
    """A square around a region, given as a mask of any size, with the rest of the picture dimmed."""
    height, width = rgb.shape[:2]
    inside = resize_mask(region, (width, height))
    left, top, across, down = cv2.boundingRect(inside.astype(np.uint8))
    side = min(max(round(1.3 * max(across, down)), min(height, width) // 5, 1), height, width)
    left = min(max(left + (across - side) // 2, 0), width - side)
    top = min(max(top + (down - side) // 2, 0), height - side)
    window = np.s_[top : top + side, left : left + side]
    crop = cv2.resize(
        rgb[window], (160, 160), interpolation=cv2.INTER_AREA if side > 160 else cv2.INTER_CUBIC
    )
    inside = resize_mask(inside[window], (160, 160))
    crop[~inside] = crop[~inside] * 0.7
    outline = cv2.findContours(inside.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    return cv2.drawContours(crop, outline, -1, (255, 214, 64), 2, cv2.LINE_AA)

"""Watermarks, logos and time stamps: fine detail that recurs in one place on one side.

The detail of unrelated pictures cancels when they are laid over each other, and a mark's does not (Dekel et
al. 2017). How a mark is scaled and anchored is not known, so the usual ways are all tried.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress

import cv2
import numpy as np

from attrstudio.attributes.shortcuts.edited import Edit
from attrstudio.attributes.shortcuts.sample import Contrast, Finding, Remedy, Sample
from attrstudio.attributes.shortcuts.views import (
    Views,
    as_bytes,
    at_most,
    grey_of,
    size_of,
    working_pixel,
)
from attrstudio.base.arrays import Array
from attrstudio.base.executor import LOCAL
from attrstudio.images.decode import fitted
from attrstudio.images.overlay import resized

_SIDE = 160  # of the canvas on which pictures are laid
_WINDOW = 9  # pixels of the canvas over which evidence is pooled
_ANCHORS = tuple((across, down) for across in (0.0, 0.5, 1.0) for down in (0.0, 0.5, 1.0))
_LEAST_EVIDENCE = 2.5  # mean z² in a window, which is 1 by chance
_FOLDS = 4
_LEVEL = 0.6  # of a grey level as stored, so that luma and chroma together fit a byte
_LARGEST_ERASED = 0.1  # of the canvas
_PLACES = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Layout:
    scaling: str  # what the mark's size follows: the "long" or "short" side, "both", or no side ("pixels")
    anchor: tuple[float, float]  # across and down, from 0 to 1
    longest: int  # the long side in pixels that fills the canvas, for "pixels"

    def size(self, size: tuple[int, int]) -> tuple[int, int]:
        """On the canvas, of a picture of that size."""
        if self.scaling == "both":
            return _SIDE, _SIDE
        unit = {"long": max(size), "short": max(1.5 * min(size), max(size) / 2), "pixels": self.longest}
        return fitted(size, max(1, round(max(size) * _SIDE / unit[self.scaling])))

    def windows(self, size: tuple[int, int]) -> tuple[Window, Window]:
        """The parts of the canvas and of a scaled picture that lie over each other."""
        canvas, picture = [], []
        for length, anchor in zip(size[::-1], self.anchor[::-1], strict=True):
            shared = min(length, _SIDE)
            canvas.append(slice(start := int(anchor * (_SIDE - shared)), start + shared))
            picture.append(slice(start := int(anchor * (length - shared)), start + shared))
        return (canvas[0], canvas[1]), (picture[0], picture[1])

    def laid(self, scaled: Array) -> Array:
        canvas = np.zeros((_SIDE, _SIDE), np.float32)
        there, here = self.windows(size_of(scaled))
        canvas[there] = scaled[here]
        return canvas

    def lifted(self, canvas: Array, size: tuple[int, int]) -> Array:
        """The canvas's values at the pixels of a picture of that size."""
        scaled = np.zeros(self.size(size)[::-1], np.float32)
        there, here = self.windows(size_of(scaled))
        scaled[here] = canvas[there]
        return resized(scaled, size)


@dataclass(frozen=True)
class _MarkEdit(Edit):
    canvas: Array
    scaling: str
    anchor: tuple[float, float]
    longest: int

    def over(self, rgb: Array) -> Array:
        working = fitted(size_of(rgb), round(max(size_of(rgb)) / working_pixel(rgb)))
        return resized(
            Layout(self.scaling, self.anchor, self.longest).lifted(self.canvas, working), size_of(rgb)
        )


class EraseMark(_MarkEdit):
    def apply(self, rgb: Array) -> Array:
        weight, small = self.over(rgb), at_most(rgb, _SIDE)
        hole = (resized(weight, size_of(small)) > 0).astype(np.uint8)
        filled = resized(cv2.inpaint(small, hole, 2, cv2.INPAINT_TELEA), size_of(rgb))
        return as_bytes(rgb * (1 - weight[..., None]) + filled * weight[..., None])


class AddMark(_MarkEdit):
    def apply(self, rgb: Array) -> Array:
        return as_bytes(rgb + self.over(rgb)[..., None])


def measure(views: Views) -> dict[str, Array]:
    rgb = resized(views.rgb, fitted(size_of(views.rgb), _SIDE))
    # In luma alone, an orange time stamp is a middling grey.
    chroma = np.ptp(cv2.split(rgb), axis=0)
    small = cv2.addWeighted(grey_of(rgb), _LEVEL, chroma, 0.8 * _LEVEL, 0)
    padded = np.pad(small, [(0, _SIDE - length) for length in small.shape])
    return {"small_grey": padded, "working_size": np.array(size_of(views.grey))}


def _scaled(sample: Sample, layout: Layout) -> list[Array]:
    greys = []
    for padded, (width, height) in zip(
        sample["small_grey"], sample["working_size"].astype(int).tolist(), strict=True
    ):
        columns, rows = fitted((width, height), _SIDE)
        grey = padded[:rows, :columns].astype(np.float32)
        greys.append(cv2.resize(grey, layout.size((width, height))))
    return greys


def _detail(grey: Array) -> Array:
    """From −1 to 1: darker or lighter than its surroundings. Strong detail counts no more than faint."""
    detail = grey - cv2.blur(grey, (5, 5))
    detail[:2] = detail[-2:] = detail[:, :2] = detail[:, -2:] = 0  # there a mere slope would look like detail
    return detail / (abs(detail) + 2 * _LEVEL)


def _deviations(sums: Array, counts: Array) -> Array:
    """Each pixel's z for the positives' mean against the negatives'; `sums` is sides × (Σx, Σx²) × canvas."""
    (positives, negatives), (m, n) = sums, counts.tolist()
    return (positives[0] / m - negatives[0] / n) / np.sqrt(
        (positives[1] + 1) / m**2 + (negatives[1] + 1) / n**2
    )


def _evidence(deviations: Array) -> Array:
    return cv2.blur(deviations**2, (_WINDOW, _WINDOW))


def _anchored(sample: Sample, longest: int, scaling: str) -> list[tuple[Array, Layout]]:
    """The evidence on the canvas at each anchor."""
    counts, tried = np.array([sample.positive.sum(), (~sample.positive).sum()]), []
    by_size: dict[tuple[tuple[int, int], int], Array] = {}
    for grey, positive in zip(
        _scaled(sample, Layout(scaling, (0, 0), longest)), sample.positive, strict=True
    ):
        if (key := (size_of(grey), int(not positive))) not in by_size:
            by_size[key] = np.zeros((2, *grey.shape), np.float32)
        cv2.accumulate(detail := _detail(grey), by_size[key][0])
        cv2.accumulateSquare(detail, by_size[key][1])
    for anchor in _ANCHORS[: 1 if scaling == "both" else None]:
        layout, sums = Layout(scaling, anchor, longest), np.zeros((2, 2, _SIDE, _SIDE), np.float32)
        for (size, side), part in by_size.items():
            there, here = layout.windows(size)
            sums[side, :, there[0], there[1]] += part[:, here[0], here[1]]
        tried.append((_evidence(_deviations(sums, counts)), layout))
    return tried


def _best_layout(sample: Sample) -> tuple[float, Layout]:
    longest = int(sample["working_size"].max())
    scalings = ["long", "short", "both"] + ["pixels"] * bool(np.ptp(sample["long_side"]) > 0.02 * longest)
    tried = chain.from_iterable(LOCAL.map(partial(_anchored, sample, longest), scalings))
    # A layout that fits the whole mark beats one that fits a part.
    evidence, layout = max(tried, key=lambda each: (np.maximum(each[0] - _LEAST_EVIDENCE, 0) ** 2).sum())
    return float(evidence.max()), layout


def _template(details: Iterable[Array], positive: Array) -> tuple[Array, Array]:
    """The deviations, and where they are those of a mark."""
    sums = np.zeros((2, 2, _SIDE, _SIDE), np.float32)
    for detail, side in zip(details, positive.tolist(), strict=True):
        cv2.accumulate(detail, sums[1 - side, 0])
        cv2.accumulateSquare(detail, sums[1 - side, 1])
    deviations = _deviations(sums, np.array([positive.sum(), (~positive).sum()]))
    evidence = _evidence(deviations)
    _, parts = cv2.connectedComponents((evidence > max(1.7, evidence.max() / 4)).astype(np.uint8))
    return deviations, np.isin(parts, parts[evidence >= (1 + 2 * evidence.max()) / 3]) & (parts > 0)


def find(sample: Sample) -> Finding | None:
    evidence, layout = _best_layout(sample)
    if evidence < _LEAST_EVIDENCE:
        return None
    greys, positive = _scaled(sample, layout), sample.positive
    details = np.array([layout.laid(_detail(grey)) for grey in greys])
    _, place = _template(details, positive)
    here, there = (np.linalg.norm(details[rows][:, place].mean(axis=0)) for rows in (positive, ~positive))
    side = bool(here > there)
    # Each picture is matched with a template that was made without it.
    folds, likeness = np.arange(len(greys)) % _FOLDS, np.zeros(len(greys))
    for held in (folds == fold for fold in range(_FOLDS)):
        deviations, where = _template(compress(details, ~held), positive[~held] == side)
        patches, template = details[held][:, where], deviations[where]
        likeness[held] = (
            patches @ template / (np.linalg.norm(patches, axis=1) * np.linalg.norm(template) + 1e-6)
        )
    if (contrast := sample.contrast(likeness, 0.08, side=side)) is None:
        return None
    covered = np.mean([layout.laid(np.ones_like(grey)) for grey in greys], axis=0) > 0.3
    remedy = partial(_remedy, sample, contrast, layout, place)
    return Finding(contrast, f"bear the same mark {_place_words(place, covered | place)}", remedy)


def _place_words(place: Array, covered: Array) -> str:
    rows, columns = (
        (marked - picture.min()) / (np.ptp(picture) + 1)
        for marked, picture in zip(np.nonzero(place), np.nonzero(covered), strict=True)
    )
    if min(rows.std(), columns.std()) > 0.15:
        return "across the picture"
    return _PLACES[int(3 * rows.mean())][int(3 * columns.mean())]


def _remedy(sample: Sample, contrast: Contrast, layout: Layout, place: Array) -> Remedy:
    grown = cv2.dilate(place.astype(np.float32), np.ones((5, 5)))
    if grown.mean() <= _LARGEST_ERASED:
        erase = EraseMark(grown, **vars(layout))
        return lambda picture, positive, draw: erase  # from both sides, or the smudge would be the next mark
    # Erasing so much would take the attribute too.
    sizes = (layout.size(tuple(size)) for size in sample["working_size"].astype(int).tolist())
    greys = (
        resized(grey_of(p.pixels(2 * _SIDE)), size) for p, size in zip(sample.pictures, sizes, strict=True)
    )
    relief = np.array([layout.laid(grey.astype(np.float32) - cv2.medianBlur(grey, 17)) for grey in greys])
    pattern = np.median(relief[contrast.affected], axis=0) - np.median(relief[~contrast.side], axis=0)
    add = AddMark((pattern * grown).round(), **vars(layout))
    return lambda _, positive, draw: (
        None if positive == contrast.positive or contrast.partner(draw) is None else add
    )

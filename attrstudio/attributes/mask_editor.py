"""Correct one picture's mask with boxes and strokes. What they do not reach keeps its pixels."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

import cv2
import numpy as np

from attrstudio.attributes.boxes import Box, boxed_thing
from attrstudio.attributes.contract import Model
from attrstudio.attributes.corrections import open_mask, stored_size
from attrstudio.attributes.mask_crf import mask_field
from attrstudio.attributes.outline import OutlineModel
from attrstudio.base.arrays import Array
from attrstudio.crf.canvas import Canvas
from attrstudio.crf.model import UNLABELLED
from attrstudio.crf.strokes import Stroke, paint_strokes
from attrstudio.crf.views import squared_distances
from attrstudio.features.regions import region_means
from attrstudio.features.superpixels import superpixels
from attrstudio.images.overlay import resize_mask
from attrstudio.images.picture import Picture

_SAME_COLOUR, _NEARBY = 12.0, 45.0  # in CIELAB, and in working pixels
_SURE, _REACH = 2.0, 5.0  # log odds: of the mask as it stands, and what a stroke adds to its look-alikes
_SLACK = 11  # working pixels across; this far round a changed superpixel, the edge is drawn anew


class MaskEditor:
    """It starts from a stored mask, or else from the model's, or else from an empty one.

    Masks are boolean, at `stored_size`. Making one is cheap; all else belongs on a worker thread.
    """

    def __init__(self, picture: Picture, model: Model | None, stored: bytes = b"") -> None:
        self._picture, self._model, self._stored = picture, model, stored
        self._thing = cache(lambda box: boxed_thing(self._rgb, box))
        self._boxed = lru_cache(2)(self._with_boxes)

    @cached_property
    def start(self) -> Array:
        if self._stored:
            return open_mask(self._stored, stored_size(self._picture))
        if self._model:
            return self._model.detect(self._picture).mask(self._rgb, stored_size(self._picture))
        return np.zeros(stored_size(self._picture)[::-1], bool)

    def canvas(self, boxes: tuple[Box, ...] = ()) -> Canvas:
        return self._boxed(boxes)[1]

    def mask(self, boxes: tuple[Box, ...], strokes: Sequence[Stroke]) -> Array:
        """A stroke spreads to the look-alikes that it touches, up to their edges. Painted pixels obey it."""
        mask, canvas = self._boxed(boxes)
        if not strokes:
            return mask
        size, mask = (mask.shape[1], mask.shape[0]), mask.copy()
        before, after = canvas.segment(()).labels, canvas.segment(strokes).labels
        painted = paint_strokes(strokes, canvas.regions, size)
        # A superpixel that the mask's edge runs through may need mending although its class stays.
        touched = paint_strokes(strokes, canvas.regions)
        changed = before != after
        changed[canvas.regions[touched == after[canvas.regions]]] = True
        small = resize_mask(mask, canvas.regions.shape[::-1])
        rough = np.where(changed[canvas.regions], after[canvas.regions] == 1, small)
        pieces = cv2.connectedComponents(((rough != small) | (touched != UNLABELLED)).astype(np.uint8))[1]
        rough = np.where(np.isin(pieces, pieces[touched != UNLABELLED]), rough, small)
        coarse = cv2.GaussianBlur(np.where(rough, _SURE, -_SURE).astype(np.float32), (0, 0), 2)
        fine = resize_mask(OutlineModel().fit(self._picture, coarse).log_odds(self._rgb) > 0, size)
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_SLACK, _SLACK))
        for label in (0, 1):
            near = cv2.dilate(((rough != small) & (rough == label)).astype(np.uint8), disc) > 0
            mask[resize_mask(near, size) & (fine == label)] = label
        return np.where(painted == UNLABELLED, mask, painted == 1)

    @cached_property
    def _rgb(self) -> Array:
        size = stored_size(self._picture)
        return cv2.resize(self._picture.pixels(max(size)), size)

    def _with_boxes(self, boxes: tuple[Box, ...]) -> tuple[Array, Canvas]:
        """A boxed thing takes the place of the pieces of the first mask that its box touches."""
        mask = self.start.copy()
        pieces = cv2.connectedComponents(mask.astype(np.uint8))[1]
        for box in boxes:
            if box.label:
                mask[np.isin(pieces, np.unique(pieces[box.slices(mask.shape)]))] = False
        for box in boxes:
            if box.label:
                mask |= self._thing(box)
            else:
                mask[box.slices(mask.shape)] = False
        return mask, _canvas(self._picture, mask)


def _canvas(picture: Picture, mask: Array) -> Canvas:
    regions = superpixels(picture)
    small = resize_mask(mask, regions.labels.shape[::-1]).astype(np.float32)
    odds = _SURE * (2 * region_means(regions.labels, len(regions.areas), small[..., None])[:, 0] - 1)
    features = np.c_[regions.colours / _SAME_COLOUR, regions.centres / _NEARBY]
    likeness = np.exp(-0.5 * squared_distances(features, features).astype(float))
    unary = np.c_[np.zeros(len(odds)), odds]
    return Canvas(regions.labels, mask_field(odds, regions), unary, likeness, _REACH, 2)

"""A picture with its classes and strokes, and how to draw them. Everything here runs on a worker thread."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import cv2
import numpy as np

from attrstudio.attributes.boxes import Box
from attrstudio.base.arrays import Array
from attrstudio.crf.canvas import Canvas
from attrstudio.crf.classes import LabelClass
from attrstudio.crf.model import UNLABELLED
from attrstudio.crf.segmentation import palette
from attrstudio.crf.segmenter import Contestant
from attrstudio.crf.strokes import Stroke, paint_strokes
from attrstudio.images.decode import fitted
from attrstudio.images.overlay import OverlayStyle, borders, paint_heat_map, resize_labels
from attrstudio.images.picture import Picture

_CRISP_SIDE = 900  # a smaller picture is enlarged first, so that borders are drawn as fine lines
ClassMap = Callable[[tuple[int, int]], Array]  # each pixel's class, at a width and height


class View(StrEnum):
    LABELS = "Labels"
    PROBABILITY = "Probability"
    UNCERTAINTY = "Uncertainty"
    COMPARISON = "Compare models"
    GIVEN = "Your labels"


@dataclass(frozen=True)
class Annotation:
    picture: Picture
    canvas: Callable[[], Canvas]  # slow the first time
    classes: tuple[LabelClass, ...]
    strokes: tuple[Stroke, ...]
    given: ClassMap | None = None  # a label image
    # What is shown in place of the canvas's classes, given the strokes and a size.
    result: Callable[[tuple[Stroke, ...], tuple[int, int]], Array] | None = None
    boxes: tuple[Box, ...] = ()
    clear: int = UNLABELLED  # a class that is not tinted, such as the background of a mask
    # The models to compare, each with a few short lines about it.
    contestants: Mapping[Contestant, tuple[str, ...]] = field(default_factory=dict)


def render(
    annotation: Annotation, view: View, label: int, style: OverlayStyle, by: Contestant, rgb: Array
) -> Array:
    if max(rgb.shape) < _CRISP_SIDE:
        rgb = cv2.resize(
            rgb, fitted((rgb.shape[1], rgb.shape[0]), _CRISP_SIDE), interpolation=cv2.INTER_CUBIC
        )
    size, canvas = (rgb.shape[1], rgb.shape[0]), annotation.canvas()
    if view == View.GIVEN:
        classes = annotation.given(size) if annotation.given else np.full(size[::-1], UNLABELLED, np.int16)
        _tint(rgb, classes, annotation, style.opacity)
    elif view == View.LABELS and annotation.result:
        _tint(rgb, annotation.result(annotation.strokes, size), annotation, style.opacity)
    elif view in (View.LABELS, View.COMPARISON):
        _tint(rgb, canvas.segment(annotation.strokes, by).class_map(size), annotation, style.opacity)
    else:
        found = canvas.segment(annotation.strokes)
        values = found.marginals[:, label] if view == View.PROBABILITY else found.uncertainty
        rgb = paint_heat_map(rgb, values[canvas.regions], style)
    if style.outlines:
        _lighten(rgb, borders(resize_labels(canvas.regions, size)), 0.35)
    if annotation.strokes:
        painted = paint_strokes(annotation.strokes, canvas.regions, size)
        _blend(rgb, painted, painted != UNLABELLED, annotation, 0.8)
        _lighten(rgb, borders(painted), 1)
    for box in annotation.boxes:
        inside = np.zeros(size[::-1], np.int16)
        inside[box.slices(inside.shape)] = 1
        _lighten(rgb, borders(inside), 0.6)
    return rgb


def _tint(rgb: Array, classes: Array, annotation: Annotation, opacity: float) -> None:
    _blend(rgb, classes, (classes != UNLABELLED) & (classes != annotation.clear), annotation, 0.8 * opacity)
    _lighten(rgb, borders(classes), 0.7)


def _blend(rgb: Array, classes: Array, where: Array, annotation: Annotation, share: float) -> None:
    table = np.zeros((256, 1, 3), np.uint8)
    table[: len(annotation.classes), 0] = palette(annotation.classes)
    colours = cv2.applyColorMap(classes.astype(np.uint8), table)
    cv2.copyTo(cv2.addWeighted(rgb, 1 - share, colours, share, 0, dst=colours), where.view(np.uint8), rgb)


def _lighten(rgb: Array, where: Array, share: float) -> None:
    pixels, chosen = rgb.reshape(-1, 3), np.flatnonzero(where)
    pixels[chosen] = pixels[chosen] * (1 - share) + 255 * share

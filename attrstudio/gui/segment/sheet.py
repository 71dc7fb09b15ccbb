"""One picture as the easel paints it. Everything here runs on a worker thread."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.crf.canvas import Canvas
from attrstudio.crf.classes import LabelClass
from attrstudio.crf.model import UNLABELLED
from attrstudio.crf.segmentation import palette
from attrstudio.crf.strokes import Stroke, paint_strokes
from attrstudio.images.decode import fitted
from attrstudio.images.overlay import OverlayStyle, borders, paint_overlay, resize_labels
from attrstudio.images.picture import Picture

LABELS, PROBABILITY, UNCERTAINTY, COMPARISON, GIVEN = (
    "Labels", "Probability", "Uncertainty", "With and without edges", "Your labels",
)  # fmt: skip
_CRISP_SIDE = 900  # a smaller picture is enlarged first, so that borders are drawn as fine lines
ClassMap = Callable[[tuple[int, int]], Array]  # each pixel's class, at a width and height


@dataclass(frozen=True)
class Sheet:
    picture: Picture
    canvas: Callable[[], Canvas]  # slow the first time
    classes: tuple[LabelClass, ...]
    strokes: tuple[Stroke, ...]
    given: ClassMap | None = None  # a label image
    settled: ClassMap | None = None  # a stored result, which is shown in place of the model's
    clear: int | None = None  # a class that is not tinted, such as the background of a mask


def render(sheet: Sheet, view: str, label: int, style: OverlayStyle, edges: bool, rgb: Array) -> Array:
    if max(rgb.shape) < _CRISP_SIDE:
        rgb = cv2.resize(
            rgb, fitted((rgb.shape[1], rgb.shape[0]), _CRISP_SIDE), interpolation=cv2.INTER_CUBIC
        )
    size, canvas = (rgb.shape[1], rgb.shape[0]), sheet.canvas()
    if view == GIVEN:
        classes = sheet.given(size) if sheet.given else np.full(size[::-1], UNLABELLED, np.int16)
        rgb = _tint(rgb, classes, sheet, style.opacity)
    elif view == LABELS and sheet.settled:
        rgb = _tint(rgb, sheet.settled(size), sheet, style.opacity)
    elif view in (LABELS, COMPARISON):
        rgb = _tint(rgb, canvas.segment(sheet.strokes, edges=edges).class_map(size), sheet, style.opacity)
    else:
        found = canvas.segment(sheet.strokes)
        values = found.marginals[:, label] if view == PROBABILITY else found.uncertainty
        plain = OverlayStyle(style.colormap, opacity=style.opacity)
        rgb = paint_overlay(rgb, canvas.regions, values, np.ones(len(values), bool), plain)
    if style.outlines:
        border = borders(resize_labels(canvas.regions, size))
        rgb[border] = rgb[border] // 3 * 2 + 85
    if sheet.strokes:
        painted = paint_strokes(sheet.strokes, canvas.regions, size)
        chosen = painted != UNLABELLED
        rgb[chosen] = rgb[chosen] // 5 + palette(sheet.classes)[painted[chosen]] // 5 * 4
        rgb[borders(painted)] = 255
    return rgb


def _tint(rgb: Array, classes: Array, sheet: Sheet, opacity: float) -> Array:
    table = np.zeros((256, 1, 3), np.uint8)
    table[: len(sheet.classes), 0] = palette(sheet.classes)
    colours = cv2.applyColorMap(classes.astype(np.uint8), table)
    tinted = cv2.addWeighted(rgb, 1 - 0.8 * opacity, colours, 0.8 * opacity, 0)
    cv2.copyTo(rgb, ((classes == UNLABELLED) | (classes == sheet.clear)).view(np.uint8), tinted)
    border = borders(classes)
    tinted[border] = tinted[border] // 2 + 127
    return tinted

"""Colour and draw the map's dots. Drawing is for a worker thread."""

from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtGui import QColor, QImage

from attrstudio.base.arrays import Array
from attrstudio.gui.common.theme import Theme
from attrstudio.gui.library.findings import FOLDER, Findings

_FINENESS = 2  # pixels drawn for each of the widget's, which smooths the dots' edges
_UNSELECTED = 0.22  # the opacity of the other dots beside a selection


@dataclass(frozen=True)
class Colouring:
    colours: Array  # pictures × 3 RGB
    heights: Array  # per picture, from 0 to 1; higher dots cover lower ones
    classes: tuple[tuple[str, str], ...]  # each name and its colour; none for a column of figures
    top: float = 1.0  # the figure at the end of the scale


def _rgb(colour: str) -> tuple[int, int, int]:
    value = QColor(colour)
    return value.red(), value.green(), value.blue()


def colour_scale(theme: Theme) -> Array:
    """256 × 3 RGB. Most pictures have low figures, so those recede, on a light or a dark ground."""
    stops = np.array([_rgb(theme.faint), _rgb(theme.accent), _rgb(theme.series[3])]).T
    return np.stack([np.interp(range(256), [0, 140, 255], each) for each in stops], axis=1).astype(np.uint8)


def colouring(findings: Findings, column: str, theme: Theme) -> Colouring:
    """The largest folders get a colour each, and the others share grey. Pictures not yet scored are pale."""
    if column != FOLDER:
        values = findings.columns[column]
        top = max(np.ceil(10 * np.nan_to_num(values).max()) / 10, 0.1)
        known = np.nan_to_num(values / top).clip(0, 1)
        colours = colour_scale(theme)[np.rint(255 * known).astype(np.uint8)]
        colours[np.isnan(values)] = _rgb(theme.border)
        return Colouring(colours, known, (), top)
    names = findings.names
    largest = np.argsort(-np.bincount(names.folders), kind="stable")[: len(theme.series)]
    table = np.full((len(names.classes), 3), _rgb(theme.faint), np.uint8)
    table[largest] = [_rgb(colour) for colour in theme.series[: len(largest)]]
    classes = [(names.classes[code], colour) for code, colour in zip(largest, theme.series, strict=False)]
    classes += [("others", theme.faint)] * (len(names.classes) > len(largest))
    shuffled = np.random.default_rng(0).random(len(names.folders))  # or the last folder would hide the rest
    return Colouring(table[names.folders], (shuffled + np.isin(names.folders, largest)) / 2, tuple(classes))


def draw_dots(
    points: Array, colours: Array, heights: Array, lit: Array, size: tuple[int, int], background: str
) -> QImage:
    """`points` is dots × 2 pixels within a width and height. Dots not `lit` are pale, and lie below."""
    width, height = (_FINENESS * side for side in size)
    inside = ((points >= 0) & (points < size)).all(axis=1)
    order = np.flatnonzero(inside)[np.argsort((heights + 2 * lit)[inside], kind="stable")]
    x, y = (_FINENESS * points[order]).astype(int).T
    topmost = np.zeros((height, width), np.float32)  # 1 + the dot's place in `order`
    topmost[y, x] = np.arange(1, len(order) + 1)
    radius = round(_FINENESS * float(np.clip(130 / max(len(order), 1) ** 0.5, 1, 4.5)))
    across = np.arange(-radius, radius + 1) ** 2
    disc = (across[:, None] + across <= radius**2 + radius).astype(np.uint8)
    opacity = np.where(lit[order], 1, _UNSELECTED)[:, None]
    palette = np.full((len(order) + 1, 4), (*_rgb(background), 255), np.uint8)
    palette[1:, :3] = opacity * colours[order] + (1 - opacity) * _rgb(background)
    pixels = palette.view(np.uint32)[:, 0].take(cv2.dilate(topmost, disc).astype(np.int32))
    image = QImage(pixels.data, width, height, 4 * width, QImage.Format.Format_RGBX8888)
    return image.convertToFormat(QImage.Format.Format_RGB32)


def enclosed(points: Array, outline: Array, size: tuple[int, int]) -> Array:
    """Whether each of the points (dots × 2 pixels) is in sight and within an outline (corners × 2)."""
    mask = np.zeros((size[1] + 2, size[0] + 2), np.uint8)
    cv2.fillPoly(mask[1:-1, 1:-1], [outline.astype(np.int32)], (1,))
    x, y = (np.floor(points) + 1).clip(0, np.add(size, 1)).astype(int).T
    return mask[y, x] > 0

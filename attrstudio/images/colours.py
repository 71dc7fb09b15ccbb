"""Everyday names for colours."""

import colorsys

import cv2
import numpy as np

from attrstudio.base.arrays import Array

_HUES = (
    (14, "red"), (40, "orange"), (68, "yellow"), (165, "green"), (188, "turquoise"), (258, "blue"),
    (300, "purple"), (338, "pink"), (361, "red"),
)  # fmt: skip


def lab_to_rgb(lab: Array) -> Array:
    rgb = cv2.cvtColor(np.asarray(lab, np.float32).reshape(-1, 1, 3), cv2.COLOR_Lab2RGB)
    return np.round(rgb * 255).astype(np.uint8).reshape(np.shape(lab))


def colour_name(lab: Array) -> str:
    lightness, chroma = lab[0], np.hypot(lab[1], lab[2])
    if chroma < 11:
        return "black" if lightness < 25 else "white" if lightness > 80 else "grey"
    hue = 360 * colorsys.rgb_to_hsv(*lab_to_rgb(lab) / 255)[0]
    name = next(name for limit, name in _HUES if hue < limit)
    if name in ("orange", "yellow") and (lightness < 50 or chroma < 30):
        return "brown" if lightness < 60 else "beige"
    return "pink" if name == "red" and lightness > 65 else name

"""Everyday names for colours."""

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


def colour_names(lab: Array) -> Array:
    """For n × 3 Lab colours, n strings."""
    lightness, chroma = lab[:, 0], np.hypot(lab[:, 1], lab[:, 2])
    limits, names = zip(*_HUES, strict=True)
    hues = cv2.cvtColor(lab_to_rgb(lab)[None] / np.float32(255), cv2.COLOR_RGB2HSV)[0, :, 0]
    by_hue = np.take(names, np.searchsorted(limits, hues, side="right"))
    dull = np.isin(by_hue, ("orange", "yellow")) & ((lightness < 50) | (chroma < 30))
    exceptions = {
        "black": (chroma < 11) & (lightness < 25),
        "white": (chroma < 11) & (lightness > 80),
        "grey": chroma < 11,
        "brown": dull & (lightness < 60),
        "beige": dull,
        "pink": (by_hue == "red") & (lightness > 65),
    }
    return np.select(list(exceptions.values()), list(exceptions), by_hue)


def colour_name(lab: Array) -> str:
    return str(colour_names(np.reshape(lab, (1, 3)))[0])

"""Paint where an attribute lies over its picture."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from attrstudio.base.arrays import Array

COLORMAPS = {
    "jet": cv2.COLORMAP_JET,
    "turbo": cv2.COLORMAP_TURBO,
    "viridis": cv2.COLORMAP_VIRIDIS,
    "inferno": cv2.COLORMAP_INFERNO,
    "cividis": cv2.COLORMAP_CIVIDIS,
}


@dataclass(frozen=True)
class OverlayStyle:
    colormap: str = "jet"
    blended: bool = True  # False is the paper's style: the foreground in colour, the rest black
    opacity: float = 0.6  # of a blended overlay
    outlines: bool = False


@cache
def colour_table(colormap: str) -> Array:
    """256 × 3 RGB."""
    return (
        cv2.applyColorMap(np.arange(256, dtype=np.uint8), COLORMAPS[colormap]).reshape(256, 3)[:, ::-1].copy()
    )


def paint_overlay(
    rgb: Array,
    labels: Array,
    likelihood: Array,
    foreground: Array,
    style: OverlayStyle,
    outlined: Array | None = None,
) -> Array:
    """`labels` maps pixels, at any size, to regions, each with a likelihood (0 to 1) and a yes or no.

    `outlined` are the regions whose borders may be drawn, if those are others.
    """
    size = rgb.shape[1], rgb.shape[0]
    colours = colour_table(style.colormap)[np.round(np.clip(likelihood, 0, 1) * 255).astype(np.uint8)]
    if style.blended:
        # The background is tinted faintly, so that the picture stays readable and the attribute stands out.
        alpha = np.where(foreground, 1.0, 0.55) * style.opacity
    else:
        alpha, colours = np.ones(len(colours)), colours * foreground[:, None]
    layer = np.c_[colours * alpha[:, None], 255 * (1 - alpha)].round().astype(np.uint8)
    layer = cv2.resize(layer.take(labels, axis=0), size, interpolation=cv2.INTER_LINEAR)
    kept = cv2.cvtColor(cv2.extractChannel(layer, 3), cv2.COLOR_GRAY2RGB)
    painted = cv2.add(cv2.multiply(rgb, kept, scale=1 / 255), cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB))
    if style.outlines:
        border = borders(resize_labels(labels if outlined is None else outlined, size))
        painted[border] = painted[border] // 2 + 127
    return painted


def resize_labels(labels: Array, size: tuple[int, int]) -> Array:
    return cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)


def resize_mask(mask: Array, size: tuple[int, int]) -> Array:
    """A boolean mask at another width and height, with smooth edges."""
    return cv2.resize(mask.astype(np.uint8) * 255, size, interpolation=cv2.INTER_LINEAR) > 127


def borders(labels: Array) -> Array:
    border = np.zeros(labels.shape, bool)
    border[:, 1:] = labels[:, 1:] != labels[:, :-1]
    border[1:] |= labels[1:] != labels[:-1]
    return border

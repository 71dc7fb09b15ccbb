"""Paint where an attribute lies over its picture. Every overlay, still or moving, is painted here."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.images.decode import fitted

COLORMAPS = {
    "jet": cv2.COLORMAP_JET,
    "turbo": cv2.COLORMAP_TURBO,
    "viridis": cv2.COLORMAP_VIRIDIS,
    "inferno": cv2.COLORMAP_INFERNO,
    "cividis": cv2.COLORMAP_CIVIDIS,
}
_EVIDENCE_SIDE = 160  # pixels; evidence is smooth, so its colours are worked out small
_EVIDENCE_BLUR, _RIM_BLUR = 4.0, 2.9  # σ, in those pixels
_EVEN, _SUREST = 0.3, 0.96  # places in a colour map; even odds are cool, so that most of it grades the mask
_STRONG = 6  # log odds that reach three quarters of the way between those
_DOUBT = 0.3  # a likelihood below this is never tinted
_DIMMED = 0.22  # the share of its light that a pixel keeps outside the spotlight, at the default opacity
_LINES_ACROSS = 300  # how many outlines would fit side by side in a picture
_BYTES = np.arange(256) / 255
_INSIDE = np.rint(255 * np.clip(0.5 + 4 * (_BYTES - 0.5), 0, 1)).astype(np.uint8)  # a soft mask
_DOUBTFUL = np.clip((_BYTES - _DOUBT) / (0.5 - _DOUBT), 0, 1)


class Look(StrEnum):
    TINT = "Tint"
    SPOTLIGHT = "Spotlight"  # the rest is dimmed
    WIPE = "Wipe"  # the picture as it is on the left, and tinted on the right
    ON_BLACK = "On black"  # the paper's: the mask in colour, and the rest black


@dataclass(frozen=True)
class OverlayStyle:
    colormap: str = "jet"
    look: Look = Look.TINT
    opacity: float = 0.6  # at 0 only the mask's outline is left, and at 1 the colours hide the object
    outlines: bool = False  # of the regions
    wipe: float = 0.5  # the share of the width that a wipe leaves plain


@cache
def colour_table(colormap: str) -> Array:
    """256 × 3 RGB."""
    return (
        cv2.applyColorMap(np.arange(256, dtype=np.uint8), COLORMAPS[colormap]).reshape(256, 3)[:, ::-1].copy()
    )


def paint_likelihood(
    rgb: Array,
    likelihood: Array,
    style: OverlayStyle,
    *,
    present: bool = True,
    evidence: Array | None = None,
    regions: Array | None = None,
) -> Array:
    """A painted copy of height × width × 3 RGB. The maps are rows × columns, each of any size.

    The mask is where `likelihood` (0 to 1) is above a half, if the attribute is `present`. Likelihoods
    saturate, so the colours follow `evidence`, in log odds. `regions` are labels, for `style.outlines`.
    """
    size = rgb.shape[1], rgb.shape[0]
    levels = resized(_as_bytes(likelihood), size)
    inside = cv2.LUT(levels, _INSIDE) if present else np.zeros_like(levels)
    if style.look == Look.SPOTLIGHT:
        dimmed = _DIMMED ** (style.opacity / OverlayStyle.opacity)
        painted = _scaled(rgb, cv2.convertScaleAbs(inside, alpha=1 - dimmed, beta=255 * dimmed))
    else:
        small = resized(inside, fitted(size, _EVIDENCE_SIDE)) / np.float32(255)
        strength = _strength(log_odds_of(likelihood) if evidence is None else evidence, small)
        if style.look == Look.ON_BLACK:
            painted = _scaled(_colours(strength, style, size), inside)
        else:
            rim = _rim(small)
            doubtful = cv2.LUT(levels, np.rint(100 * style.opacity * _DOUBTFUL).astype(np.uint8))
            cover = _mixed(doubtful, _cover(rgb, rim, style.opacity), inside)
            # The odds are even at the mask's edge, so the rim runs up the scale to the evidence within.
            painted = _mixed(rgb, _colours(strength * np.minimum(1.8 * (1 - rim), 1), style, size), cover)
    if style.outlines and regions is not None:
        border = borders(resize_labels(regions, size))
        painted[border] = painted[border] // 2 + 127
    if style.look != Look.ON_BLACK and present:
        painted = _outlined(painted, cv2.threshold(inside, 127, 255, cv2.THRESH_BINARY)[1])
    if style.look == Look.WIPE and (split := round(style.wipe * size[0])):
        painted[:, :split] = rgb[:, :split]
        painted[:, max(split - _line_width(rgb), 0) : split] = 255
    return painted


def paint_heat_map(rgb: Array, values: Array, style: OverlayStyle) -> Array:
    """Values from 0 to 1, at any size, that say something of every pixel and make no mask."""
    colours = colour_table(style.colormap).take(_as_bytes(values), axis=0)
    return cv2.addWeighted(rgb, 1 - style.opacity, resized(colours, rgb.shape[1::-1]), style.opacity, 0)


def log_odds_of(likelihood: Array) -> Array:
    clipped = likelihood.astype(np.float32).clip(1e-5, 1 - 1e-5)
    return np.log(clipped / (1 - clipped))


def evidence_scale(colormap: str) -> Array:
    """colours × 3 RGB, for a legend: from the mask's edge to the strongest evidence."""
    return colour_table(colormap)[round(255 * _EVEN) : round(255 * _SUREST)]


def _colours(strength: Array, style: OverlayStyle, size: tuple[int, int]) -> Array:
    places = _as_bytes(np.maximum(_EVEN + (_SUREST - _EVEN) * strength, 0))
    return resized(colour_table(style.colormap).take(places, axis=0), size)


def _rim(inside: Array) -> Array:
    """1 at the mask's edge and 0 further in. A thin part has less, or it would be all rim."""
    near = cv2.GaussianBlur(np.pad(inside, 8), (0, 0), _RIM_BLUR)[8:-8, 8:-8]
    return np.clip(2.2 * (1 - near), 0, 1) * cv2.dilate(near, np.ones((9, 9), np.uint8)) ** 2


def _strength(evidence: Array, inside: Array) -> Array:
    """From -1 to 1, at the size of `inside`. The mask is smoothed alone, or a thin thing would seem weak."""
    evidence = resized(evidence.astype(np.float32), inside.shape[::-1])
    weights = inside + np.float32(1e-3)
    evidence = np.where(inside > 0, np.maximum(evidence, 0), np.minimum(evidence, 0))
    total, weight = (cv2.GaussianBlur(each, (0, 0), _EVIDENCE_BLUR) for each in (evidence * weights, weights))
    return np.tanh(total / weight / _STRONG)


def _cover(rgb: Array, rim: Array, opacity: float) -> Array:
    """height × width bytes: how far the colours cover each pixel of the mask.

    Red over blue is purple, so they are strong only in the rim, and faintest on what is dark or has a hue.
    """
    hsv = cv2.cvtColor(cv2.blur(cv2.resize(rgb, rim.shape[::-1]), (3, 3)), cv2.COLOR_RGB2HSV)
    grey = np.clip(1.3 - hsv[..., 1] / np.float32(55), 0, 1)
    spared = (0.4 + 0.6 * grey) * (0.3 + hsv[..., 2] / np.float32(365))
    wash = opacity**3.5 * (spared + (1 - spared) * opacity**4)
    cover = np.maximum(wash, min(1.5 * opacity, 1) * np.minimum(2 * rim, 1))
    return resized(_as_bytes(cover), rgb.shape[1::-1])


def _outlined(painted: Array, mask: Array) -> Array:
    """A white line just inside the mask and a shadow round it, so that it shows on any colour."""
    width = _line_width(painted)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * width + 1,) * 2)
    # Specks would be all outline.
    mask = cv2.medianBlur(mask, 3)
    line = cv2.subtract(mask, cv2.erode(mask, disc))
    shadow = cv2.blur(cv2.subtract(cv2.dilate(mask, disc), mask), (3, 3))
    painted = _scaled(painted, cv2.convertScaleAbs(shadow, alpha=-0.6, beta=255))
    line = cv2.convertScaleAbs(cv2.GaussianBlur(line, (3, 3), 0.6), alpha=1.3)
    return cv2.max(painted, cv2.cvtColor(line, cv2.COLOR_GRAY2RGB))


def _line_width(rgb: Array) -> int:
    return max(round(max(rgb.shape[:2]) / _LINES_ACROSS), 1)


def _as_bytes(shares: Array) -> Array:
    return cv2.convertScaleAbs(shares, alpha=255)


def _scaled(pixels: Array, share: Array) -> Array:
    """`share` is in bytes, one for each pixel."""
    share = cv2.cvtColor(share, cv2.COLOR_GRAY2RGB) if pixels.ndim == 3 else share
    return cv2.multiply(pixels, share, scale=1 / 255)


def _mixed(below: Array, above: Array, share: Array) -> Array:
    return cv2.add(_scaled(below, ~share), _scaled(above, share))


def resized(values: Array, size: tuple[int, ...]) -> Array:
    """Pixels or a map at another width and height: averaged if it shrinks, and else interpolated."""
    shrinks = size[0] * size[1] < values.shape[0] * values.shape[1]
    return cv2.resize(values, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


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

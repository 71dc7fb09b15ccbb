"""From a coarse map of log odds to a mask that follows the object's edges, at any resolution.

This is mean-field inference in a dense CRF (Krähenbühl and Koltun 2011), on a bilateral grid: a pixel sides
with nearby pixels of its own colour. What it yields is a small table over place and colour, which any copy
of the picture can be looked up in.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import scipy

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.working import to_lab, working
from attrstudio.images.picture import Picture

LIMITS = (-7.0, 2.5)  # of the coarse log odds, so that colour can always move an edge
FINE_SIDE = 640  # pixels, for small things and for a learnt classifier
_COLOURS, _COLOUR_SAMPLE, _COLOUR_ROUNDS = 32, 3000, 20
_ROUNDS = 4
_LIGHTNESS = 0.6  # its weight; shading is no edge
_COLOUR_SPREAD = 4.0  # in CIELAB
_CELLS, _REACH = 24, 4.5  # along the picture's mean side; the σ of "nearby", in cells
_WEIGHT, _SURPRISE = 1.8, 0.03  # of colour's log odds; the least share that either side of a colour gets
_BALANCE = 0.3  # of the local share of foreground that is discounted, or a small object would melt away
_BLUR = 1 / 350  # of the long side; it keeps noise from speckling the mask
_CONTRAST_SIGMAS = (2, 8)  # pixels at FINE_SIDE


@dataclass(frozen=True)
class Outline:
    """Of one picture."""

    coarse: Array  # log odds, at any size
    colours: Array | None = None  # colours × 3, weighted CIELAB
    table: Array | None = None  # rows × columns × colours: what a pixel of that colour there adds
    blur: float = _BLUR

    def log_odds(self, rgb: Array) -> Array:
        """height × width, for the picture's pixels at any size."""
        coarse = _resized(self.coarse, rgb)
        if self.colours is None or self.table is None:
            return coarse
        return coarse + _looked_up(self.table, _nearest_colours(_weighted_lab(rgb), self.colours), self.blur)


@dataclass(frozen=True)
class OutlineModel:
    """The defaults need no labelling. Masks teach the rest."""

    fine: bool = False  # for things a few pixels across
    bias: float = 0.0
    classifier: Array | None = None  # Q, where a pixel's features f add fᵀQf to its log odds

    def fit(self, picture: Picture, coarse: Array) -> Outline:
        rgb = picture.pixels(FINE_SIDE) if self.fine else working(picture).rgb
        base = _resized(coarse, rgb).clip(*LIMITS)
        outline = _mean_field(rgb, base, _BLUR / 3 if self.fine else _BLUR)
        if self.classifier is not None:
            rgb = picture.pixels(FINE_SIDE)
            features = pixel_features(rgb, outline)
            base = _resized(base, rgb) + np.einsum("yxf,yxf->yx", features @ self.classifier, features)
        return replace(outline, coarse=base + np.float32(self.bias))


def pixel_features(rgb: Array, outline: Outline) -> Array:
    """height × width × features, each of about unit size: 1, the log odds, colour and local contrast."""
    scale = max(rgb.shape[:2]) / FINE_SIDE
    lab = cv2.GaussianBlur(to_lab(rgb), (0, 0), max(scale, 0.7))
    near, far = (lab - cv2.GaussianBlur(lab, (0, 0), sigma * max(scale, 0.7)) for sigma in _CONTRAST_SIGMAS)
    log_odds = np.dstack([_resized(outline.coarse, rgb), outline.log_odds(rgb)]) / 4
    colour = (lab - np.array([50, 0, 0], np.float32)) / 30
    return np.dstack(
        [np.ones_like(lab[..., 0]), log_odds, colour, np.tanh(near[..., 0] / 4), np.tanh(far / 10)]
    )


def _mean_field(rgb: Array, coarse: Array, blur: float) -> Outline:
    lab, (height, width) = _weighted_lab(rgb), rgb.shape[:2]
    pixels = lab.reshape(-1, 3)
    sample = pixels[:: height * width // _COLOUR_SAMPLE | 1]
    # A small object's colours must be among them, so the likeliest pixels are sampled once more.
    likeliest = np.flatnonzero(coarse >= min(coarse.max(), 0))
    sample = np.concatenate([sample, pixels[likeliest[:: 4 * len(likeliest) // _COLOUR_SAMPLE | 1]]])
    colours = _main_colours(sample, np.random.default_rng(0).random(_COLOURS), _COLOUR_ROUNDS)
    nearest, side = _nearest_colours(lab, colours), max((height * width) ** 0.5 / _CELLS, 1)
    shape = max(round(height / side), 1), max(round(width / side), 1), len(colours)
    cells = (np.arange(height) * shape[0] // height)[:, None] * shape[1] + np.arange(width) * shape[
        1
    ] // width
    bins = (cells * len(colours) + nearest).ravel()
    likeness = np.exp(-np.minimum(((colours[:, None] - colours) ** 2).sum(2) / (2 * _COLOUR_SPREAD**2), 30))

    def nearby(weights: Array | None) -> Array:
        counts = np.bincount(bins, weights, np.prod(shape)).reshape(shape).astype(np.float32) @ likeness
        return cv2.GaussianBlur(counts, (0, 0), _REACH, borderType=cv2.BORDER_CONSTANT).reshape(shape)

    total, table = nearby(None), None
    for _ in range(_ROUNDS):
        inside = nearby(
            scipy.special.expit(
                coarse if table is None else coarse + _looked_up(table, nearest, blur)
            ).ravel()
        )
        sides = [each + _SURPRISE * total + 1e-3 for each in (inside, np.maximum(total - inside, 0))]
        share = np.log(sides[0].sum(2, keepdims=True) / sides[1].sum(2, keepdims=True))
        table = _WEIGHT * (np.log(sides[0] / sides[1]) - _BALANCE * share)
    return Outline(coarse, colours, table, blur)


def _resized(values: Array, rgb: Array) -> Array:
    method = cv2.INTER_AREA if values.shape[1] > rgb.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(values.astype(np.float32), rgb.shape[1::-1], interpolation=method)


def _weighted_lab(rgb: Array) -> Array:
    lab: Array = cv2.GaussianBlur(to_lab(rgb), (0, 0), 0.6)
    lab[..., 0] *= _LIGHTNESS
    return lab


def _looked_up(table: Array, nearest: Array, blur: float) -> Array:
    return cv2.GaussianBlur(_slice_grid(table, nearest), (0, 0), max(blur * max(nearest.shape), 0.5))


@kernel
def _nearest_colours(lab: Array, colours: Array) -> Array:
    """height × width: the index of each pixel's nearest colour."""
    nearest = np.zeros(lab.shape[:2], np.uint8)
    # A row of bytes would keep the loop from vectorising.
    least, row = np.empty(lab.shape[1], np.float32), np.zeros(lab.shape[1], np.int32)
    for y in range(lab.shape[0]):
        light, a, b = lab[y, :, 0].copy(), lab[y, :, 1].copy(), lab[y, :, 2].copy()
        least[:] = 1e30
        for index in range(len(colours)):
            c0, c1, c2 = colours[index, 0], colours[index, 1], colours[index, 2]
            for x in range(len(least)):  # innermost, so that it vectorises
                distance = (
                    (light[x] - c0) * (light[x] - c0) + (a[x] - c1) * (a[x] - c1) + (b[x] - c2) * (b[x] - c2)
                )
                row[x] = np.int32(index) if distance < least[x] else row[x]  # a branch would be slower
                least[x] = min(least[x], distance)
        nearest[y] = row
    return nearest


@kernel
def _main_colours(sample: Array, draws: Array, rounds: int) -> Array:
    """k-means of pixels × 3, from a k-means++ start with a random draw from 0 to 1 for each colour.

    On three values OpenCV's is ten times slower. There are fewer colours if the sample has fewer.
    """
    colours, count = np.empty((len(draws), 3), np.float32), 0
    gaps = np.ones(len(sample))  # squared, to the nearest colour so far
    for draw in draws:
        running = np.cumsum(gaps)
        if running[-1] == 0:
            break
        colours[count] = sample[min(np.searchsorted(running, draw * running[-1], "right"), len(gaps) - 1)]
        for pixel in range(len(sample)):
            gap = 0.0
            for axis in range(3):
                gap += (sample[pixel, axis] - colours[count, axis]) ** 2
            gaps[pixel] = min(gaps[pixel], gap) if count else gap
        count += 1
    colours = colours[:count]
    for _ in range(rounds):
        nearest = _nearest_colours(sample.reshape(1, -1, 3), colours)[0]
        sums, sizes = np.zeros((count, 3)), np.zeros(count)
        for pixel in range(len(sample)):
            sizes[nearest[pixel]] += 1
            for axis in range(3):
                sums[nearest[pixel], axis] += sample[pixel, axis]
        for index in np.flatnonzero(sizes):
            for axis in range(3):
                colours[index, axis] = sums[index, axis] / sizes[index]
    return colours


@kernel
def _slice_grid(table: Array, nearest: Array) -> Array:
    """Each pixel's entry for its colour, interpolated between the four cells round it."""
    (height, width), (rows, columns) = nearest.shape, table.shape[:2]
    values = np.empty((height, width), np.float32)
    across = np.clip((np.arange(width) + 0.5) * columns / width - 0.5, 0, columns - 1)
    for y in range(height):
        down = min(max((y + 0.5) * rows / height - 0.5, 0), rows - 1)
        line = table[int(down)] + (table[min(int(down) + 1, rows - 1)] - table[int(down)]) * (
            down - int(down)
        )
        for x in range(width):
            left, colour = int(across[x]), nearest[y, x]
            step = line[min(left + 1, columns - 1), colour] - line[left, colour]
            values[y, x] = line[left, colour] + step * (across[x] - left)
    return values

"""Frames, letterbox bars and banners: bands of one colour that end in a straight line."""

from functools import partial

import numpy as np

from attrstudio.attributes.shortcuts.edited import Crop, Edit
from attrstudio.attributes.shortcuts.sample import Finding, Sample
from attrstudio.attributes.shortcuts.views import Views
from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture

_SIDES = ("left", "top", "right", "bottom")
_WIDEST = 0.34  # of the picture
_THINNEST = 0.008
_TOLERANCE = 12  # levels in any channel
_FRINGE = 2  # lines that shrinking and compression mix with the band
_SAMPLES = 64  # along a line


def measure(views: Views) -> dict[str, Array]:
    """For each side, as shares of the picture: its band, and its plain margin however that ends."""
    height, width = views.grey.shape
    rows = views.rgb[:, np.linspace(0, width - 1, _SAMPLES).astype(int)]
    columns = views.rgb[np.linspace(0, height - 1, _SAMPLES).astype(int)].swapaxes(0, 1)
    # Channels first, since NumPy is slow along a short last axis.
    rows, columns = (np.moveaxis(lines, 2, 0).astype(np.int16, order="C") for lines in (rows, columns))
    bands, margins, colours = zip(*map(_band, (columns, rows, columns[:, ::-1], rows[:, ::-1])), strict=True)
    return {"band": np.array(bands), "margin": np.array(margins), "band_colour": np.array(colours)}


def _band(lines: Array) -> tuple[float, float, Array]:
    """For 3 × lines × samples, from the edge inwards."""
    count = lines.shape[1]
    colour = np.median(lines[:, 0], axis=1)
    plain = (abs(lines - colour.astype(np.int16)[:, None, None]).max(axis=0) <= _TOLERANCE).mean(axis=1)
    if count < 24 or plain[0] < 0.9:
        return 0, 0, colour
    margin = np.argmax(np.r_[plain, 0] < 0.8) / count
    ends = np.arange(1, int(_WIDEST * count))
    # A banner's lettering breaks its lines for a while; the picture does so for good.
    after = np.lib.stride_tricks.sliding_window_view(plain, count // 10).max(axis=1)[ends + _FRINGE]
    mostly_plain = np.cumsum(plain)[ends - 1] / ends > 0.7
    fall = (plain[ends - 1] - after) * (plain[ends - 1] >= 0.8) * mostly_plain
    end = ends[np.flatnonzero(fall >= fall.max() - 0.05)[-1]]
    middle = lines[:, count // 3 : -(count // 3)]
    striped = (np.ptp(middle, axis=2).max(axis=0) <= 3 * _TOLERANCE).mean() > 0.5
    if fall.max() < 0.4 or striped or end < _THINNEST * count:
        return 0, margin, colour
    return (end + _FRINGE) / count, margin, colour


def find(sample: Sample) -> Finding | None:
    bands = sample["band"] > 0
    # A frame differs from the odd plain strip by its number of sides, and a banner by its place.
    measures = (bands.sum(axis=1), *bands.T)
    contrasts = list(filter(None, (sample.contrast(values, 0.5) for values in measures)))
    if not contrasts:
        return None
    contrast = max(contrasts, key=lambda each: each.excess)
    widths = sample["band"][contrast.affected]
    usual = (widths > 0).mean(axis=0) > 0.3
    sides = [side for side, has in zip(_SIDES, usual, strict=True) if has]
    colour = _colour_word(sample["band_colour"][contrast.affected][widths > 0])
    if len(sides) in (1, 2):
        predicate = f"have a {colour} bar at the {' and the '.join(sides)}"
    else:
        predicate = f"have a {colour} border"
    typical = np.array(
        [np.median(each[each > 0]) if has else 0 for each, has in zip(widths.T, usual, strict=True)]
    )
    return Finding(contrast, predicate, lambda: partial(_crop, sample, contrast.positive, typical))


def _colour_word(colours: Array) -> str:
    for word, alike in (("white", colours.min(axis=1) > 225), ("black", colours.max(axis=1) < 35)):
        if alike.mean() > 0.7:
            return word
    return "plain"


def _crop(
    sample: Sample, side: bool, typical: Array, picture: Picture, positive: bool, draw: float
) -> Edit | None:
    record = sample.measure(picture)
    # A white frame round a white sky has no line to end in.
    unseen = (
        np.minimum(typical, record["margin"] + 0.01) * (record["margin"] > typical / 2) * (positive == side)
    )
    cuts = np.where(record["band"] > 0, record["band"], unseen)
    return Crop(*cuts.astype(float).round(4).tolist()) if cuts.any() else None

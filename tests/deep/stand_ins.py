"""Stand-ins for the networks, whose cells are plain measurements, and scenes for them to look at."""

import cv2
import numpy as np

from attrstudio.features.networks import close_up, dinov2, siglip2, siglip2_text, weights
from attrstudio.features.networks.siglip2_text import unit
from attrstudio.images.picture import Picture

GROUNDS = (90, 130, 80), (150, 140, 110), (110, 120, 150), (140, 110, 120)


def _axes(width):
    return unit(np.random.default_rng(width).normal(size=(6, width)))


def _cells(rgb, shape, width):
    """Each cell holds a constant, its colour, how striped it is and any speck, with a little noise."""
    grey = rgb.mean(axis=2, dtype=np.float32)
    stripes = np.minimum(abs(np.diff(cv2.blur(grey, (5, 1)), axis=0, prepend=grey[:1])) / 10, 1)
    specks = cv2.dilate((grey < 25).astype(np.float32), np.ones((5, 5)))
    planes = [np.full_like(grey, 2), *(rgb.transpose(2, 0, 1) / np.float32(255)), stripes, 12 * specks]
    means = np.dstack([cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_AREA) for plane in planes])
    noise = np.random.default_rng(int(rgb.sum())).standard_normal((*shape, width), np.float32) * 0.01
    return (means @ _axes(width) + noise).astype(np.float16)


def _dinov2(rgb, exact=False):
    cells = _cells(rgb, (rgb.shape[0] // 14, rgb.shape[1] // 14), 384)
    return dinov2.Dinov2Features(cells, cells, cells.mean(axis=(0, 1)))


def _siglip2(rgb):
    cells = _cells(cv2.resize(rgb, (224, 224)), (14, 14), 768)
    return siglip2.Siglip2Features(cells.mean(axis=(0, 1)), cells)


def stand_in(monkeypatch, cache, without=()):
    monkeypatch.setenv("ATTRSTUDIO_CACHE", str(cache))
    monkeypatch.setattr(dinov2, "run_dinov2", _dinov2)
    monkeypatch.setattr(close_up, "run_dinov2", _dinov2)
    monkeypatch.setattr(siglip2, "run_siglip2", _siglip2)
    monkeypatch.setattr(
        siglip2_text, "run_siglip2_text", lambda text: _axes(768)[4 if "striped" in text else 0]
    )
    monkeypatch.setattr(weights, "missing", lambda names: tuple(name for name in names if name in without))
    monkeypatch.setattr(weights, "require", lambda names: None)


def scene(kind, present, seed, side=200):
    """A picture and its mask. Each has a disc, which is striped, red, or has a few specks beside it."""
    rng = np.random.default_rng([seed, present])
    y, x = np.mgrid[:side, :side]
    rgb = np.full((side, side, 3), GROUNDS[seed % 4], float)
    mask = np.hypot(*(np.array([x, y]).T - rng.uniform(0.35, 0.65, 2) * side).T) < 0.27 * side
    rgb[mask] = (
        (210, 30, 30) if kind == "red" and present else np.array([100, 190, 200]) + rng.uniform(-40, 40, 3)
    )
    if kind == "striped" and present:
        rgb[mask & ((y + rng.uniform(-0.2, 0.2) * x + rng.uniform(0, 6)) // 3 % 2 == 0)] *= 0.6
    if kind == "specks":
        centres = rng.uniform(0.1, 0.9, (2, 2)) * side
        mask = np.any([np.hypot(x - across, y - down) < side / 70 for across, down in centres], axis=0)
        rgb[mask & present] = 5
    pixels = np.clip(rgb + rng.normal(0, 2, rgb.shape), 0, 255)
    return Picture.from_pixels(pixels, f"{kind} {present} {seed}"), mask & present


def scenes(kind, present, count, first=0, side=200):
    return [scene(kind, present, seed, side)[0] for seed in range(first, first + count)]


def overlap(model, kind, side=200):
    """The mean IoU on new scenes."""
    new = [scene(kind, True, seed, side) for seed in range(100, 104)]
    masks = [(model.detect(picture).mask(picture.pixels()), true) for picture, true in new]
    return np.mean([(found & true).sum() / (found | true).sum() for found, true in masks])

"""Tiny generated sets in which the right model is known."""

from functools import cache

import cv2
import numpy as np

from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import LearnSettings
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.picture import Picture

SIDE = 128
COLOURS = {
    "red": (215, 30, 35), "green": (30, 165, 60), "blue": (35, 70, 210), "yellow": (240, 215, 40),
    "black": (15, 15, 15), "white": (245, 245, 245),
}  # fmt: skip
RADII = np.geomspace(90, 14, 16)
Y, X = np.mgrid[:SIDE, :SIDE]


def _colours(rng, count, without=()):
    return [COLOURS[name] for name in rng.permutation([n for n in COLOURS if n not in without])[:count]]


def _polygon(rng, centre, radius):
    angles = rng.uniform(0, 7) + np.array([0, 2.1, 4.2]) + rng.uniform(-0.5, 0.5, 3)
    corners = centre + np.c_[np.cos(angles), np.sin(angles)] * radius * rng.uniform(0.7, 1.3, (3, 1))
    return cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [corners.astype(np.int32)], 1) > 0


def _backdrop(rng, without=(), radii=RADII):
    """Triangles of all colours and sizes."""
    rgb = np.full((SIDE, SIDE, 3), _colours(rng, 1, without)[0], np.uint8)
    for radius in radii:
        rgb[_polygon(rng, rng.uniform(0, SIDE, 2), radius)] = _colours(rng, 1, without)[0]
    return rgb


def _window(rng):
    left, top = rng.integers(4, 28, 2)
    return (left <= X) & (left + 96 > X) & (top <= Y) & (top + 96 > Y)


def _pattern(kind, rng):
    turn, period = rng.uniform(0, np.pi), rng.uniform(13, 18)
    u, v = (X * np.cos(turn) + Y * np.sin(turn)) / period, (Y * np.cos(turn) - X * np.sin(turn)) / period
    if kind == "stripes":
        return u % 1 < 0.5
    return np.hypot(u % 1 - 0.5, v % 1 - 0.5) < 0.29


def scene(kind, present, seed):
    """Pixels, and the attribute's mask."""
    rng = np.random.default_rng([seed, present, *kind.encode()])
    without = {"red": ("red",), "apart": ("red", "blue")}.get(kind, ())
    rgb, mask = _backdrop(rng, without), np.zeros((SIDE, SIDE), bool)
    if kind == "apart":  # the negatives have either colour, the positives both
        sides = [
            _polygon(rng, np.array([64, y]), 38) & (abs(Y - 64) > 5) & ((Y < 64) == (y < 64))
            for y in (30, 98)
        ]
        for side, colour in zip(sides, ("red", "blue"), strict=True):
            if present or (seed % 2 == 0) == (colour == "red"):
                rgb[side], mask = COLOURS[colour], mask | side
    elif kind == "red stripes":  # the negatives are red or striped, the positives both
        mask = _window(rng)
        colour = COLOURS["red"] if present or seed % 2 else _colours(rng, 1, ("red", "black", "white"))[0]
        rgb[mask] = np.array(colour) // (3 if not present and seed % 4 == 1 else 1)
        if present or not seed % 2:
            rgb[mask & _pattern("stripes", rng)] = np.array(colour) // 3
    elif present and kind == "red":
        mask = _polygon(rng, rng.uniform(45, 83, 2), rng.uniform(45, 70))
        rgb[mask] = COLOURS[kind]
    elif kind == "round":  # a disc or a triangle, among small things
        name = rng.choice(list(COLOURS))
        rgb, centre, radius = _backdrop(rng, [name], [22] * 150), rng.uniform(48, 80, 2), rng.uniform(30, 44)
        mask = (
            np.hypot(X - centre[0], Y - centre[1]) < radius
            if present
            else _polygon(rng, centre, 1.5 * radius)
        )
        rgb[mask] = COLOURS[name]
    elif kind == "checkerboard":  # the negatives are boards of other colours, or plain black or white
        mask, side = _window(rng), rng.integers(16, 22)
        plain = [COLOURS[rng.choice(["black", "white"])]] * 2
        others = plain if seed % 2 else _colours(rng, 2, ("black", "white"))
        colours = (COLOURS["white"], COLOURS["black"]) if present else others
        rgb[mask] = np.where(((X // side + Y // side) % 2)[mask, None], *colours)
    elif present and kind in ("stripes", "dots"):
        mask = _window(rng)
        rgb[mask] = np.where(_pattern(kind, rng)[mask, None], *_colours(rng, 2))
    return np.clip(rgb + rng.normal(0, 1.5, rgb.shape), 0, 255).astype(np.uint8), mask & present


@cache
def pictures(kind, present, count, first=0):
    seeds = range(first, first + count)
    return tuple(Picture.from_pixels(scene(kind, present, seed)[0], f"{kind} {seed}") for seed in seeds)


@cache
def learnt(kind, method, count=16, wrong=4, **settings):
    """From `count` true positives and `wrong` false ones, against as many negatives."""
    positives = pictures(kind, True, count) + pictures(kind, False, wrong, 500)
    chosen = LearnSettings(method=method, **{"clutter": False, "augment": False} | settings)
    return learn(LabelledSet.binary(positives, pictures(kind, False, count + wrong)), chosen, name=kind)


def accuracy(model, kind, count=8):
    """On new pictures."""
    sides = [(present, pictures(kind, present, count, 1000)) for present in (True, False)]
    return np.mean([model.detect(picture).present == present for present, side in sides for picture in side])


def overlap(model, kind, count=6):
    overlaps = []
    for seed, picture in enumerate(pictures(kind, True, count, 1000), 1000):
        truth, found = scene(kind, True, seed)[1], model.detect(picture).mask(picture.pixels(), (SIDE, SIDE))
        overlaps.append((truth & found).sum() / (truth | found).sum())
    return np.mean(overlaps)

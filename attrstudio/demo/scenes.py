"""Generated scenes in which an attribute is present or absent, with its true mask."""

import colorsys
from dataclasses import dataclass, replace

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.demo import outlines
from attrstudio.demo.render import HEIGHT, WIDTH, Material, backdrop, paint_object

ATTRIBUTES = ("striped", "dotted", "checked", "red", "round")
PATTERNS = ATTRIBUTES[:3]
_OTHER_HUES = (0.12, 0.14, 0.27, 0.38, 0.47, 0.54, 0.6, 0.64, 0.75)
_HUES = (0.0, 0.06, 0.93, *_OTHER_HUES)


@dataclass(frozen=True)
class Scene:
    rgb: Array
    mask: Array  # where the attribute is


def _colour(random: np.random.Generator, hue: float, saturation: float, value: float) -> Array:
    jitter = random.uniform(-1, 1, 3) * (0.01, 0.07, 0.07)
    rgb = colorsys.hsv_to_rgb((hue + jitter[0]) % 1, saturation + jitter[1], value + jitter[2])
    return np.array(rgb, np.float32)


def _material(random: np.random.Generator, pattern: str, hues: tuple[float, ...]) -> Material:
    hue = random.choice(hues)
    if pattern == "plain":
        colour = _colour(random, hue, 0.86 if hue == 0 else 0.72, 0.84)
        return Material(colour, colour, pattern)
    dark = _colour(random, hue, 0.82, 0.86 if hue < 0.2 else random.choice((0.36, 0.55, 0.68)))
    light = _colour(random, 0.13, random.choice((0.08, 0.08, 0.7)) if hue > 0.45 else 0.08, 0.93)
    return Material(dark, light, pattern) if random.random() < 0.65 else Material(light, dark, pattern)


def _still_life(canvas: Array, attribute: str, present: bool, random: np.random.Generator) -> Array:
    """A large object, which has the attribute if `present`, and smaller ones that never have it."""
    hues = _OTHER_HUES if attribute == "red" else _HUES
    others, shapes = (*outlines.NOT_ROUND, outlines.BALL), (*outlines.BROAD, outlines.BALL)
    side = random.choice((-1, 1))
    middle = np.array([WIDTH, HEIGHT]) / 2

    count = random.integers(1, 3)
    for place in (-66, 66) if count == 2 else (random.uniform(-20, 55),):
        centre = middle + np.array([-side * random.uniform(118, 136), place + random.uniform(-6, 6)])
        radius = random.uniform(42, 54) if count == 2 else random.uniform(54, 66)
        shape = others[random.integers(len(others))]
        paint_object(canvas, shape, _material(random, "plain", hues), centre, radius, random)

    if attribute != "red":
        material = _material(random, attribute if present else "plain", hues)
    elif present:
        material = _material(random, "plain", (0.0,))
    else:
        material = _material(random, random.choice(("plain",) * 6 + PATTERNS), hues)
    centre = middle + np.array([side * random.uniform(44, 66), random.uniform(-12, 12)])
    shape = shapes[random.integers(len(shapes))]
    return paint_object(canvas, shape, material, centre, random.uniform(98, 126), random) & present


def _toys(canvas: Array, present: bool, random: np.random.Generator) -> Array:
    """Six objects, of which a few match in colour and are balls if `present`.

    They are matte, since strong shading cuts a ball into crescent segments, none of them round.
    """
    matching, shared = random.permutation(6) < random.integers(2, 5), _material(random, "plain", _HUES)
    mask = np.zeros((HEIGHT, WIDTH), bool)
    for index, matches in enumerate(matching):
        is_ball = matches and present
        centre = np.array([72 + 128 * (index % 3), 80 + 140 * (index // 3)]) + random.uniform(-9, 9, 2)
        shape = outlines.BALL if is_ball else outlines.NOT_ROUND[random.integers(len(outlines.NOT_ROUND))]
        material = replace(shared if matches else _material(random, "plain", _HUES), shading=0.33)
        radius = random.uniform(48, 64) if is_ball else random.uniform(48, 58)
        mask |= paint_object(canvas, shape, material, centre, radius, random) & is_ball
    return mask


def scene(attribute: str, present: bool, seed: int) -> Scene:
    random = np.random.default_rng([ATTRIBUTES.index(attribute), present, seed])
    canvas = backdrop(random)
    if attribute == "round":
        mask = _toys(canvas, present, random)
    else:
        mask = _still_life(canvas, attribute, present, random)
    canvas += 0.006 * random.standard_normal((HEIGHT, WIDTH, 1), np.float32)
    return Scene((np.clip(canvas, 0, 1) * 255 + 0.5).astype(np.uint8), mask)

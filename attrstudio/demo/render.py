"""Paint backdrops, and shaded, warped, patterned objects on them. Colours are float RGB from 0 to 1."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.demo.outlines import Shape
from attrstudio.images.decode import decode

WIDTH, HEIGHT = 400, 300
# Installed with scikit-image, all in the public domain or CC0.
_PHOTOS = ("rocket.jpg", "coffee.png", "chelsea.png", "gravel.png", "grass.png", "moon.png", "brick.png")
_TINTS = np.array([(0.7, 0.8, 0.9), (0.86, 0.82, 0.74), (0.7, 0.81, 0.74), (0.78, 0.77, 0.86)], np.float32)


@dataclass(frozen=True)
class Material:
    ground: Array
    ink: Array
    pattern: str  # "plain", "striped", "dotted" or "checked"
    shading: float = 1.0  # less is more matte


@cache
def _photo(name: str) -> Array:
    with (files("skimage") / "data" / name).open("rb") as file:
        return decode(file, 320)


def noise(random: np.random.Generator, size: tuple[int, int], cells: tuple[int, int]) -> Array:
    coarse = random.standard_normal(cells[::-1]).astype(np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def backdrop(random: np.random.Generator) -> Array:
    """Part of a photo, out of focus, muted and lit from above."""
    photo = _photo(_PHOTOS[random.integers(len(_PHOTOS))])
    height = int(random.uniform(0.55, 0.72) * photo.shape[0])
    width = height * WIDTH // HEIGHT
    top, left = random.integers(photo.shape[0] - height), random.integers(photo.shape[1] - width)
    crop = cv2.resize(photo[top : top + height, left : left + width], (WIDTH // 2, HEIGHT // 2))
    crop = cv2.GaussianBlur(crop.astype(np.float32) / 255, (0, 0), random.uniform(1.6, 3.0))
    grey = crop.mean(axis=2, keepdims=True)
    tone = random.uniform(0.72, 1.0) + 0.6 * (grey - grey.mean())
    y, x = np.ogrid[-1 : 1 : HEIGHT // 2 * 1j, -1 : 1 : WIDTH // 2 * 1j]
    light = 1.06 - 0.1 * x**2 - 0.1 * (y + 0.3) ** 2
    muted = (tone * _TINTS[random.integers(len(_TINTS))] + 0.14 * (crop - grey)) * light[..., None]
    return cv2.resize(muted.astype(np.float32), (WIDTH, HEIGHT))


def _ink(pattern: str, u: Array, v: Array, period: float, random: np.random.Generator) -> Array:
    """How much ink covers each point, with edges a pixel wide."""
    u, v = u / period, v / period
    if pattern == "striped":
        depth = random.uniform(0.21, 0.27) - np.abs(u % 1 - 0.5)
    elif pattern == "dotted":
        stagger = 0.5 * (np.floor(v / 0.87) % 2)
        depth = random.uniform(0.24, 0.3) - np.hypot((u + stagger) % 1 - 0.5, v % 0.87 - 0.435)
    elif pattern == "checked":
        across, along = 0.25 - np.abs(u % 1 - 0.5), 0.25 - np.abs(v % 1 - 0.5)
        depth = np.sign(across * along) * np.minimum(np.abs(across), np.abs(along))
    else:
        return np.zeros_like(u)
    return np.clip(depth * period + 0.5, 0, 1)


def paint_object(
    canvas: Array, shape: Shape, material: Material, centre: Array, radius: float, random: np.random.Generator
) -> Array:
    """Paint an object and its shadow on the canvas, and return the pixels that it covers."""
    turn = random.normal(0, 0.16 if shape.cloth else 0.06)
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    points = shape.outline @ rotation * radius + centre
    covered = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.fillPoly(covered, [np.round(points * 16).astype(np.int32)], 255, cv2.LINE_AA, 4)
    left, top = np.maximum(points.min(axis=0) - 24, 0).astype(int)
    right, bottom = (points.max(axis=0) + 32).astype(int)
    window, alpha = canvas[top:bottom, left:right], covered[top:bottom, left:right] / np.float32(255)
    size = alpha.shape[1], alpha.shape[0]

    # Inflate the silhouette, so that it has a surface to shade and to bend the pattern over.
    inside = cv2.distanceTransform((alpha > 0.5).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    relief = np.sqrt(inside * (2 * inside.max() - inside)) * (0.45 if shape.cloth else 0.9)
    folds = noise(random, size, (9, 3)) * (0.035 * radius if shape.cloth else 0)
    slope_y, slope_x = np.gradient(cv2.GaussianBlur(relief, (0, 0), 0.06 * radius) + folds)

    y, x = np.indices(alpha.shape, np.float32)
    x, y = x + np.float32(left - centre[0]), y + np.float32(top - centre[1])
    bulge = 1.12 - 0.3 * cv2.GaussianBlur(relief, (0, 0), 0.1 * radius) / radius
    x = x * bulge + 0.6 * folds + 0.02 * radius * noise(random, size, (4, 4))
    y = y * bulge + 0.7 * folds + 0.02 * radius * noise(random, size, (4, 4))
    angle = random.uniform(0, np.pi)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    period = random.uniform(0.17, 0.24) * radius * {"dotted": 1.2, "checked": 1.8}.get(material.pattern, 1)
    ink = _ink(material.pattern, x * cos + y * sin, y * cos - x * sin, period, random)[..., None]
    colour = material.ground + ink * (material.ink - material.ground)

    length = np.sqrt(1 + slope_x**2 + slope_y**2)
    diffuse = np.clip((0.38 * slope_x + 0.46 * slope_y + 0.8) / length, 0, 1)
    shine = np.clip((0.24 * slope_x + 0.3 * slope_y + 0.92) / length, 0, 1) ** 50 * (
        0.03 if shape.cloth else 0.2
    )
    colour = colour * (1 + material.shading * (0.48 * diffuse - 0.44))[..., None]
    colour += material.shading**2 * shine[..., None]

    shadow = cv2.warpAffine(alpha, np.array([[1, 0, 5], [0, 1, 8]], np.float32), size)
    window *= 1 - 0.36 * cv2.GaussianBlur(shadow, (0, 0), 7)[..., None]
    window += alpha[..., None] * (colour - window)
    return covered > 127

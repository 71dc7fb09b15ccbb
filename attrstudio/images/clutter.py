"""Generated negatives. Users' negatives are often so plain that "busy" would pass for the attribute."""

import string
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture

_WIDTH, _HEIGHT = 640, 480  # drawn at twice the final size, for smooth edges
_LETTERS = list("eeeettaaooiinnsshhrrdl" + string.ascii_lowercase + "ABCDEHMRST0123")


@cache
def clutter(count: int, coloured: bool = False) -> tuple[Picture, ...]:
    """Pages of text, line drawings and heaps of shapes, the same each time. Grey unless `coloured`."""
    kinds = (_heap, _text, _heap, _drawing, _heap) if coloured else (_text, _drawing, _page, _text, _heap)
    pictures = []
    for index in range(count):
        rng = np.random.default_rng([index, coloured])
        kind = kinds[index % len(kinds)]
        grey: Array = np.asarray(kind(rng, coloured).reduce(2), np.float32)
        grey = cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.2, 0.7)) + rng.normal(0, 1.5, (240, 320, 1))
        pictures.append(
            Picture.from_pixels(np.clip(grey, 0, 255), f"generated {kind.__name__[1:]} {index + 1}")
        )
    return tuple(pictures)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@cache
def _glyph(letter: str, size: int, bold: bool) -> Image.Image:
    """Laying out whole lines takes ten times as long as pasting their letters."""
    glyph = Image.new("L", (round(_font(size).getlength(letter)) + 1, size * 5 // 4))
    ImageDraw.Draw(glyph).text((0, 0), letter, 255, _font(size), stroke_width=size / 30 * bold)
    return glyph


def _shade(rng: np.random.Generator, low: int, high: int) -> tuple[int, ...]:
    return (int(rng.integers(low, high)),) * 3


def _blank_image(rng: np.random.Generator) -> tuple[Image.Image, tuple[int, ...]]:
    paper, ink = _shade(rng, 200, 256), _shade(rng, 0, 80)
    paper, ink = (ink, paper) if rng.random() < 0.2 else (paper, ink)
    return Image.new("RGB", (_WIDTH, _HEIGHT), paper), ink


def _write(image: Image.Image, box: Array, size: int, ink: tuple[int, ...], rng: np.random.Generator) -> None:
    left, top, right, bottom = map(int, box)
    bold = bool(rng.random() < 0.4)
    for y in range(top, bottom - size, round(size * rng.uniform(1.1, 1.7))):
        x, end = left, right - rng.exponential(0.1) * (right - left)
        for letter, gap in zip(rng.choice(_LETTERS, 200), rng.random(200) < 0.18, strict=True):
            if x > end - size / 2:
                break
            glyph = _glyph(str(letter), size, bold)
            image.paste(ink, (x, y), glyph)
            x += glyph.width - 1 + int(gap) * size // 3


def _text(rng: np.random.Generator, coloured: bool) -> Image.Image:
    image, ink = _blank_image(rng)
    edges = np.linspace(20, _WIDTH, rng.integers(2, 4))
    for left, right in zip(edges, edges[1:] - 20, strict=False):
        cut = rng.integers(120, 360)
        for top, bottom in ((15, cut), (cut + 10, _HEIGHT)):
            _write(
                image,
                np.array([left, top, right, bottom]),
                int(rng.choice([10, 13, 17, 24, 36, 56])),
                ink,
                rng,
            )
    return image.rotate(rng.normal(0, 1.5), Image.Resampling.BILINEAR, fillcolor=image.getpixel((0, 0)))


def _drawing(rng: np.random.Generator, coloured: bool) -> Image.Image:
    image, ink = _blank_image(rng)
    pen = ImageDraw.Draw(image)
    for _ in range(rng.integers(15, 90)):
        turns = np.cumsum(rng.normal(rng.normal(0, 0.15), rng.uniform(0.02, 0.6), rng.integers(4, 30)))
        steps = np.exp(1j * (turns + rng.uniform(0, 7))) * rng.uniform(4, 18)
        points = np.cumsum(steps) + complex(rng.uniform(0, _WIDTH), rng.uniform(0, _HEIGHT))
        pen.line([(p.real, p.imag) for p in points], ink, int(rng.integers(1, 6)), "curve")
    return image


def _page(rng: np.random.Generator, coloured: bool) -> Image.Image:
    """Framed boxes with captions, as in screenshots and diagrams."""
    image, ink = _blank_image(rng)
    for _ in range(rng.integers(5, 12)):
        corner = rng.uniform(-0.1, 0.8, 2) * (_WIDTH, _HEIGHT)
        box = np.r_[corner, corner + rng.uniform((80, 30), (420, 240))]
        ImageDraw.Draw(image).rectangle(box.tolist(), _shade(rng, 110, 256), ink, int(rng.integers(1, 5)))
        _write(image, box + np.array([8, 6, -8, 0]), int(rng.choice([13, 17, 24])), _shade(rng, 0, 60), rng)
    return image


def _heap(rng: np.random.Generator, coloured: bool) -> Image.Image:
    """Shapes of all sizes that hide each other, which has the statistics of a photo."""
    image, _ = _blank_image(rng)
    pen = ImageDraw.Draw(image)
    count = int(rng.choice([40, 300, 1500]))
    radii = np.sort(400 / np.sqrt(rng.uniform(1, count, count)) * rng.uniform(0.6, 1.4, count))[::-1]
    # At once: each draw lets go of the interpreter for an instant, and thousands of those starve the window.
    draws = np.split(rng.random((count, 19)), [6, 12, 13, 14, 15, 18], axis=1)
    angles, reaches, x, y, grey, colour, saturation = draws
    corners = np.exp(2j * np.pi * np.sort(angles)) * radii[:, None] * (0.5 + 0.7 * reaches)
    corners += _WIDTH * x + 1j * _HEIGHT * y
    fills = np.clip(255 * (grey + (colour - grey) * coloured * (0.2 + 1.1 * saturation)), 0, 255)
    for shape, fill in zip(corners.tolist(), fills.astype(int).tolist(), strict=True):
        pen.polygon([(p.real, p.imag) for p in shape], tuple(fill))
    return image

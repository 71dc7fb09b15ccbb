"""The classes that a picture is segmented into."""

import colorsys
from dataclasses import dataclass

MAX_CLASSES = 64
Colour = tuple[int, int, int]
_FIRST_COLOURS = (
    (230, 120, 30),
    (50, 130, 230),
    (60, 180, 90),
    (215, 60, 160),
    (240, 210, 50),
    (130, 90, 220),
)


@dataclass(frozen=True)
class LabelClass:
    name: str
    colour: Colour


@dataclass(frozen=True)
class ClassList:
    classes: tuple[LabelClass, ...]
    coloured: bool  # whether the file gave the colours
    indices: tuple[int, ...] | None  # each class's value in index images, if the file gave them


def default_colour(number: int) -> Colour:
    if number < len(_FIRST_COLOURS):
        return _FIRST_COLOURS[number]
    red, green, blue = colorsys.hsv_to_rgb(
        0.618034 * number % 1, 0.9 - 0.25 * (number % 3), 0.95 - 0.3 * (number % 2)
    )
    return round(255 * red), round(255 * green), round(255 * blue)

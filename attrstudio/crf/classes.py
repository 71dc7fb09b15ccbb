"""The classes that a picture is segmented into, and the CSV file that lists them."""

import colorsys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import read_table

MAX_CLASSES = 64
Colour = tuple[int, int, int]
_CHANNELS = ("red", "green", "blue")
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


def read_class_list(path: Path) -> ClassList:
    """Columns: `name`, and optionally `red`, `green` and `blue`, and `index`."""
    rows = read_table(path, ("name",))
    if not 2 <= len(rows) <= MAX_CLASSES:
        raise AttrstudioError(f"{path} must list between 2 and {MAX_CLASSES} classes, and lists {len(rows)}.")
    columns = set(rows[0][1])
    coloured = set(_CHANNELS) <= columns
    if not coloured and "index" not in columns and columns - {"name", ""}:
        raise AttrstudioError(f"{path} needs the columns name, red, green and blue, or name and index.")

    def number(line: int, row: dict[str, str], column: str, limit: int) -> int:
        try:
            value = float(row[column].replace(",", "."))
        except ValueError:
            value = -1.0
        if not (value.is_integer() and 0 <= value <= limit):
            raise AttrstudioError(
                f"{path}, line {line}: {column} is {row[column]!r}, not a whole number from 0 to {limit}."
            )
        return int(value)

    classes = []
    for position, (line, row) in enumerate(rows):
        if not row["name"]:
            raise AttrstudioError(f"{path}, line {line}: the class has no name.")
        red, green, blue = (
            (number(line, row, c, 255) for c in _CHANNELS) if coloured else default_colour(position)
        )
        classes.append(LabelClass(row["name"], (red, green, blue)))
    indices = tuple(number(line, row, "index", 65535) for line, row in rows) if "index" in columns else None
    for what, values in (
        ("name", [each.name for each in classes]),
        ("colour", [each.colour for each in classes]),
        ("index", indices or [0]),
    ):
        value, count = Counter(values).most_common(1)[0]
        if count > 1:
            raise AttrstudioError(f"{path} gives the {what} {value!r} to more than one class.")
    return ClassList(tuple(classes), coloured, indices)

"""A contact sheet: pictures beside their overlays, on one colour scale."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from attrstudio.attributes.contract import Model
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.images.overlay import OverlayStyle, evidence_scale
from attrstudio.images.picture import Picture

T = TypeVar("T")
MAX_PAIRS = 36
_CELL, _GAP, _CAPTION, _COLUMNS, _SCALE = (256, 192), 16, 26, 4, 70
_TEXT_COLOUR = (27, 31, 42)


def spread(items: Sequence[T], count: int = MAX_PAIRS) -> list[T]:
    """At most `count` of the items, evenly spaced from the first to the last, so that none is hand-picked."""
    return [
        items[index] for index in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)
    ]


def contact_sheet(
    items: Sequence[tuple[Picture, Model, str]], style: OverlayStyle, observer: Observer = ignore
) -> Array:
    """Each item is a picture, the model to apply and a word for its caption. Unreadable ones are left out."""

    def pair(item: tuple[Picture, Model, str]) -> tuple[Array, Array, str] | None:
        picture, model, remark = item
        try:
            rgb, found = picture.pixels(2 * max(_CELL)), model.detect(picture)
        except UnreadableImage:
            return None
        caption = f"{found.score:.2f}  {'yes' if found.present else 'no'}" + f"  ({remark})" * bool(remark)
        return rgb, found.overlay(rgb, style), caption

    pairs = list(filter(None, counted(LOCAL.map(pair, items), len(items), "Drawing overlays", observer)))
    if not pairs:
        raise AttrstudioError("There is no readable picture for the contact sheet.")
    columns = min(_COLUMNS, math.ceil(math.sqrt(len(pairs) / 2)))
    step_x, step_y = 2 * _CELL[0] + 2 + _GAP, _CELL[1] + _CAPTION + _GAP // 2
    size = columns * step_x + _GAP, math.ceil(len(pairs) / columns) * step_y + _GAP + _SCALE
    sheet = Image.new("RGB", size, "white")
    draw, face = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    for index, (rgb, overlay, caption) in enumerate(pairs):
        x, y = _GAP + index % columns * step_x, _GAP + index // columns * step_y
        plain, painted = (ImageOps.contain(Image.fromarray(pixels), _CELL) for pixels in (rgb, overlay))
        sheet.paste(plain, (x + _CELL[0] - plain.width, y + _CELL[1] - plain.height))
        sheet.paste(painted, (x + _CELL[0] + 2, y + _CELL[1] - plain.height))
        draw.text((x + _CELL[0], y + _CELL[1] + 4), caption, _TEXT_COLOUR, face, anchor="ma")
    left, top = size[0] // 2 - 192, size[1] - _SCALE + 10
    sheet.paste(Image.fromarray(evidence_scale(style.colormap)[None]).resize((384, 16)), (left, top))
    for share, words in ((0, "maybe"), (0.5, "evidence of the attribute"), (1, "sure")):
        draw.text((left + 384 * share, top + 21), words, _TEXT_COLOUR, face, anchor="ma")
    return np.asarray(sheet)

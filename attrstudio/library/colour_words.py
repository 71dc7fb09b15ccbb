"""Measure colour words on the pixels. SigLIP notices a colour mostly where a caption would mention it."""

from functools import cache

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.images.colours import colour_names
from attrstudio.library.subject import centre_and_edge, subject_weights

_WORDS = {
    "red": "reddish crimson scarlet maroon burgundy vermilion",
    "orange": "orangish amber",
    "yellow": "yellowish ochre",
    "green": "greenish",
    "turquoise": "teal cyan aquamarine",
    "blue": "bluish navy azure indigo",
    "purple": "purplish violet lilac mauve",
    "pink": "pinkish magenta fuchsia",
    "brown": "brownish sepia",
    "beige": "tan khaki",
    "black": "blackish",
    "white": "whitish",
    "grey": "greyish gray grayish",
}
COLOURS = tuple(_WORDS)
_NUMBERS = {word: number for number, name in enumerate(COLOURS) for word in (name, *_WORDS[name].split())}
_SHADES = {
    "light",
    "dark",
    "pale",
    "bright",
    "deep",
    "vivid",
    "dull",
    "coloured",
    "colored",
    "colour",
    "color",
}
_LEVELS = 32  # of each RGB channel


def colour_of(term: str) -> int | None:
    """The place in `COLOURS` of a term that is only a colour: "navy blue", but not "blue whale"."""
    numbers = {_NUMBERS.get(word) for word in term.replace("-", " ").split() if word not in _SHADES}
    return numbers.pop() if len(numbers) == 1 else None


@cache
def _table() -> Array:
    levels = (np.indices((_LEVELS,) * 3).reshape(3, -1, 1).transpose(1, 2, 0) + 0.5) / _LEVELS
    lab = cv2.cvtColor(np.ascontiguousarray(levels, np.float32), cv2.COLOR_RGB2Lab)[:, 0]
    named = colour_names(lab)[:, None] == np.array(COLOURS)
    return named.argmax(axis=1).astype(np.uint8).reshape((_LEVELS,) * 3)


def pixel_colours(rgb: Array) -> Array:
    """For height × width × 3 uint8 pixels, each one's place in `COLOURS`."""
    return _table()[tuple(np.moveaxis(rgb // (256 // _LEVELS), -1, 0))]


def subject_shares(rgb: Array) -> Array:
    """Each colour's share of the picture's likely subject."""
    central, edge = centre_and_edge(*rgb.shape[:2])
    bins = ((rgb >> 5) @ [64, 8, 1]).ravel()
    weights = subject_weights(central, *(np.bincount(bins, part, 512)[bins] for part in (central, edge)))
    return np.bincount(pixel_colours(rgb).ravel(), weights, len(COLOURS))

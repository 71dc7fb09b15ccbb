"""Every cue that the refined model can use, and how to read it off a picture."""

from importlib import import_module

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.features.cues import NAMED_FAMILIES
from attrstudio.features.cues.cue import Cue, Family
from attrstudio.images.picture import Picture

FAMILIES: list[Family] = [import_module(f"{__package__}.{name}").FAMILY for name in (*NAMED_FAMILIES, "deep")]


def family_of(key: str) -> Family:
    for family in FAMILIES:
        if key in family.by_key:
            return family
    raise AttrstudioError(f"The model needs the cue {key}, which this attrstudio lacks. Please upgrade.")


def cue_of(key: str) -> Cue:
    return family_of(key).by_key[key]


def read_cues(picture: Picture, keys: tuple[str, ...], rows: Array | slice = slice(None)) -> dict[str, Array]:
    """By cue, a column with a row for each of these superpixels. Only what the keys need is measured."""
    readers = {family_of(key).read for key in keys}
    columns = {key: column for read in readers for key, column in read(picture, rows).items()}
    return {key: np.ascontiguousarray(columns[key]) for key in keys}

"""Every cue that the refined model can use, and how to read it off a picture."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.cues import NAMED_FAMILIES
from attrstudio.features.cues.cue import Cue, Family, as_bytes
from attrstudio.features.cues.own import OwnCue
from attrstudio.images.picture import Picture

FAMILIES: list[Family] = [import_module(f"{__package__}.{name}").FAMILY for name in (*NAMED_FAMILIES, "deep")]


def is_built_in(key: str) -> bool:
    return any(key in family.by_key for family in FAMILIES)


def family_of(key: str) -> Family:
    """A cue that is not built in is a user's own, and a family by itself."""
    for family in FAMILIES:
        if key in family.by_key:
            return family
    return _own_family(key)


@cache
def _own_family(key: str) -> Family:
    """It reads nothing, since the function belongs to one model: see `read_cues`."""
    words = key.replace("_", " ")
    cue = Cue(key, f"low {words}", f"high {words}", "A map that a Python function made, averaged by region.")
    return Family(key, 1, (cue,), lambda picture, rows: {}, "with {}")


def cue_of(key: str) -> Cue:
    return family_of(key).by_key[key]


def read_cues(
    picture: Picture, keys: tuple[str, ...], rows: Array | slice = slice(None), own: Iterable[OwnCue] = ()
) -> dict[str, Array]:
    """By cue, a column with a row for each of these superpixels. Only what the keys need is measured."""
    readers = {family_of(key).read for key in keys}
    columns = {key: column for read in readers for key, column in read(picture, rows).items()}
    for cue in own:
        if cue.name in keys:
            columns[cue.name] = as_bytes((cue.means(picture)[rows] - cue.low) / (cue.high - cue.low))
    return {key: np.ascontiguousarray(columns[key]) for key in keys}

"""The list of checks, and all their measures of one picture."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from attrstudio.attributes.shortcuts import margin
from attrstudio.attributes.shortcuts.checks import (
    background,
    border,
    cast,
    compression,
    exposure,
    grain,
    greyscale,
    mark,
    shape,
    sharpness,
    size,
    vignette,
)
from attrstudio.attributes.shortcuts.sample import Finding, Sample
from attrstudio.attributes.shortcuts.views import Views
from attrstudio.base.arrays import Array
from attrstudio.features.store import stored
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class Check:
    kind: str
    measure: Callable[[Views], Mapping[str, float | Array]]  # each of one shape, whatever the picture
    find: Callable[[Sample], Finding | None]
    explains: tuple[str, ...] = ()  # later kinds whose measures this one moves
    hides_others: bool = False  # later kinds are looked for with this one removed
    moves_margin: bool = False  # it cannot be there if the sides' margins are alike


# Causes come before their effects.
CHECKS = (
    Check("border", border.measure, border.find, hides_others=True),
    Check("size", size.measure, size.find, ("sharpness", "grain")),
    Check("shape", shape.measure, shape.find),
    Check(
        "background",
        background.measure,
        background.find,
        ("grain", "vignette", "cast", "exposure"),
        moves_margin=True,
    ),
    Check("compression", compression.measure, compression.find, ("sharpness", "grain")),
    Check("sharpness", sharpness.measure, sharpness.find, ("grain",)),
    Check("grain", grain.measure, grain.find),
    Check("vignette", vignette.measure, vignette.find, hides_others=True),
    Check("mark", mark.measure, mark.find, hides_others=True),
    Check("greyscale", greyscale.measure, greyscale.find, ("cast", "exposure")),
    Check("cast", cast.measure, cast.find, hides_others=True, moves_margin=True),
    Check("exposure", exposure.measure, exposure.find, moves_margin=True),
)


@dataclass(frozen=True)
class _Measures:
    record: Array  # one structured array, since each array of an entry takes time to read


@stored("shortcuts", 3)
def _measures(picture: Picture) -> _Measures:
    views = Views.of(picture)
    values = {name: np.asarray(value) for check in CHECKS for name, value in check.measure(views).items()}
    values |= margin.measure(views)
    fields = [(name, "u1" if each.dtype == np.uint8 else "f4", each.shape) for name, each in values.items()]
    return _Measures(np.array(tuple(values.values()), fields))


def measure(picture: Picture) -> Array:
    """A record with a field for each measure of every check."""
    return _measures(picture).record

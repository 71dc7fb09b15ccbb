"""From Python's keywords to the settings of learning."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from attrstudio.api.finding import OTHER_PARTS
from attrstudio.attributes.deep.layers import LAYERS
from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.errors import AttrstudioError
from attrstudio.features.cues.own import CueFunction, OwnCue
from attrstudio.features.cues.registry import FAMILIES

OwnCues = Mapping[str, CueFunction]
_LONGEST_NAME = 40


def settings_of(keywords: Mapping[str, Any], cues: OwnCues | None = None) -> LearnSettings:
    # A grid of parameters may hold NumPy's numbers and strings.
    plain = {key: each.item() if isinstance(each, np.generic) else each for key, each in keywords.items()}
    for listed in plain.keys() & {"without", "accept"}:
        plain[listed] = (plain[listed],) if isinstance(plain[listed], str) else tuple(map(str, plain[listed]))
    own = (OwnCue(name).with_function(function) for name, function in checked_cues(cues).items())
    return LearnSettings(**plain, cues=tuple(own))


def checked_cues(cues: OwnCues | None) -> OwnCues:
    """In the order of their names, so that the order given does not change the model."""
    if cues is None:
        return {}
    if not isinstance(cues, Mapping) or not all(map(callable, cues.values())):
        raise AttrstudioError('Give cues as a dictionary of names and functions: cues={"redness": redness}.')
    taken = {*OTHER_PARTS, *LAYERS, *(name for f in FAMILIES for name in (f.name, f.group, *f.by_key))}
    for name in cues:
        if not (isinstance(name, str) and name.strip() and name.isprintable() and len(name) <= _LONGEST_NAME):
            raise AttrstudioError(
                f"A cue's name is one line of 1 to {_LONGEST_NAME} letters, unlike {name!r}."
            )
        if name in taken:
            raise AttrstudioError(f"attrstudio uses the name {name!r} itself. Give your cue another.")
    return {str(name): cues[name] for name in sorted(cues)}

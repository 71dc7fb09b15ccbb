"""Say what a model of the paper's has learnt."""

from collections.abc import Sequence

import numpy as np

from attrstudio.attributes.paper.elements import Form
from attrstudio.attributes.paper.geometry import BINS
from attrstudio.base.arrays import Array
from attrstudio.features.codebook import Codebook
from attrstudio.images.colours import colour_name


def _colours(form: Form, codebook: Codebook) -> str:
    if form.appearance == "general":
        return "any colour" if form.kind == "single" else "any two colours"
    return " and ".join("any colour" if a is None else colour_name(codebook.colour(a)) for a in form.members)


def title_of(form: Form, codebook: Codebook) -> str:
    unit = {"single": "segments", "adjacent": "adjacent pairs", "any": "loose pairs"}[form.kind]
    return f"{unit}, {_colours(form, codebook)}"


def sentence_of(
    form: Form, codebook: Codebook, distributions: Array, backgrounds: Array, active: Sequence[int]
) -> str:
    words: dict[str, list[str]] = {slot.group: [] for slot in form.slots}
    for index in sorted(active):
        excess = np.maximum(distributions[index] - backgrounds[index], 0)
        third = int(excess.reshape(3, BINS // 3).sum(axis=1).argmax())
        words[form.slots[index].group].append(form.slots[index].cue.words[third])
    colours = _colours(form, codebook)
    if form.kind == "single":
        shape = ", ".join(words["Segment"])
        if form.first is None:
            return f"{shape or 'large, even'} segments, in any colour.".capitalize()
        return (
            f"{shape}, {colours} segments." if shape else f"{colours} segments, of any shape."
        ).capitalize()
    parts = [
        "Pairs of adjacent segments" if form.kind == "adjacent" else "Pairs of segments that need not touch"
    ]
    first, second = (" and ".join(words[group]) for group in ("Segment 1", "Segment 2"))
    if first and first == second:
        parts.append(f"both {first}")
    elif first and second:
        parts += [f"the first {first}", f"the second {second}"]
    elif first or second:
        parts.append(f"one of them {first or second}")
    return ", ".join([*parts, *words["Layout"], f"in {colours}."])

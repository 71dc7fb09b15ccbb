"""Say what a refined model has learnt."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from attrstudio.attributes.contract import LearntCue
from attrstudio.attributes.refined.catalogue import BINS, CUES, FAMILY_ORDER
from attrstudio.base.arrays import Array
from attrstudio.images.colours import colour_name

_CENTRES = (np.arange(BINS) + 0.5) / BINS
_MOST_WORDS = 4


def title_of(keys: Sequence[str]) -> str:
    return " + ".join(f for f in FAMILY_ORDER if any(CUES[key].family == f for key in keys)) or "no cues"


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _colour(cues: Mapping[str, LearntCue]) -> str:
    """The name of the foreground's commonest hue, at its mean saturation and lightness."""
    hue = cues["hue"].foreground
    around = (hue.argmax() + np.array([-1, 0, 1])) % BINS
    angle = np.angle(hue[around] @ np.exp(2j * np.pi * _CENTRES[around]), deg=True) % 360
    saturation, lightness = (cues[key].foreground @ _CENTRES for key in ("saturation", "lightness"))
    if hue[around].sum() < 0.5 and saturation > 0.3:
        return "colourful"
    shades = np.c_[np.full(32, angle), np.full(32, saturation), np.linspace(0, 1, 32)].astype(np.float32)
    lab = cv2.cvtColor(cv2.cvtColor(shades[None], cv2.COLOR_HSV2RGB), cv2.COLOR_RGB2Lab)[0]
    nearest = lab[np.abs(lab[:, 0] - 100 * lightness).argmin()]
    return colour_name(nearest * (1, *[cues["chroma"].foreground @ _CENTRES > 0.33] * 2))


def sentence_of(active: Sequence[str], effects: Mapping[str, Array], cues: Sequence[LearntCue]) -> str:
    by_key = {cue.key: cue for cue in cues}
    families = {CUES[key].family for key in active}
    # A word is used only if the foreground leans its way and the model rewards that.
    leanings = {}
    for key in active:
        if CUES[key].family not in ("colour", "deep") and key != "scale":
            change = by_key[key].foreground - by_key[key].background
            if change @ effects[key][(_CENTRES * 256).astype(int)] > 0:
                leanings[key] = change @ _CENTRES
    strongest = sorted(leanings, key=lambda key: -abs(leanings[key]))[:_MOST_WORDS]
    texture, shape = (
        [CUES[k].ends[int(leanings[k] > 0)] for k in strongest if (CUES[k].family == "texture") == textural]
        for textural in (True, False)
    )
    clauses = []
    if texture:
        clauses.append(f"whose texture is {_listed(texture)}")
    if shape:
        clauses.append(f"in segments that are {_listed(shape)}")
    if "deep" in families:
        clauses.append("that look to the network like the patches shown")
    if "colour" in families:
        return f"{_colour(by_key).capitalize()} regions {', '.join(clauses) or 'of any shape or texture'}."
    return f"Regions {', '.join(clauses)}, in any colour." if clauses else "Nothing tells the two sets apart."

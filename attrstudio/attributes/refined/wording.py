"""Say what a refined model has learnt."""

from collections.abc import Iterable, Mapping, Sequence

from attrstudio.attributes.contract import LearntCue
from attrstudio.attributes.refined import constants
from attrstudio.base.arrays import Array
from attrstudio.features.cues.cue import BIN_CENTRES, Family
from attrstudio.features.cues.registry import FAMILIES, family_of


def _families(keys: Iterable[str]) -> list[Family]:
    return [family for family in FAMILIES if family.by_key.keys() & keys]


def title_of(keys: Iterable[str]) -> str:
    return " + ".join(family.name for family in _families(keys)) or "no cues"


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def sentence_of(active: Sequence[str], effects: Mapping[str, Array], cues: Sequence[LearntCue]) -> str:
    by_key, leanings = {cue.key: cue for cue in cues}, {}
    for key in active:
        if "{}" in family_of(key).clause and key not in family_of(key).unspoken:
            # A word is used only if the foreground leans its way and the model rewards that.
            change = by_key[key].foreground - by_key[key].background
            if change @ effects[key][(BIN_CENTRES * 256).astype(int)] > 0:
                leanings[key] = change @ BIN_CENTRES
    words: dict[str, list[str]] = {family.clause: [] for family in _families(active) if family.clause}
    for key in sorted(leanings, key=lambda key: -abs(leanings[key]))[: constants.MOST_WORDS]:
        words[family_of(key).clause].append(by_key[key].ends[int(leanings[key] > 0)])
    clauses = ", ".join(c.format(_listed(listed)) for c, listed in words.items() if listed or "{}" not in c)
    foregrounds = {cue.key: cue.foreground for cue in cues}
    if adjectives := [family.adjective(foregrounds) for family in _families(active) if family.adjective]:
        return f"{', '.join(adjectives).capitalize()} regions {clauses or 'of any shape or texture'}."
    return f"Regions {clauses}, in any colour." if clauses else "Nothing tells the two sets apart."

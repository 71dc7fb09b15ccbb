"""Say what a refined model has learnt."""

from collections.abc import Iterable, Mapping, Sequence

from attrstudio.attributes.contract import LearntCue
from attrstudio.attributes.refined import constants
from attrstudio.base.arrays import Array
from attrstudio.features.cues.cue import BIN_CENTRES, Family
from attrstudio.features.cues.registry import FAMILIES, family_of, is_built_in


def _families(keys: Iterable[str]) -> list[Family]:
    keys = list(keys)
    own = [family_of(key) for key in sorted(keys) if not is_built_in(key)]
    return [family for family in FAMILIES if family.by_key.keys() & keys] + own


def title_of(keys: Iterable[str]) -> str:
    return " + ".join(family.name for family in _families(keys)) or "no cues"


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _share_of(family: Family, shares: Mapping[str, float]) -> float:
    return sum(share for key, share in shares.items() if key in family.by_key)


def _leanings(
    active: Sequence[str], effects: Mapping[str, Array], cues: Mapping[str, LearntCue]
) -> dict[str, float]:
    """How far the foreground lies above the background, in the cues that reward it for that."""
    changes = {
        key: cues[key].foreground - cues[key].background for key in active if not family_of(key).networks
    }
    return {
        key: float(change @ BIN_CENTRES)
        for key, change in changes.items()
        if key not in family_of(key).unspoken and change @ effects[key][(BIN_CENTRES * 256).astype(int)] > 0
    }


def sentence_of(
    active: Sequence[str],
    effects: Mapping[str, Array],
    cues: Sequence[LearntCue],
    shares: Mapping[str, float] | None,
) -> str:
    """Cues with a real share of the held-out evidence are named; without `shares`, those that lean most."""
    if not active:
        return "Nothing tells the two sets apart."
    by_key, families = {cue.key: cue for cue in cues}, _families(active)
    leanings = _leanings(active, effects, by_key)
    if shares is None:
        named = sorted(leanings, key=lambda key: -abs(leanings[key]))
    else:
        named = [key for key in leanings if shares.get(key, 0) >= constants.REAL_SHARE]
        named.sort(key=lambda key: -shares[key])
    ends = {key: by_key[key].ends[leanings[key] > 0] for key in named}
    words: dict[str, list[str]] = {family.clause: [] for family in families if family.clause}
    for key in [key for key in named if family_of(key).clause][: constants.MOST_WORDS]:
        words[family_of(key).clause].append(ends[key])
    clauses = ", ".join(c.format(_listed(listed)) for c, listed in words.items() if listed or "{}" not in c)
    foregrounds = {cue.key: cue.foreground for cue in cues}
    adjectives = [
        family.adjective(foregrounds, own)
        for family in families
        if family.adjective and (own := {key: end for key, end in ends.items() if key in family.by_key})
    ]
    if adjectives:
        weighty = [
            f.name for f in families if f.clause and _share_of(f, shares or {}) >= constants.REAL_SHARE / 2
        ]
        unnamed = f"of a particular {_listed(weighty)}" if weighty else ""
        rest = clauses or (unnamed if words else "of any shape or texture")
        return f"{', '.join(adjectives).capitalize()} regions {rest}".rstrip() + "."
    if clauses:
        # A user's own cue may well be one of colour.
        colourless = all(is_built_in(key) and not family_of(key).adjective for key in active)
        return f"Regions {clauses}{', in any colour' * colourless}."
    kinds = _listed([family.name for family in families])
    if shares:
        return f"No single cue explains it: it rests on several small differences of {kinds}."
    return f"No cue clearly tells the two sets apart; it guesses from {kinds}."

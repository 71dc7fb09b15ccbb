"""Put what SigLIP 2 sees into words, from a fixed vocabulary whose text vectors are shipped."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.folders import resource
from attrstudio.features.networks.siglip2_text import unit

_MOST_WORDS = 4
_LEAST_FIT = 1.5  # in standard deviations over the vocabulary
_SHARE_OF_BEST = 0.6  # of the first word's fit, which the others must reach
_THING_WEIGHT = 0.7  # "striped" says more than "zebra"
_REGIONS_SHARE = 0.3
_SHUFFLES, _FALSE_ALARMS = 400, 0.02


@dataclass(frozen=True)
class Word:
    text: str
    kind: str  # colour, material, pattern, shape, state or thing
    meaning: int  # the same for words that mean nearly the same


@cache
def listed_words() -> tuple[Word, ...]:
    words, kind = [], ""
    for number, line in enumerate(resource("vocabulary/words.txt").read_text("utf-8").splitlines()):
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            words += [Word(text, kind, number) for text in line.split(", ")]
    return tuple(words)


@cache
def listed_vectors() -> Array:
    """Words × 768: `word_vector` of each listed word, without running the text tower."""
    with np.load(resource("vocabulary/vectors.npz")) as file:
        return unit(file["mean"] + file["offsets"] * file["steps"])


def distinctive(vectors: Array) -> Array:
    """Unit text vectors (... × 768) without what all words share, which some pictures match better."""
    return unit(vectors - listed_vectors().mean(axis=0))


def resembles(positives: Array, negatives: Array, regions: Array | None = None) -> tuple[str, ...]:
    """Up to four words, best first, for what the positives have and the negatives lack; none if it is chance.

    `positives` (n × 768) and `negatives` (m × 768) are SigLIP's pooled vectors. `regions` (k × 768) are the
    cells that a model responds to most: they help to order the words, but cannot bring one in.
    """
    if min(len(positives), len(negatives)) < 2:
        return ()
    words, vectors = listed_words(), distinctive(listed_vectors())
    positives, negatives = unit(positives), unit(negatives)
    lead = vectors @ (positives.mean(axis=0) - negatives.mean(axis=0))
    fit = lead / (lead.std() + 1e-12)
    if regions is not None and len(regions):
        local = vectors @ (unit(regions).mean(axis=0) - negatives.mean(axis=0))
        fit += _REGIONS_SHARE * (local / (local.std() + 1e-12) - fit)
    fit *= [_THING_WEIGHT if word.kind == "thing" else 1 for word in words]

    (candidates,) = np.nonzero(_beyond_chance(positives @ vectors.T, negatives @ vectors.T))
    chosen: list[int] = []
    for index in candidates[np.argsort(-fit[candidates])]:
        if len(chosen) == _MOST_WORDS or fit[index] < max(_LEAST_FIT, _SHARE_OF_BEST * fit[candidates].max()):
            break
        if all(words[index].meaning != words[other].meaning for other in chosen):
            chosen.append(index)
    return tuple(words[index].text for index in chosen)


def _beyond_chance(positives: Array, negatives: Array) -> Array:
    """For two pictures × words arrays of scores, whether each word is higher on the positives.

    A word must beat the best word of nearly every shuffle of the labels (Westfall and Young's maxT, 1993).
    """
    scores = np.vstack([positives, negatives])
    scores = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-6)
    labels = (np.arange(len(scores)) < len(positives)).astype(np.float32)
    shuffled = np.random.default_rng(0).permuted(np.tile(labels, (_SHUFFLES, 1)), axis=1)
    return labels @ scores > np.quantile((shuffled @ scores).max(axis=1), 1 - _FALSE_ALARMS) + 1e-3

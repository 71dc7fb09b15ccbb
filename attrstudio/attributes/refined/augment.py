"""Which positives are pasted into which negatives."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from attrstudio.attributes.training import TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.features.working import working
from attrstudio.images.pasting import paste
from attrstudio.images.picture import Picture

PASTED = 48
_MOST_COPIES = 4


@dataclass(frozen=True)
class Pasting:
    positive: int  # indices of the training set
    negative: int
    seed: int


def lot(*parts: object) -> int:
    """A random number that depends on these parts alone, so that changing one label changes few choices."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())


def pastings(training: TrainingSet, seed: int) -> list[Pasting]:
    digests = [picture.digest for picture in training.pictures]
    hosts = ~training.positive & training.own
    hosts = np.flatnonzero(hosts if hosts.sum() >= 10 else ~training.positive)
    hosts = sorted(hosts, key=lambda index: lot(seed, digests[index]))[:200]
    copies = [
        (c, lot(seed, c, digests[i]), i)
        for i in np.flatnonzero(training.positive)
        for c in range(_MOST_COPIES)
    ]
    return [
        Pasting(int(index), int(min(hosts, key=lambda host: lot(number, digests[host]))), number)
        for _, number, index in sorted(copies)[:PASTED]
    ]


def pasted(training: TrainingSet, pasting: Pasting) -> tuple[Picture, Array]:
    """The picture, and the mask of its pasted part."""
    return _pasted(training.pictures[pasting.positive], training.pictures[pasting.negative], pasting.seed)


@lru_cache(maxsize=2 * PASTED)
def _pasted(positive: Picture, negative: Picture, seed: int) -> tuple[Picture, Array]:
    rgb, mask = paste(working(positive).rgb, working(negative).rgb, np.random.default_rng(seed))
    return Picture.from_pixels(
        rgb, f"{positive.path.stem} pasted into {negative.path.stem}", positive.store
    ), mask

"""Which positives are pasted into which negatives."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from attrstudio.attributes.refined import constants
from attrstudio.attributes.training import FEW_NEGATIVES, TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.features.working import working
from attrstudio.images.pasting import paste
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class Pasting:
    positive: int  # indices of the training set
    negative: int
    seed: int


def stable_random(*parts: object) -> int:
    """A random number that depends on these parts alone, so that changing one label changes few choices."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())


def pastings(training: TrainingSet, seed: int) -> list[Pasting]:
    digests = [picture.digest for picture in training.pictures]
    hosts = ~training.positive & training.own
    hosts = np.flatnonzero(hosts if hosts.sum() >= FEW_NEGATIVES else ~training.positive)
    hosts = sorted(hosts, key=lambda index: stable_random(seed, digests[index]))[: constants.MOST_HOSTS]
    copies = product(range(constants.MOST_COPIES), np.flatnonzero(training.positive))
    ordered = sorted((copy, stable_random(seed, copy, digests[index]), index) for copy, index in copies)
    return [
        Pasting(int(index), int(min(hosts, key=lambda host: stable_random(number, digests[host]))), number)
        for _, number, index in ordered[: constants.PASTED]
    ]


def pasted(training: TrainingSet, pasting: Pasting) -> tuple[Picture, Array]:
    """The picture, and the mask of its pasted part."""
    return _pasted(training.pictures[pasting.positive], training.pictures[pasting.negative], pasting.seed)


@lru_cache(maxsize=2 * constants.PASTED)
def _pasted(positive: Picture, negative: Picture, seed: int) -> tuple[Picture, Array]:
    rgb, mask = paste(working(positive).rgb, working(negative).rgb, np.random.default_rng(seed))
    name = f"{positive.path.stem} pasted into {negative.path.stem}"
    return Picture.from_pixels(rgb, name, positive.store), mask

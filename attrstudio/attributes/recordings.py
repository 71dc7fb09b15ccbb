"""Frames of one recording are near copies, so they cannot check each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from attrstudio.attributes.training import TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.images.frames import frame_origin
from attrstudio.images.picture import Picture

FEWEST_RECORDINGS = 3  # on a side; with fewer, too little is left to learn from when one is held out
UNTESTED_NOTE = (
    "Frames of one recording are too alike to test each other, so no accuracy is given. "
    f"That takes {FEWEST_RECORDINGS} separate recordings or pictures on each side."
)


def with_recordings_joined(groups: Mapping[str, int], pictures: Iterable[Picture]) -> dict[str, int]:
    """Group numbers by digest, now also shared by all frames of a recording."""
    joined, firsts = DisjointSet(groups.values()), dict[str, int]()
    for picture in pictures:
        if (origin := frame_origin(picture)) and (group := groups.get(picture.digest)) is not None:
            joined.merge(firsts.setdefault(origin.recording, group), group)
    return {digest: joined[group] for digest, group in groups.items()}


def one_frame_each(pictures: Iterable[Picture]) -> list[Picture]:
    """Without the further frames of any recording, for a test that takes its pictures to be independent."""
    kept: dict[object, Picture] = {}
    for picture in pictures:
        kept.setdefault(origin.recording if (origin := frame_origin(picture)) else picture, picture)
    return list(kept.values())


def recording_weights(training: TrainingSet) -> Array:
    """One for each picture: the frames of a recording on one side together weigh 1, as other pictures do."""
    keys = [
        (origin.recording, positive) if (origin := frame_origin(picture)) else row
        for row, (picture, positive) in enumerate(zip(training.pictures, training.positive, strict=True))
    ]
    counts = Counter(keys)
    return np.array([1 / counts[key] for key in keys])


def in_stretches(training: TrainingSet, groups: Array, count: int) -> Array | None:
    """The groups with each recording cut into `count` unbroken stretches, or None if it can stay whole.

    Stretches are good enough to choose cues and a threshold by, but they measure no accuracy.
    """
    recordings = defaultdict(list)
    for row, picture in enumerate(training.pictures):
        if origin := frame_origin(picture):
            recordings[bool(training.positive[row]), origin.recording].append((origin.milliseconds, row))
    sides = (training.own & (training.positive == side) for side, _ in recordings)
    if all(len(set(groups[side])) >= FEWEST_RECORDINGS for side in sides):
        return None
    groups = groups.copy()
    for frames in recordings.values():
        rows = [row for _, row in sorted(frames)]
        groups[rows] = groups.max() + 1 + np.arange(len(rows)) * count // len(rows)
    return groups

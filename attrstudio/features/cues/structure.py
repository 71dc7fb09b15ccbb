"""What the families of shape, layout and repetition measure, in one pass over a picture's segments."""

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.cues.cue import Cue, CueBytes, Family, as_bytes
from attrstudio.features.segments import Segments, segments
from attrstudio.features.store import stored
from attrstudio.features.superpixels import superpixels
from attrstudio.images.picture import Picture

SHAPE = ("elongation", "curvedness", "compactness", "raggedness", "area")
LAYOUT = ("parallel", "relative_area", "edge_contrast", "enclosure", "neighbour_shape")
REPETITION = ("twins", "aligned_twins", "neighbour_twins")
_MOST_SEGMENTS = 1500  # that count as twins; comparing them is quadratic


def segment_family(name: str, version: int, *words: tuple[str, str, str, str]) -> Family:
    cues = tuple(Cue(*each) for each in words)
    return Family(name, version, cues, _read, "in segments that are {}", group="segments")


def _read(picture: Picture, rows: Array | slice) -> dict[str, Array]:
    return dict(zip((*SHAPE, *LAYOUT, *REPETITION), structure_cues(picture).values[rows].T, strict=True))


@stored("structure", 3)
def structure_cues(picture: Picture) -> CueBytes:
    """`SHAPE`, `LAYOUT` and `REPETITION`, of each superpixel's main segment."""
    return CueBytes(as_bytes(segment_cues(segments(picture))[main_segments(picture)]))


def main_segments(picture: Picture) -> Array:
    """The segment that covers most of each superpixel."""
    regions = superpixels(picture)
    return _majority(regions.labels, len(regions.areas), segments(picture).labels)


def segment_cues(found: Segments) -> Array:
    """segments × (`SHAPE`, `LAYOUT`, `REPETITION`), each from about 0 to 1."""
    count = len(found.areas)
    here, there = np.r_[found.pairs, found.pairs[:, ::-1]].T
    borders = np.r_[found.borders, found.borders]
    outline = np.maximum(np.bincount(here, borders, count), 1)

    def along_outline(values: Array) -> Array:
        return np.bincount(here, borders * values, count) / outline

    roundness = np.sqrt(np.maximum(found.elongation, 0))
    longest = np.zeros(count)
    np.maximum.at(longest, here, borders)
    forms = np.c_[np.log(found.areas) / 0.7, roundness / 0.2, found.compactness / 0.2, found.colours / 14]
    reach = 10 + 4 * np.sqrt(found.areas * found.labels.size)
    among = np.argsort(-found.areas, kind="stable")[:_MOST_SEGMENTS]
    twins = np.log1p(_twins(forms, found.centres, reach, found.orientations, among)) / np.log(20)
    direction = np.cos(2 * found.relative_orientation(here, there)) * (
        1 - np.maximum(roundness[here], roundness[there])
    )
    return np.c_[
        roundness,
        found.curvedness,
        found.compactness,
        (found.fractal - 1) / 0.27,
        1 + np.log10(found.areas) / 4,
        (along_outline(direction) + 0.5) / 1.5,
        0.5 + along_outline(found.relative_area(here, there)) / 14,
        np.sqrt(along_outline(np.linalg.norm(found.colours[here] - found.colours[there], axis=1)) / 100),
        longest / outline,
        along_outline(found.compactness[there]),
        twins,
        along_outline(twins[there, 0]),
    ]


@kernel
def _twins(forms: Array, centres: Array, reach: Array, orientations: Array, among: Array) -> Array:
    """How many nearby segments are alike in colour and shape, and how many also point the same way."""
    counts = np.zeros((len(forms), 2))
    for one in among:
        for other in among:
            apart = (centres[one, 0] - centres[other, 0]) ** 2 + (centres[one, 1] - centres[other, 1]) ** 2
            if one != other and apart < reach[one] ** 2:
                unlike = 0.0
                for column in range(forms.shape[1]):
                    unlike += (forms[one, column] - forms[other, column]) ** 2
                if unlike < 10:
                    counts[one, 0] += np.exp(-unlike / 2)
                    turn = np.sin(orientations[one] - orientations[other])
                    counts[one, 1] += np.exp(-unlike / 2 - turn * turn / 0.08) * (forms[one, 1] < 3)
    return counts


@kernel
def _majority(labels: Array, count: int, others: Array) -> Array:
    """For each region, the label of `others` that covers most of it."""
    votes = np.zeros((count, int(others.max()) + 1), np.uint16)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            votes[labels[y, x], others[y, x]] += 1
    return np.array([row.argmax() for row in votes])

"""Find copies of a picture that were rescaled or saved again. Recoloured and grey versions are no copies.

A k-d tree over coarse colours proposes a few neighbours per picture, and a finer comparison decides.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from attrstudio.base.arrays import Array
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, counted, ignore, span
from attrstudio.features.store import stored
from attrstudio.features.working import to_lab, working
from attrstudio.images.find import Skipped, attempt
from attrstudio.images.picture import Picture

_SIDE = 48
_NEIGHBOURS = 8
_COARSE_RADIUS = 8.0  # in CIELAB units, over the 15 coarse values
_MAX_ASPECT_CHANGE = 0.06  # in log units
_MAX_LIGHTNESS_CHANGE = 14.0  # anywhere in the picture
_MAX_CHROMA_CHANGE = 12.0
_MIN_DETAIL_CORRELATION = 0.85
_STAGE = "Looking for duplicates"


@dataclass(frozen=True)
class Fingerprint:
    lightness: Array  # 48 × 48, float16, slightly blurred so that resampling leaves no trace
    chroma: Array  # 12 × 12 × 2, float16
    coarse: Array  # 3 × 3 lightness, then the mean a and b of three bands
    size: Array  # upright width and height of the original
    spread: Array  # the widest range of a colour channel, from 0 to 255


@stored("fingerprint", 1)
def fingerprint(picture: Picture) -> Fingerprint:
    rgb = working(picture).rgb
    lab = to_lab(cv2.resize(rgb, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA))
    cells = cv2.resize(lab, (3, 3), interpolation=cv2.INTER_AREA)
    return Fingerprint(
        cv2.GaussianBlur(lab[..., 0], (0, 0), 0.8).astype(np.float16),
        cv2.resize(lab, (_SIDE // 4, _SIDE // 4), interpolation=cv2.INTER_AREA)[..., 1:].astype(np.float16),
        np.r_[cells[..., 0].ravel(), cells[..., 1:].mean(axis=1).ravel()],
        np.array(picture.size()),
        np.array(max(np.ptp(channel) for channel in cv2.split(rgb))),
    )


def duplicate_groups(
    pictures: Iterable[Picture], observer: Observer = ignore, executor: Executor = LOCAL
) -> dict[str, int]:
    """A number for each digest, shared by copies of one picture alone. An unreadable file has its own."""
    distinct = list(dict.fromkeys(pictures))
    measured = counted(
        executor.map(partial(attempt, fingerprint), distinct), len(distinct), _STAGE, span(observer, 0, 0.9)
    )
    readable = {index: found for index, found in enumerate(measured) if not isinstance(found, Skipped)}
    firsts = _first_copies(list(readable.values()), span(observer, 0.9, 1))
    indices = list(readable)
    numbers = {index: indices[first] for index, first in zip(indices, firsts, strict=True)}
    return {picture.digest: numbers.get(index, index) for index, picture in enumerate(distinct)}


def are_copies(first: Fingerprint, second: Fingerprint) -> bool:
    (width, height), (other_width, other_height) = first.size, second.size
    if abs(np.log(width * other_height / (height * other_width))) > _MAX_ASPECT_CHANGE:
        return False
    one, other = first.lightness.astype(np.float32), second.lightness.astype(np.float32)
    if np.abs(one - other).max() > _MAX_LIGHTNESS_CHANGE:
        return False
    if np.linalg.norm(first.chroma.astype(np.float32) - second.chroma, axis=2).max() > _MAX_CHROMA_CHANGE:
        return False
    # Two fine patterns or faint drawings can agree in all the above. Copies also agree in their detail.
    one, other = (plane - cv2.GaussianBlur(plane, (0, 0), 3) for plane in (one, other))
    energy = np.linalg.norm(one) * np.linalg.norm(other)
    return bool(energy > 1 and np.vdot(one, other) > _MIN_DETAIL_CORRELATION * energy)


def _first_copies(prints: Sequence[Fingerprint], observer: Observer) -> list[int]:
    """For each fingerprint, the lowest index among its copies."""
    copies = DisjointSet(range(len(prints)))
    remaining = list(range(len(prints)))
    done = 0.0
    # Many copies of one picture crowd out each other's neighbours, so search again with one of each group.
    while len(remaining) > 1:
        coarse = np.array([prints[index].coarse for index in remaining])
        _, near = KDTree(coarse).query(coarse, _NEIGHBOURS + 1, distance_upper_bound=_COARSE_RADIUS)
        rows = zip(remaining, near.tolist(), strict=True)
        for index, row in counted(rows, len(remaining), _STAGE, span(observer, done, (1 + done) / 2)):
            for other in (remaining[place] for place in row if place < len(remaining)):
                if not copies.connected(index, other) and are_copies(prints[index], prints[other]):
                    copies.merge(index, other)
        if copies.n_subsets == len(remaining):
            break
        remaining, done = sorted(min(group) for group in copies.subsets()), (1 + done) / 2
    firsts = {copies[index]: index for index in remaining}
    return [firsts[copies[index]] for index in range(len(prints))]

"""Find copies of a picture that were rescaled, saved again, mirrored or cropped. Recoloured ones are none.

A k-d tree over coarse colours proposes whole copies, shared blobs propose crops, and the pixels decide.
"""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from cachetools import LRUCache, cached
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from attrstudio.base.arrays import Array
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, Progress, counted, ignore, span
from attrstudio.features.keypoints import keypoints, overlays
from attrstudio.features.store import stored
from attrstudio.features.working import to_lab, working
from attrstudio.images.find import Skipped, attempt
from attrstudio.images.picture import Picture

_SIDE, _CROP_SIDE = 64, 32
_NEIGHBOURS = 8
_COARSE_RADIUS = 8.0  # in CIELAB units, over the 15 coarse values
_MAX_ASPECT_CHANGE = 0.06  # in log units
_MAX_LIGHTNESS_CHANGE = 14.0  # anywhere in the picture
_MAX_CHROMA_CHANGE = 12.0
_MIN_DETAIL_CORRELATION, _MIN_CROP_CORRELATION = 0.85, 0.93
_MIN_SHARED = 0.25, 0.8  # what the common part of two crops covers of the one and of the other
_STAGE = "Looking for duplicates"


@dataclass(frozen=True)
class Fingerprint:
    lightness: Array  # 64 × 64, uint8, from 0 to 250
    chroma: Array  # 32 × 32 × 2, int8
    coarse: Array  # 3 × 3 lightness, made the same for a mirror image, then the mean a and b of three bands
    size: Array  # upright width and height of the original
    places: Array  # of its blobs; see `keypoints`
    looks: Array


@stored("fingerprint", 2)
def fingerprint(picture: Picture) -> Fingerprint:
    rgb = working(picture).rgb
    lab = to_lab(cv2.resize(rgb, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA))
    cells = cv2.resize(lab, (3, 3), interpolation=cv2.INTER_AREA)
    left, middle, right = cells[..., 0].T
    chroma = cv2.resize(lab, (_SIDE // 2, _SIDE // 2), interpolation=cv2.INTER_AREA)[..., 1:]
    return Fingerprint(
        np.rint(2.5 * lab[..., 0]).astype(np.uint8),
        np.rint(chroma).astype(np.int8),
        np.r_[np.minimum(left, right), middle, np.maximum(left, right), cells[..., 1:].mean(axis=1).ravel()],
        np.array(picture.size()),
        *keypoints(rgb),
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
    digests = tuple(distinct[index].digest for index in readable)
    firsts = _first_copies_of(digests, list(readable.values()), span(observer, 0.9, 1))
    indices = list(readable)
    numbers = {index: indices[first] for index, first in zip(indices, firsts, strict=True)}
    return {picture.digest: numbers.get(index, index) for index, picture in enumerate(distinct)}


@cached(LRUCache(2), lambda digests, *_: digests, threading.Lock())
def _first_copies_of(digests: tuple[str, ...], prints: list[Fingerprint], observer: Observer) -> list[int]:
    """Kept, since a changed label leaves the pictures as they were."""
    return first_copies(prints, observer)


def _are_whole_copies(first: Fingerprint, second: Fingerprint) -> bool:
    (width, height), (other_width, other_height) = first.size, second.size
    if abs(np.log(width * other_height / (height * other_width))) > _MAX_ASPECT_CHANGE:
        return False
    # Slightly blurred, so that resampling leaves no trace.
    one, other = (cv2.GaussianBlur(p.lightness / np.float32(2.5), (0, 0), 1.1) for p in (first, second))
    for step in (1, -1):
        if _same_lightness(one, other[:, ::step], _MIN_DETAIL_CORRELATION):
            return _same_colours(first.chroma, second.chroma[:, ::step])
    return False


def _are_crops(first: Fingerprint, second: Fingerprint, scale: Array, shift: Array) -> bool:
    """Whether they agree where they overlap, if a point p of the first lies at p · scale + shift."""
    extent, other_extent = (each.size / each.size.max() for each in (first, second))
    box = ((np.array([[0, 0], other_extent]) - shift) / scale).clip(0, extent)
    boxes = box / extent, (box * scale + shift) / other_extent
    if (np.sort([abs(np.prod(end - start)) for start, end in boxes]) < _MIN_SHARED).any():
        return False
    one, other = (_cut(p.lightness, b) / np.float32(2.5) for p, b in zip((first, second), boxes, strict=True))
    # The blobs' places are too rough for a comparison pixel by pixel. It fails on unlike pictures.
    with suppress(cv2.error):
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-4
        _, warp = cv2.findTransformECC(one, other, np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE, stop)
        if np.abs(warp[:, :2] - np.eye(2)).max() < 0.1:
            inner = np.s_[2:-2, 2:-2]
            return _same_lightness(one[inner], _warped(other, warp)[inner], _MIN_CROP_CORRELATION) and (
                _same_colours(
                    _cut(first.chroma, boxes[0])[inner], _warped(_cut(second.chroma, boxes[1]), warp)[inner]
                )
            )
    return False


def _cut(plane: Array, box: Array) -> Array:
    """The part of a square array between two corners (2 × 2 shares of its side), at `_CROP_SIDE`."""
    start, end = box * len(plane)
    step = (end - start) / _CROP_SIDE
    across, down = np.sqrt(np.maximum((1.1 * step) ** 2 - 0.1, 0.1))  # equally sharp at any scale
    blurred = cv2.GaussianBlur(plane.astype(np.float32), (0, 0), across, sigmaY=down)
    return _warped(blurred, np.column_stack([np.diag(step), start + step / 2 - 0.5]))


def _warped(plane: Array, warp: Array) -> Array:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, warp, (_CROP_SIDE, _CROP_SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _same_lightness(one: Array, other: Array, least_correlation: float) -> bool:
    if np.abs(one - other).max() > _MAX_LIGHTNESS_CHANGE:
        return False
    # Two fine patterns or faint drawings can agree in that. Copies also agree in their detail.
    one, other = (plane - cv2.GaussianBlur(plane, (0, 0), 4) for plane in (one, other))
    energy = np.linalg.norm(one) * np.linalg.norm(other)
    return bool(energy > 2 and np.vdot(one, other) > least_correlation * energy)


def _same_colours(one: Array, other: Array) -> bool:
    change = cv2.resize(one.astype(np.float32) - other, (12, 12), interpolation=cv2.INTER_AREA)
    return bool(np.linalg.norm(change, axis=2).max() <= _MAX_CHROMA_CHANGE)


def first_copies(prints: Sequence[Fingerprint], observer: Observer) -> list[int]:
    """For each fingerprint, the lowest index among its copies."""
    copies = DisjointSet(range(len(prints)))
    remaining = _join_whole_copies(prints, copies, span(observer, 0, 0.4))
    blobs = [prints[index].places for index in remaining], [prints[index].looks for index in remaining]
    for first, second, scale, shift in overlays(*blobs, span(observer, 0.4, 0.95)):
        observer(Progress(_STAGE, 0.95))
        one, other = remaining[first], remaining[second]
        if not copies.connected(one, other) and _are_crops(prints[one], prints[other], scale, shift):
            copies.merge(one, other)
    firsts = {copies[index]: index for index in reversed(remaining)}
    return [firsts[copies[index]] for index in range(len(prints))]


def _join_whole_copies(prints: Sequence[Fingerprint], copies: DisjointSet, observer: Observer) -> list[int]:
    """Returns the lowest index of each group, in order."""
    remaining = list(range(len(prints)))
    done = 0.0
    # Many copies of one picture crowd out each other's neighbours, so search again with one of each group.
    while len(remaining) > 1:
        coarse = np.array([prints[index].coarse for index in remaining])
        _, near = KDTree(coarse).query(coarse, _NEIGHBOURS + 1, distance_upper_bound=_COARSE_RADIUS)
        rows = zip(remaining, near.tolist(), strict=True)
        for index, row in counted(rows, len(remaining), _STAGE, span(observer, done, (1 + done) / 2)):
            for other in (remaining[place] for place in row if place < len(remaining)):
                if not copies.connected(index, other) and _are_whole_copies(prints[index], prints[other]):
                    copies.merge(index, other)
        if copies.n_subsets == len(remaining):
            break
        remaining, done = sorted(min(group) for group in copies.subsets()), (1 + done) / 2
    return remaining

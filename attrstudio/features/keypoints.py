"""Blobs that a picture shares with its crops and mirror images, and how two pictures lie on each other."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy.fft import dctn

from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer
from attrstudio.features.neighbours import nearest

_SIDE, _MOST, _PATCH = 96, 48, 16
_REACH = 1.75  # half a patch's side, in blob diameters
_ROWS, _COLUMNS = np.divmod(np.arange(1, 25), 5)  # the cosine frequencies that describe a patch
_ODD = _COLUMNS % 2 == 1  # these change their sign in a mirror
_LEAST_COSINE, _LEAST_MATCHES = 0.85, 3


def keypoints(rgb: Array) -> tuple[Array, Array]:
    """Blobs × 3: x, y and diameter, as shares of the long side. Blobs × 24: int8, the same in a mirror."""
    scale = _SIDE / max(rgb.shape[:2])
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    size = np.array([round(grey.shape[1] * scale), round(grey.shape[0] * scale)])
    grey = cv2.resize(grey, size.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    found = cv2.SIFT.create(0, 3, 0.02, 10, 1.6, True).detect(grey, None)
    blobs = np.unique(
        np.array([(*b.pt, b.size, b.response) for b in found], np.float32).reshape(-1, 4), axis=0
    )
    room = np.minimum(blobs[:, :2], size - 1 - blobs[:, :2]).min(axis=1)
    blobs = blobs[room > 0.8 * _REACH * blobs[:, 2]]
    blobs = blobs[np.argsort(-blobs[:, 3] * np.sqrt(blobs[:, 2]))[:_MOST]]
    if not len(blobs):
        return np.zeros((0, 3), np.float32), np.zeros((0, len(_ODD)), np.int8)
    grid = np.linspace(-_REACH, _REACH, _PATCH, dtype=np.float32)
    x, y, diameter = blobs.T[:3, :, None, None]
    across, down = (
        each.reshape(-1, _PATCH)
        for each in np.broadcast_arrays(x + diameter * grid, y + diameter * grid[:, None])
    )
    patches = cv2.remap(
        grey.astype(np.float32), across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    # Every blob has strong low frequencies, so the higher ones tell blobs apart.
    looks = dctn(patches.reshape(-1, _PATCH, _PATCH), axes=(1, 2))[:, _ROWS, _COLUMNS] * np.hypot(
        _ROWS, _COLUMNS
    )
    looks[:, _ODD] *= np.where(looks[:, _ODD].sum(axis=1, keepdims=True) < 0, -1, 1)
    looks *= 127 / np.linalg.norm(looks, axis=1, keepdims=True).clip(1e-6)
    places = np.column_stack([(blobs[:, :2] + 0.5) / size * rgb.shape[1::-1] * scale, blobs[:, 2]]) / _SIDE
    return places.astype(np.float32), np.rint(looks).astype(np.int8)


def overlays(
    places: Sequence[Array], looks: Sequence[Array], observer: Observer
) -> Iterator[tuple[int, int, Array, Array]]:
    """Pairs of pictures whose blobs agree: a point p of the first lies at p · scale + shift in the second.

    Scale and shift have an x and a y. The scale's x is negative for a mirror image.
    """
    owners = np.repeat(np.arange(len(places)), [len(each) for each in places])
    if not len(owners):
        return
    blobs = np.concatenate(places)
    others, cosines = nearest(np.concatenate(looks) / np.float32(127), 3, 32, 6, observer)
    one, column = np.nonzero((cosines > _LEAST_COSINE) & (owners[others] != owners[:, None]))
    other = others[one, column]
    # np.unique would hash them, and hold the GIL for longer than the window can wait.
    matched = np.sort(np.minimum(one, other) * len(owners) + np.maximum(one, other))
    one, other = np.divmod(matched[np.diff(matched, prepend=-1) > 0], len(owners))
    order = np.argsort(pairs := owners[one] * len(places) + owners[other], kind="stable")
    pairs, starts, counts = np.unique(pairs[order], return_index=True, return_counts=True)
    for pair, start, count in np.column_stack([pairs, starts, counts])[counts >= _LEAST_MATCHES].tolist():
        matches = order[start : start + count]
        if fitted := _fit(blobs[one[matches]], blobs[other[matches]]):
            yield pair // len(places), pair % len(places), fitted[0], fitted[1]


def _fit(one: Array, other: Array) -> tuple[Array, Array] | None:
    """Each match (matches × 3 twice) predicts the rest. Least squares on those that the best one gets."""
    zoom, signs = other[:, 2] / one[:, 2], np.array([[1, 1], [-1, 1]])
    steps = (one[:, :2] - one[:, None, :2]) * zoom[:, None, None]
    misses = np.linalg.norm(steps * signs[:, None, None] - (other[:, :2] - other[:, None, :2]), axis=3)
    follows = (misses < 0.015 + 0.12 * np.linalg.norm(steps, axis=2)) & (
        np.abs(np.log(zoom / zoom[:, None])) < 0.25
    )
    mirrored, best = divmod(int(follows.sum(axis=2).argmax()), len(one))
    source, target = one[follows[mirrored, best], :2] * signs[mirrored], other[follows[mirrored, best], :2]
    centred = source - source.mean(axis=0)
    if len(source) < _LEAST_MATCHES or np.ptp(source, axis=0).max() < 0.1:
        return None
    scale = np.vdot(centred, target) / np.vdot(centred, centred)
    return (scale * signs[mirrored], target.mean(axis=0) - scale * source.mean(axis=0)) if scale > 0 else None

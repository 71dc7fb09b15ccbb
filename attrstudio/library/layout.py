"""Lay a collection out in a plane, with like pictures near each other."""

import numpy as np
from threadpoolctl import threadpool_limits

from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, Progress, ignore
from attrstudio.features.networks.siglip2_text import unit
from attrstudio.library.contents import Contents

_LANDMARKS, _CHANNELS, _NEIGHBOURS, _BATCH = 1000, 48, 5, 2000
_STAGE = "Laying out the map"


def layout(contents: Contents, observer: Observer = ignore) -> Array:
    """Pictures × 2 float32 places from 0 to 1, by picture number. The same contents give the same map.

    t-SNE (van der Maaten and Hinton 2008) places up to a thousand landmarks, and every other picture goes
    among its nearest ones. So the time grows only in proportion to the collection.
    """
    from sklearn.manifold import TSNE

    observer(Progress(_STAGE, 0.0))
    chosen = contents.spread(_LANDMARKS)
    vectors = contents.vectors(chosen)
    if len(chosen) < 4 or (vectors == vectors[0]).all():
        turns = 2 * np.pi * np.arange(len(contents), dtype=np.float32) / max(len(contents), 1)
        return (1 + np.c_[np.cos(turns), np.sin(turns)]) / 2
    centre = vectors.mean(axis=0)
    axes = np.linalg.svd(vectors - centre, full_matrices=False)[2][:_CHANNELS].T
    landmarks = unit((vectors - centre) @ axes)
    observer(Progress(_STAGE, 0.1))
    with threadpool_limits(1, "openmp"):  # its threads would spin against those that are indexing
        anchors = TSNE(perplexity=min(30, len(chosen) / 4), max_iter=500, random_state=0).fit_transform(
            landmarks
        )
    places = np.empty((len(contents), 2), np.float32)
    for start in range(0, len(contents) if len(contents) > len(chosen) else 0, _BATCH):
        observer(Progress(_STAGE, 0.5 + start / len(contents) / 2))
        batch = slice(start, start + _BATCH)
        places[batch] = _among(unit((contents.vectors(batch) - centre) @ axes) @ landmarks.T, anchors)
    places[chosen] = anchors
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    return (0.5 + places / max(2 * np.abs(places).max(), 1e-9)).clip(0, 1)


def _among(cosines: Array, anchors: Array) -> Array:
    """Places for pictures × landmarks cosines.

    Neighbours that lie far from the nearest one count for little, or pictures would fall between clusters.
    """
    near = np.argpartition(cosines, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS:]
    likeness = np.take_along_axis(cosines, near, axis=1)
    apart = np.linalg.norm(anchors[near] - anchors[cosines.argmax(axis=1), None], axis=2) / anchors.std()
    weights = np.exp(10 * (likeness - 1)) / (1 + (apart / 0.2) ** 4)
    return (weights[..., None] * anchors[near]).sum(axis=1) / weights.sum(axis=1, keepdims=True)

"""Which class each picture of a many-class set looks like, judged without its own label."""

import numpy as np
from scipy.special import softmax

from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, ignore
from attrstudio.review.review_set import ReviewSet


def classify(
    found: ReviewSet, targets: Array, trusted: Array, observer: Observer = ignore
) -> tuple[Array, Array]:
    """Entries × (classes + 1) twice: what each looks like, and what it is given its label. Last is no class.

    `targets` (entries × classes) has a row of zeros for a picture that teaches nothing.
    """
    sums, counts = targets.T @ found.embeddings, targets.sum(axis=0)
    own = np.einsum("nd,nd->n", found.embeddings, found.embeddings)[:, None] * targets
    scores = (found.embeddings @ sums.T - own) / np.maximum(counts - targets, 1)
    looks = np.pad(softmax(20 * scores, axis=1), ((0, 0), (0, 1)))
    both = looks * np.where(
        np.arange(looks.shape[1]) == found.given[:, None], 0.85, 0.15 / len(found.classes)
    )
    return looks, both / both.sum(axis=1, keepdims=True)

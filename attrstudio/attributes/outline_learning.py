"""Learn from a few masks how the attribute's edges are best drawn."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from attrstudio.attributes.outline import FINE_SIDE, OutlineModel, pixel_features
from attrstudio.base.arrays import Array
from attrstudio.images.overlay import resize_mask
from attrstudio.images.picture import Picture

MOST_MASKS = 10
_SAMPLE, _TESTED = 2000, 60_000  # pixels a picture, to fit and to check
_EVERYWHERE = 0.02  # a far pixel's chance of being sampled, against one near the object
_SHARES = (0.0, 0.5, 1.0)  # of the classifier, against the dense CRF alone
_BIASES = np.array([0, -1, 1, -2, 2, -3, 3.0])
_CHARGE = 0.004  # in IoU, for each unit of share and of bias: few masks can favour anything by chance


def learn_outline(
    examples: Sequence[tuple[Picture, Array, Array]], fine: bool, allow_cancel: Callable[[], object]
) -> tuple[OutlineModel, float]:
    """From pictures, their coarse log odds and their true masks. Also returns the mean held-out IoU.

    A classifier of each pixel's colour and contrast finds rust and cracks, and only harms a ball. So it gets
    the say that serves best on masks that it has not seen.
    """
    rng, samples, tests = np.random.default_rng(0), [], []
    for picture, coarse, mask in examples[:MOST_MASKS]:
        allow_cancel()
        rgb = picture.pixels(FINE_SIDE)
        features = pixel_features(rgb, OutlineModel(fine).fit(picture, coarse))
        truth = resize_mask(mask, (rgb.shape[1], rgb.shape[0]))
        near = cv2.dilate((truth | (features[..., 1] > -0.5)).astype(np.uint8), np.ones((9, 9))).ravel()
        features, truth, chances = features.reshape(truth.size, -1), truth.ravel(), near + _EVERYWHERE
        rows = rng.choice(truth.size, _SAMPLE, p=chances / chances.sum())
        samples.append((features[rows], truth[rows]))
        step = truth.size // _TESTED | 1
        tests.append((features[::step].copy(), truth[::step]))
    overlaps = np.zeros((len(_SHARES), len(_BIASES)))
    for index, (features, truth) in enumerate(tests):
        allow_cancel()
        change = ((features @ _classifier(samples[:index] + samples[index + 1 :], features)) * features).sum(
            1
        )
        for row, share in enumerate(_SHARES):
            found = 4 * features[:, 2] + share * change > -_BIASES[:, None]
            overlaps[row] += (found & truth).sum(1) / np.maximum((found | truth).sum(1), 1) / len(tests)
    merits = overlaps - _CHARGE * (np.array(_SHARES)[:, None] + abs(_BIASES))
    row, column = np.unravel_index(merits.argmax(), merits.shape)
    classifier = _classifier(samples, tests[0][0]) * np.float32(_SHARES[row]) if row else None
    return OutlineModel(fine, float(_BIASES[column]), classifier), float(overlaps[row, column])


def _classifier(samples: Sequence[tuple[Array, Array]], like: Array) -> Array:
    """Q, such that the dense CRF's log odds plus fᵀQf are those of a quadratic logistic regression."""
    quadratic = np.zeros((like.shape[1],) * 2, np.float32)
    truth = np.concatenate([[], *(labels for _, labels in samples)])
    if 0 < truth.sum() < len(truth):
        features, pairs = np.concatenate([each for each, _ in samples]), np.triu_indices(len(quadratic))
        regression = LogisticRegression(C=0.05, solver="newton-cholesky", tol=1e-3)
        regression.fit((features[:, pairs[0]] * features[:, pairs[1]]).astype(float), truth)
        quadratic[pairs] = regression.coef_[0]
        quadratic[0, 0] += regression.intercept_[0]
        quadratic[0, 2] -= 4
    return quadratic

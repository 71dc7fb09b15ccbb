"""The textbook example: grass against cow from two features, as a CRF and as an MRF.

The features are a superpixel's greenness where it is labelled grass, and 1 where neighbours agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from attrstudio.base.arrays import Array
from attrstudio.crf.inference import sum_product
from attrstudio.crf.model import UNLABELLED, Graph, Potentials, Weights
from attrstudio.features.superpixels import Superpixels

TITLES = ("greenness", "agreement")
UNTRAINED = Weights(np.zeros(1), np.zeros((0, 2)), np.zeros(1), np.zeros(0))
_WIDTH = 1 / 6  # of the gap between the two classes' mean greenness, so that both means are saturated
Labelling = tuple[Superpixels, Array]  # each superpixel's class, 0 or 1, or UNLABELLED


def greenness(regions: Superpixels) -> Array:
    """Per superpixel, minus its CIELAB a in tens. The lecture takes the mean green value instead."""
    return -regions.colours[:, 1].astype(float) / 10


@dataclass(frozen=True)
class Greenness:
    """With no bias among the features, greenness is centred, or every superpixel would prefer one class.

    It also saturates. Otherwise a black cow is far weaker evidence than a brown one, and agreement with the
    grass around it overrules that.
    """

    grass: int  # the greener class
    centre: float
    width: float | None  # the feature is tanh((greenness − centre) / width); None leaves it linear

    def graph(self, regions: Superpixels) -> Graph:
        scores = np.zeros((len(regions.areas), 2, 1))
        centred = greenness(regions) - self.centre
        scores[:, self.grass, 0] = np.tanh(centred / self.width) if self.width else centred
        return Graph(scores, np.zeros((len(scores), 0)), regions.pairs, np.ones((len(regions.pairs), 1)))


@dataclass(frozen=True)
class JointModel:
    """The MRF: P(x, y) = P(y) · Π P(greenness | class), with a Gaussian for each class."""

    means: Array
    deviations: Array
    agreement: float
    inference_calls: int

    def potentials(self, regions: Superpixels) -> Potentials:
        """Given the greenness."""
        unary = -0.5 * ((greenness(regions)[:, None] - self.means) / self.deviations) ** 2 - np.log(
            self.deviations
        )
        return Potentials(unary, regions.pairs, np.full(len(regions.pairs), self.agreement), np.zeros((2, 2)))


def fit_greenness(labellings: Sequence[Labelling]) -> Greenness:
    means = [values.mean() for values in _by_class(labellings)]
    return Greenness(int(np.argmax(means)), float(np.mean(means)), _WIDTH * float(np.ptp(means)) + 0.01)


def fit_joint_model(labellings: Sequence[Labelling]) -> JointModel:
    """Maximum likelihood. The Gaussians have a closed form; P(y) has a partition function.

    That does not depend on the picture, so a step needs one inference, on one typical superpixel graph.
    """
    ends = np.vstack([labels[regions.pairs] for regions, labels in labellings])
    ends = ends[(ends != UNLABELLED).all(1)]
    agreeing = ((ends[:, 0] == ends[:, 1]).sum() + 1) / (len(ends) + 2)
    typical = sorted((regions for regions, _ in labellings), key=lambda each: len(each.pairs))[
        len(labellings) // 2
    ]
    edges = len(typical.pairs)
    # Even messages are a fixed point that the symmetric P(y) would never leave, however strong the agreement.
    tilted = np.tile([0.9, 0.1], (2 * edges, 1))

    def loss(weight: Array) -> tuple[float, Array]:
        field = Potentials(
            np.zeros((len(typical.areas), 2)), typical.pairs, np.full(edges, weight[0]), np.zeros((2, 2))
        )
        beliefs = sum_product(field, tilted)
        return beliefs.log_z / edges - weight[0] * agreeing, np.array([beliefs.agreement.mean() - agreeing])

    found = minimize(loss, np.zeros(1), jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    values = _by_class(labellings)
    means, deviations = np.array([(each.mean(), each.std() + 0.01) for each in values]).T
    return JointModel(means.copy(), deviations.copy(), float(found.x[0]), int(found.nfev))


def _by_class(labellings: Sequence[Labelling]) -> list[Array]:
    return [
        np.concatenate([greenness(regions)[labels == c] for regions, labels in labellings]) for c in (0, 1)
    ]

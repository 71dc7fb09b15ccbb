"""Answer strokes at once: after a picture is prepared, each costs one small solve and one inference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from attrstudio.base.arrays import Array
from attrstudio.crf.graphs import class_graph, untrained_weights
from attrstudio.crf.inference import sum_product
from attrstudio.crf.model import UNLABELLED, Potentials, potentials
from attrstudio.crf.segmentation import Segmentation
from attrstudio.crf.segmenter import Contestant, Segmenter
from attrstudio.crf.strokes import Stroke, held_by_strokes
from attrstudio.crf.views import dissimilarity, measure, squared_distances
from attrstudio.images.picture import Picture

_RIDGE = 0.1


@dataclass(frozen=True)
class Canvas:
    regions: Array  # the superpixel of each pixel
    field: Potentials
    unary: Array  # of the model without edges
    likeness: Array  # superpixels × superpixels: a kernel, along which a stroke spreads
    reach: float  # how far, in log odds, a stroke moves a superpixel that looks the same
    known: int  # the model has learnt this many classes; later ones appear only once they are painted
    mrf: Potentials | None = None  # of the lecture's model

    def segment(self, strokes: Sequence[Stroke], by: Contestant = Contestant.CRF) -> Segmentation:
        """The strokes' superpixels are held to their classes.

        The others' scores move by a kernel ridge regression on the errors that the model makes under the
        strokes.
        """
        classes = self.unary.shape[1]
        held = held_by_strokes(strokes, self.regions, classes)
        chosen = np.flatnonzero(held != UNLABELLED)
        possible = (np.arange(classes) < self.known) | np.isin(np.arange(classes), held)
        certain = (held[:, None] == np.arange(classes)).astype(float)
        if possible.sum() < 2:
            return Segmentation(self.regions, certain, strokes=tuple(strokes))
        # What the model gets wrong under the strokes, it probably gets wrong on their look-alikes.
        barred = np.where(possible, 0, -np.inf)
        errors = certain[chosen] - softmax(self.unary[chosen] + barred, 1)
        among = self.likeness[np.ix_(chosen, chosen)] + _RIDGE * np.eye(len(chosen))
        correction = self.reach * self.likeness[:, chosen] @ np.linalg.solve(among, errors) + barred
        field = self.mrf if by == Contestant.MRF and self.mrf else self.field
        unary = self.unary if by == Contestant.WITHOUT_EDGES else field.unary
        field = replace(field, unary=unary + correction).clamped(held)
        if by == Contestant.WITHOUT_EDGES:
            return Segmentation(self.regions, softmax(field.unary, 1), strokes=tuple(strokes))
        beliefs = sum_product(field, tolerance=0.02, sweeps=60)
        return Segmentation(self.regions, beliefs.marginals, beliefs.converged, tuple(strokes))


def class_canvas(segmenter: Segmenter | None, classes: int, picture: Picture) -> Canvas:
    """Without a model, strokes alone decide. `classes` may exceed the model's."""
    measured = measure(picture, bool(segmenter and segmenter.settings.deep))
    regions = measured.regions
    apart = dissimilarity(measured) + squared_distances(regions.centres, regions.centres) / 200**2
    if segmenter is None:
        field = potentials(class_graph(measured, np.zeros((len(apart), classes))), untrained_weights(classes))
        field = replace(field, coupling=2 * field.coupling)
        return Canvas(regions.labels, field, field.unary, np.exp(-0.5 * apart), 6, 0)
    graph, known = segmenter.graph(measured), len(segmenter.classes)

    def widened(field: Potentials) -> Potentials:
        extra = 0, classes - known
        unary = np.pad(field.unary, ((0, 0), extra), "mean")
        return replace(field, unary=unary, table=np.pad(field.table, extra))

    field = widened(potentials(graph, segmenter.weights))
    unary = widened(potentials(graph, segmenter.unary_weights)).unary
    mrf = widened(segmenter.joint.potentials(regions)) if segmenter.joint else None
    return Canvas(regions.labels, field, unary, np.exp(-1.5 * apart), 7, known, mrf)

"""What a word alone says of whether and where, through SigLIP 2's text tower."""

from collections.abc import Sequence

import numpy as np

from attrstudio.attributes.contract import Curve, Snapshot
from attrstudio.attributes.deep import constants, examples
from attrstudio.attributes.deep.detectors import BROAD, PEAK, FittedFilter, Pooling
from attrstudio.attributes.deep.evidence import Locator
from attrstudio.attributes.deep.filters import Filter, top_mean
from attrstudio.attributes.deep.layers import WORDS_CELLS, WORDS_PICTURE
from attrstudio.attributes.deep.model import DeepModel, Detector
from attrstudio.attributes.outline import OutlineModel
from attrstudio.base.arrays import Array
from attrstudio.features.networks.siglip2_text import word_vector
from attrstudio.features.vocabulary import distinctive
from attrstudio.images.picture import Picture

WHOLE = Pooling("as a whole", 0, 1, 1)


def direction_of(words: str) -> Array:
    """A unit vector of 768, to which a picture's or a cell's is the nearer the better the words fit it."""
    return distinctive(word_vector(words))


def word_filters(words: str, pictures: Sequence[Picture], positive: Array) -> list[FittedFilter]:
    """Nothing is fitted but the zero, so every picture counts as held out."""
    fitted = []
    for layer, poolings in ((WORDS_PICTURE, (WHOLE,)), (WORDS_CELLS, (PEAK, BROAD))):
        plain = Filter(layer.key, direction_of(words), 0.0)
        maps = np.array([plain.on(picture) for picture in pictures])
        zero = float(maps[~positive].mean())
        for pooling in poolings:
            evidence = np.array([top_mean(each, pooling.pooled) - zero for each in maps])
            fitted.append(FittedFilter(pooling, plain.scaled(1, -zero), evidence))
    return fitted


def from_words_alone(words: str) -> Snapshot:
    """With no picture to set it by, the threshold is a cosine that suits most words."""
    direction, slope = direction_of(words), constants.SCORE_SLOPE / constants.WORD_SPREAD
    detector = Detector(Filter(WORDS_PICTURE.key, direction, -constants.WORD_CUT).scaled(slope), 1.0)
    where = Filter(WORDS_CELLS.key, direction, -constants.WORD_CUT).scaled(1 / constants.WORD_PEAK)
    locator = Locator((), (where,), constants.CENTRE_WEIGHT, "between classes")
    empty = {key: examples.empty_histograms() for key in (WORDS_PICTURE.key, WORDS_CELLS.key)}
    model = DeepModel((detector,), locator, OutlineModel(), empty, words=words)
    curves = (
        Curve("held-out separation", "It needs pictures.", ()),
        Curve("covered share", "It needs pictures.", ()),
    )
    return Snapshot("Done", model, (), (), curves)

"""An attribute as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from attrstudio.api.attribute_model import AttributeModel, learn_attribute, with_warnings
from attrstudio.api.inputs import Pictures, each_sample, label_meaning_yes
from attrstudio.api.settings import OwnCues, settings_of
from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import centred_on_threshold
from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import LOCAL
from attrstudio.base.settings import describe
from attrstudio.datasets.labelled import LabelledSet


class _BadLabels(AttrstudioError, ValueError):
    """scikit-learn's users expect a ValueError."""


class AttributeClassifier(ClassifierMixin, BaseEstimator):
    """Tells two classes of pictures apart. `X` is a list or an array of paths, arrays or Pillow images.

    The parameters are those of `AttributeModel.learn`. One class has the attribute and the other lacks it.
    Unless `positive_label` or labels such as 0 and 1 say which, both ways are learnt and the better is kept.

    After `fit` it has `classes_`, `positive_label_`, and the `AttributeModel` as `model_`.
    """

    def __init__(
        self,
        *,
        method: str = "refined",
        deep: bool = False,
        words: str = "",
        clutter: bool = True,
        augment: bool = True,
        layout: bool = True,
        geometry: bool = True,
        without: Sequence[str] = (),
        accept: Sequence[str] = (),
        seed: int = 0,
        cues: OwnCues | None = None,
        positive_label: object = None,
    ) -> None:
        self.method, self.deep, self.words = method, deep, words
        self.clutter, self.augment, self.layout, self.geometry = clutter, augment, layout, geometry
        self.without, self.accept, self.seed = without, accept, seed
        self.cues, self.positive_label = cues, positive_label

    def fit(self, X: Pictures, y: Any) -> "AttributeClassifier":
        settings = settings_of({name: getattr(self, name) for name in describe(LearnSettings)}, self.cues)
        classes, numbers = np.unique(column_or_1d(y, warn=True), return_inverse=True)
        if len(labels := classes.tolist()) != 2:
            raise _BadLabels(f"y must have two labels, not {len(labels)}. For more, use OneVsRestClassifier.")
        wanted = label_meaning_yes(labels) if self.positive_label is None else self.positive_label
        if wanted is not None and wanted not in labels:
            raise _BadLabels(f"positive_label is {wanted!r}, but the labels are {labels}.")
        if len(pictures := list(each_sample(X))) != len(numbers):
            raise _BadLabels(f"There are {len(pictures)} pictures and {len(numbers)} labels.")
        sides = [
            [p for p, number in zip(pictures, numbers, strict=True) if number == side] for side in (0, 1)
        ]
        tried = {
            side: learn_attribute(
                LabelledSet.binary(sides[side], sides[1 - side]), settings, str(labels[side])
            )
            for side in ((1, 0) if wanted is None else (labels.index(wanted),))
        }
        best = max(tried, key=lambda side: _merit(tried[side]))
        self.model_ = AttributeModel(with_warnings(tried[best]))
        self.classes_, self.positive_label_ = classes, labels[best]
        return self

    def predict_proba(self, X: Pictures) -> Array:
        """pictures × 2, in the order of `classes_`: the scores, stretched so that the threshold is one half.

        They rank pictures, but are not calibrated.
        """
        check_is_fitted(self)
        model = self.model_._ready()
        chances = centred_on_threshold(np.fromiter(LOCAL.map(model.score, each_sample(X)), float), model)
        columns = np.c_[1 - chances, chances]
        return columns if self.classes_[1] == self.positive_label_ else columns[:, ::-1]

    def predict(self, X: Pictures) -> Array:
        columns, side = self.predict_proba(X), self.classes_.tolist().index(self.positive_label_)
        return self.classes_[np.where(columns[:, side] > 0.5, side, 1 - side)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.classifier_tags.multi_class = False, False
        tags.input_tags.one_d_array = tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags


def _merit(attribute: Attribute) -> tuple[float, float]:
    """Both ways often rank perfectly, and then the one whose cues explain more has the attribute."""
    leader = attribute.history[-1].candidates[:1]
    return round(attribute.report.auc or 0, 2), leader[0].objective if leader else 0

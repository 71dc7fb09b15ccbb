"""`AttributeClassifier` among scikit-learn's tools."""

import pickle
from dataclasses import fields

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from attrstudio import AttributeClassifier, AttributeModel
from attrstudio.attributes.settings import FAMILIES, LearnSettings
from tests.attributes.shapes import learnt, scene

RED = np.arange(12) % 2 == 0
X = np.array([scene("red", present, seed)[0][::2, ::2] for seed, present in enumerate(RED.tolist())])
QUICK = AttributeClassifier(clutter=False, augment=False, without=FAMILIES[1:])

pytestmark = pytest.mark.filterwarnings("ignore:Nothing was found")  # three pictures a side prove little


def test_its_parameters_are_the_settings_with_their_defaults():
    expected = {item.name: item.default for item in fields(LearnSettings)}
    assert AttributeClassifier().get_params() == expected | {"cues": None, "positive_label": None}


@pytest.mark.parametrize("other", ["dull", "tame"])
@pytest.mark.slow
def test_it_finds_which_of_two_labels_has_the_attribute(other):
    y = np.where(RED, "red", other)
    fitted = pickle.loads(pickle.dumps(clone(QUICK).fit(X, y)))
    assert fitted.positive_label_ == "red"
    assert (
        list(fitted.predict(list(X))) == list(y) == list(fitted.classes_[fitted.predict_proba(X).argmax(1)])
    )
    assert fitted.predict_proba(X).sum(axis=1) == pytest.approx(1)


def test_in_a_pipeline_a_grid_and_cross_validation():
    pipeline = make_pipeline(FunctionTransformer(np.fliplr), clone(QUICK))
    grid = GridSearchCV(pipeline, {"attributeclassifier__seed": np.arange(1)}, cv=2, error_score="raise")
    assert grid.fit(X, RED).score(X, RED) == 1
    assert cross_val_score(QUICK, list(X), RED.astype(int), cv=2, scoring="roc_auc").min() > 0.8


@pytest.mark.slow
def test_the_papers_threshold_is_one_half_too():
    classifier, rgb = clone(QUICK), scene("red", True, 1000)[0]
    classifier.model_ = AttributeModel(learnt("red", "paper"))
    classifier.classes_, classifier.positive_label_ = np.array([0, 1]), 1
    threshold, (row,) = classifier.model_.inspect()["threshold"], classifier.model_.score([rgb])
    expected = 0.5 + 0.5 * (row["score"] - threshold) / (1 - threshold)
    assert classifier.predict_proba([rgb])[0, 1] == pytest.approx(expected)


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        QUICK.predict(X)
    with pytest.raises(ValueError, match="two labels, not 3"):
        clone(QUICK).fit(X, np.arange(12) % 3)
    with pytest.raises(ValueError, match="11 pictures and 12 labels"):
        clone(QUICK).fit(X[1:], RED)
    with pytest.raises(ValueError, match="positive_label is 'red'"):
        clone(QUICK).set_params(positive_label="red").fit(X, RED)

"""`evaluate` and `review`, as plain tables."""

import json
import math

import numpy as np
import pytest
from PIL import Image

import attrstudio
from tests.attributes.shapes import learnt, scene
from tests.cleaning.sets import BLUE, RED, blobs, learn_instantly


@pytest.fixture
def model():
    return attrstudio.AttributeModel(learnt("red", "refined"))


def test_evaluate_gives_known_figures_by_model_and_by_picture(model, tmp_path):
    """One of three negatives is one more red picture, so only its pairs can be out of order."""
    for side, present, seeds in (("positive", True, (1000, 1001)), ("negative", False, (1000, 1001))):
        (tmp_path / side).mkdir()
        for seed in seeds:
            Image.fromarray(scene("red", present, seed)[0]).save(tmp_path / side / f"{seed}.png")
    Image.fromarray(scene("red", True, 1002)[0]).save(tmp_path / "negative/wrong.png")
    (tmp_path / "masks").mkdir()
    Image.fromarray(truth := scene("red", True, 1000)[1]).save(tmp_path / "masks/1000.png")
    mask = model.detect(tmp_path / "positive/1000.png").mask
    yes, no = ([row["score"] for row in model.score(tmp_path / side)] for side in ("positive", "negative"))

    first, second = attrstudio.evaluate([model, model], tmp_path)
    assert (first["model"], second["model"]) == ("red 1", "red 2")
    assert first["auc"] == pytest.approx(np.greater.outer(yes, no).mean())
    assert first["accuracy"] == pytest.approx((1 + 2 / 3) / 2)
    assert first["iou"] == pytest.approx((mask & truth).sum() / (mask | truth).sum())
    assert {type(value) for value in first.values()} == {str, float}

    cases = attrstudio.evaluate(
        {"mine": model}, tmp_path / "positive", tmp_path / "negative", by_picture=True
    )
    assert [case["score"] for case in cases] == sorted(yes + no, reverse=True)
    assert all(math.isnan(case["iou"]) and case["model"] == "mine" for case in cases)
    assert json.dumps(cases)


def test_evaluate_warns_of_arrays_that_were_learnt_from(model):
    with pytest.warns(UserWarning, match=r"among the training pictures \(positive 0\)"):
        attrstudio.evaluate(model, [scene("red", True, 0)[0]], [scene("red", False, 1000)[0]])


def test_review_puts_the_wrong_label_first_in_two_sets(monkeypatch):
    learn_instantly(monkeypatch)
    reds, blues = ([blobs(seed + colour[0], colour) for seed in range(6)] for colour in (RED, BLUE))
    rows = attrstudio.review(reds[1:], [*blues, reds[0]])
    assert len(rows) == 12
    assert list(rows[0]) == ["path", "label", "suspicion", "suggestion", "reason"]
    assert (rows[0]["path"], rows[0]["label"], rows[0]["suggestion"]) == (
        "negative 6",
        "negative",
        "positive",
    )
    assert json.dumps(rows)


def test_review_puts_the_wrong_label_first_among_classes():
    colours = {"red": RED, "blue": BLUE, "unsure": (30, 200, 40)}
    table = [(blobs(seed + colour[0], colour), name) for name, colour in colours.items() for seed in range(8)]
    table[-1] = table[-1][0], "red"
    first = attrstudio.review(table)[0]
    assert (first["path"], first["label"], first["suggestion"]) == ("picture 23", "red", "unsure")

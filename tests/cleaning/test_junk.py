import cv2
import numpy as np
import pytest

from attrstudio.attributes.settings import LearnSettings
from attrstudio.cleaning.judge import judge
from attrstudio.cleaning.ranking import rank
from attrstudio.cleaning.review_set import describe_set
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.picture import Picture
from tests.cleaning.sets import BLUE, RED, blobs, learn_instantly


def card(text="picture was removed"):
    return cv2.putText(
        np.full((120, 200, 3), 240, np.uint8), text, (12, 60), 0, 0.5, (90,) * 3, 1, cv2.LINE_AA
    )


def spots():
    rgb = np.full((120, 200, 3), 240, np.uint8)
    for x, y in np.mgrid[10:200:16, 10:120:24].reshape(2, -1).T.tolist():
        cv2.circle(rgb, (x, y), 4, (0, 0, 0), -1)
    return rgb


def described(**classes):
    pictures = {name: tuple(Picture.from_pixels(rgb, name) for rgb in each) for name, each in classes.items()}
    return describe_set(LabelledSet(pictures), False)


@pytest.mark.parametrize(
    ("rgb", "start"),
    [
        (card(), "A card"),
        (blobs(0, RED) // 10, "Very dark"),
        (cv2.GaussianBlur(blobs(0, RED), (0, 0), 3), "Blurred"),
        (np.full((40, 40, 3), 90, np.uint8), "Blank"),
        (blobs(0, RED), ""),
        (spots(), ""),
    ],
)
def test_each_fault_is_named(rgb, start):
    problem = described(only=[rgb]).entries[0].problem
    assert problem.startswith(start) and bool(problem) == bool(start)


def test_a_class_of_dark_pictures_is_no_junk_but_many_copies_of_a_card_are():
    cards = [cv2.resize(card(), None, fx=1 + n / 10, fy=1 + n / 10) for n in range(6)]
    found = described(night=[blobs(n, RED) // 10 for n in range(5)], day=[blobs(9, RED), *cards])
    assert found.faulty.tolist() == [False] * 6 + [True] * 6


def test_a_card_teaches_nothing_as_a_positive_and_is_a_right_negative(monkeypatch):
    calls = learn_instantly(monkeypatch)
    found = described(positive=[blobs(0, RED), card()], negative=[blobs(1, BLUE), card("no such photo here")])
    ranking = rank(found, judge(found, {}, LearnSettings()), {})
    assert (len(calls[0].positives), len(calls[0].negatives)) == (1, 2)
    assert (ranking.suspicion > 0.5).tolist() == [False, True, False, False]
    assert ranking.junk() == [found.entries[1], found.entries[3]]

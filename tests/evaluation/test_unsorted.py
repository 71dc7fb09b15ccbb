from dataclasses import replace

from attrstudio.attributes import learn as learning
from attrstudio.attributes.settings import LearnSettings
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.evaluation import evaluate
from attrstudio.evaluation.ablation import variants
from attrstudio.evaluation.verdict_changes import VerdictChanges
from tests.evaluation.toy import banded, toy_attribute

WORDS = LearnSettings(words="red")


def test_verdicts_are_compared_with_those_of_five_answers_ago():
    changes = VerdictChanges()
    for labels, yes in ((0, 10), (2, 30), (5, 31), (7, 31)):
        changes.add(labels, {str(number): number < yes for number in range(labels, 107)})
    assert changes.changes == [(2, 2, 20, 105), (5, 5, 21, 102), (7, 5, 1, 100)]
    assert [change.is_settled for change in changes.changes] == [False, False, True]
    changes.add(4, {"50": False})  # three answers were undone
    assert changes.changes[1:] == [(4, 4, 0, 1)] and not changes.changes[-1].is_settled


def test_folds_learn_from_unsorted_pictures_but_no_copy_of_a_scored_one(tmp_path, monkeypatch):
    pictures = [banded(tmp_path / f"{number}.png", *[number / 12] * 4) for number in range(12)]
    other, copy = pictures[10:]
    groups = {picture.digest: number for number, picture in enumerate(pictures)} | {copy.digest: 0}
    monkeypatch.setattr(evaluate, "duplicate_groups", lambda *_: groups)
    folds = []
    monkeypatch.setattr(learning, "learn", lambda given, *_: folds.append(given) or toy_attribute())
    training = replace(LabelledSet.binary(pictures[5:10], pictures[:5]), unsorted=(other, copy))
    found = evaluate.cross_validate(WORDS, training)
    assert {case.picture for case in found.cases} == set(pictures[:10]) and len(folds) == 5
    assert all(other in fold.unsorted for fold in folds)
    assert all((copy in fold.unsorted) == (pictures[0] in fold.pictures) for fold in folds)
    assert "no deep cues" not in variants(WORDS, training)
    assert "no deep cues" in variants(WORDS, replace(training, unsorted=()))

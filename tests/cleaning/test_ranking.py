import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import binomtest

from attrstudio.attributes.settings import LearnSettings
from attrstudio.cleaning import queues
from attrstudio.cleaning.audit import draw_sample, errors_found, estimate
from attrstudio.cleaning.judge import Judgement, judge
from attrstudio.cleaning.ranking import rank
from attrstudio.cleaning.review_set import describe_set
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.output import save_pixels
from tests.cleaning.sets import kind, learn_instantly, read_set, write_set


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return describe_set(LabelledSet.binary(*write_set(tmp_path_factory.mktemp("set"))), False)


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    return learn_instantly(monkeypatch)


def named(found, stem):
    return next(entry for entry in found.entries if entry.picture.path.stem == stem)


def kinds(entries):
    return [kind(entry.picture) for entry in entries]


def ranked(found, decisions=None):
    return rank(found, judge(found, decisions or {}, LearnSettings()), decisions or {})


def test_wrong_labels_of_both_folders_come_first_with_a_reason(found):
    ranking = ranked(found)
    assert sorted(kinds(ranking.suspects()[:7])) == ["planted"] + ["sign"] * 6
    assert ranking.reason(named(found, "planted0")) == (
        "Labelled negative, but the model finds the attribute (score 0.90)."
    )


def test_look_alikes_are_the_other_undecided_signs(found):
    decisions = {named(found, "sign1").digest: "negative"}
    group = ranked(found, decisions).look_alikes(named(found, "sign0"), decisions)
    assert kinds(group) == ["sign"] * 5
    assert group[0] is named(found, "sign0")


def test_one_decision_brings_up_look_alikes_that_the_model_trusted(found):
    trusting = Judgement(chances=np.array([[0.8, 0.2, 0], [0.2, 0.8, 0]])[found.given])
    decisions = {named(found, "sign0").digest: "exclude"}
    ranking = rank(found, trusting, decisions)
    assert kinds([entry for entry in ranking.suspects() if entry.digest not in decisions][:5]) == ["sign"] * 5
    assert "You decided against the attribute on 1 look-alike." in ranking.reason(named(found, "sign1"))
    assert kinds(ranking.more_like(named(found, "sign0"), {})) == ["sign"] * 6 + ["red"] * 8


def test_decisions_feed_learning(found, calls):
    flipped, excluded, unsure = (named(found, f"sign{number}") for number in range(3))
    ranked(found, {flipped.digest: "negative", excluded.digest: "exclude", unsure.digest: "unsure"})
    given = calls[-1]
    assert flipped.picture in given.negatives and unsure.picture in given.positives
    assert excluded.picture not in (*given.positives, *given.negatives)
    assert given.trusted == {flipped.digest}


def test_copies_and_faulty_files_are_listed_and_the_counts_add_up(tmp_path, calls):
    write_set(tmp_path, signs=0, planted=0)
    positive, negative = tmp_path / "positive", tmp_path / "negative"
    Image.open(positive / "red0.png").resize((64, 48)).save(negative / "near.jpg", quality=90)
    shutil.copy(positive / "red1.png", negative / "exact.png")
    Image.open(positive / "red2.png").resize((80, 60)).save(positive / "small.png")
    (positive / "broken.png").write_bytes((positive / "red3.png").read_bytes()[:200])
    save_pixels(np.zeros((50, 50, 3), np.uint8), positive / "blank.png")
    save_pixels(np.zeros((1, 1, 3), np.uint8), positive / "tiny.png")
    found = describe_set(LabelledSet.binary(*read_set(tmp_path)), False)
    ranking = ranked(found)
    lists = {
        name: [found.entry(digest).picture.path.stem for digest in digests]
        for name, digests in queues.ranked_queues(ranking).items()
    }
    groups = [[e.picture.path.stem for e in found.versions(named(found, s))] for s in lists["duplicates"]]
    assert groups == [["red0", "near"], ["red1"], ["red2", "small"]]
    assert lists["problems"] == ["broken", "blank", "tiny"]
    assert lists["suspects"][0] == "near" and len(lists["suspects"]) == 21
    assert calls[-1].groups[named(found, "near").digest] == calls[-1].groups[named(found, "red0").digest]
    assert np.isfinite(ranking.suspicion).all()
    for stem, start in {
        "near": "It is also among the positives, as red0.png.",
        "red1": "It is also among the negatives, as exact.png.",
        "small": "It is a smaller copy of red2.png.",
        "broken": "Unreadable: damaged",
        "blank": "Blank",
        "tiny": "Tiny: 1 × 1",
    }.items():
        assert ranking.reason(named(found, stem)).startswith(start)


@given(st.permutations("abcdefghij"), st.integers(0, 9), st.sets(st.sampled_from("abcdefghij")))
def test_a_new_ranking_moves_nothing_near_the_cursor(fresh, place, decided):
    order = list("abcdefghij")

    def pending(digest):
        return digest not in decided

    new = queues.reordered(order, fresh, order[place], pending)
    assert sorted(new) == order and new[: place + 1] == order[: place + 1]
    before, after = (queues.upcoming(o, order[place], pending, queues.AHEAD) for o in (order, new))
    assert before == after


def test_the_rest_of_the_queue_follows_the_new_ranking():
    assert queues.reordered(list("abcdef"), list("fedcba"), "a", lambda _: True) == list("abcfed")


@pytest.mark.parametrize("errors", [0, 3, 10])
def test_the_audit_gives_the_exact_binomial_interval(found, errors):
    sample = draw_sample(found, {}, 0)
    decisions = {
        key: "exclude" if n < errors else found.entry(key).label for n, key in enumerate(sample[:10])
    }
    decisions[sample[15]] = "exclude"  # picked out of turn, so no random draw
    audited = estimate(found, decisions, sample)
    assert (audited.seen, audited.errors) == (10, errors)
    assert (audited.low, audited.high) == pytest.approx(tuple(binomtest(errors, 10).proportion_ci()))


def test_the_audit_draws_from_the_undecided_and_errors_add_up(found):
    first, second, third = found.entries[:3]
    decisions = {
        second.digest: "negative",
        first.digest: "positive",
        third.digest: "exclude",
        "gone": "exclude",
    }
    assert set(draw_sample(found, decisions, 0)) == set(found.places) - set(decisions)
    assert errors_found(found, decisions) == [1, 1, 2]

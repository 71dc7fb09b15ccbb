from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.errors import AttrstudioError
from attrstudio.cleaning.audit import by_class, draw_sample, errors_left
from attrstudio.cleaning.classifier import left_out_ridge
from attrstudio.cleaning.judge import judge
from attrstudio.cleaning.ranking import rank
from attrstudio.cleaning.review_set import ReviewEntry, as_words, assemble
from attrstudio.images.picture import Picture

CLASSES = ("shirt", "dress", "hat", "shoe")
CENTRES = np.random.default_rng(0).normal(size=(5, 48))  # the last is of no class


def made_up(true, given, *, apart=0.6, names=None, originals=None, classes=CLASSES):
    originals = np.arange(len(true)) if originals is None else originals
    vectors = (apart * CENTRES[true] + np.random.default_rng(1).normal(size=(len(true), 48)))[originals]
    entries = tuple(
        ReviewEntry(((Picture(str(n), Path(f"{n}.jpg")), classes[label]),), True, "", 64, 48, 1, first)
        for n, (label, first) in enumerate(zip(given, originals.tolist(), strict=True))
    )
    return assemble(classes, entries, {"siglip2": vectors.astype(np.float32)}, names)


def ranked(found, decisions=None):
    return rank(found, judge(found, decisions or {}, LearnSettings()), decisions or {})


def misfiled(count, wrong):
    """The first `wrong` pictures lie in the next class."""
    true = np.arange(count) % 4
    return true, (true + (np.arange(count) < wrong)) % 4


def test_ridge_left_out_is_ridge_refitted_without_the_row():
    random = np.random.default_rng(0)
    vectors, targets = random.normal(size=(12, 5)), np.eye(3)[np.arange(12) % 3]
    targets[11] = 0
    (predicted,) = left_out_ridge(vectors, targets, np.array([2.0]))
    for row in range(12):
        x, y = (
            each[[n for n in range(11) if n != row]] for each in (vectors, targets - targets[:11].mean(0))
        )
        assert predicted[row] == pytest.approx(
            vectors[row] @ np.linalg.solve(x.T @ x + 2 * np.eye(5), x.T @ y), abs=1e-5
        )


def test_misfiled_pictures_come_first_with_their_class_a_reason_and_evidence():
    true, given = misfiled(120, 8)
    ranking = ranked(found := made_up(true, given, apart=1))
    assert set(ranking.suspects()[:8]) == set(found.entries[:8])
    assert (ranking.suggested == true).all()
    first = found.entries[0]
    assert ranking.reason(first) == "Filed under dress, looks like shirt."
    assert next(iter(ranking.likelihoods(first))) == ranking.suggestion(first) == "shirt"
    shown = {name: {true[int(e.digest)] for e in each} for name, each in ranking.evidence(first).items()}
    assert shown == {"dress": {1}, "shirt": {0}}
    assert ranking.confusion()[1].tolist() == [2, 28, 0, 0, 0]
    assert ranking.confusion({"0": "shirt"})[1, 0] == 1


def test_a_slight_doubt_names_a_rival_but_proposes_no_move():
    ranking = ranked(found := made_up(*misfiled(120, 0), apart=1))
    entry, own = found.entries[0], found.given[0]
    chances = ranking.chances.copy()
    chances[0] = 0
    chances[0, [own, own + 1]] = 0.8, 0.2
    doubting = replace(ranking, chances=chances)
    assert (doubting.suggestion(entry), doubting.proposal(entry)) == (found.classes[own + 1], entry.label)
    assert doubting.confusion()[own, own + 1] == 0


def test_copies_do_not_vouch_for_each_other():
    true, given = misfiled(120, 1)
    originals = np.arange(120)
    originals[100:], given[100:] = 0, given[0]
    assert ranked(made_up(true, given, apart=1, originals=originals)).suspicion[100:].min() > 0.5


def test_names_expose_a_cluster_and_meaningless_ones_do_no_harm():
    true = np.arange(160) % 4
    given = true.copy()
    true[:12], given[:12] = 4, 0
    without, named, meaningless = (
        ranked(made_up(true, given, apart=1, names=names)).suspicion
        for names in (None, CENTRES[:4], np.tile(CENTRES[0], (4, 1)))
    )
    assert np.median(named[:12]) > np.quantile(named[12:], 0.95)
    assert meaningless == pytest.approx(without, abs=0.02)


def test_a_picture_far_from_every_class_is_junk(monkeypatch):
    true, given = misfiled(120, 0)
    true[0] = 4
    monkeypatch.setitem(globals(), "CENTRES", CENTRES * [[1], [1], [1], [1], [3]])
    ranking = ranked(found := made_up(true, given, apart=1))
    assert ranking.junk()[0] is found.entries[0] and len(ranking.junk()) <= 2  # one may be chance
    assert ranking.reason(found.entries[0]) == "Filed under shirt, looks like none of the classes."


def test_tiny_and_empty_classes_are_judged_and_one_class_is_refused():
    assert np.isfinite(ranked(made_up([0, 1, 1], [0, 1, 1])).chances).all()
    with pytest.raises(AttrstudioError, match="two classes"):
        ranked(made_up([0, 0], [0, 0]))


def test_the_errors_left_fall_with_right_answers_and_hold_the_truth():
    true, given = misfiled(400, 60)
    found, decisions, expected = made_up(true, given, apart=0.35), {}, []
    for _ in range(4):
        ranking = ranked(found, decisions)
        left = errors_left(ranking, decisions)
        assert left.low <= sum(str(place) not in decisions for place in range(60)) <= left.high
        expected.append(left.expected)
        page = [entry.digest for entry in ranking.suspects() if entry.digest not in decisions][:30]
        decisions = decisions | {digest: CLASSES[true[int(digest)]] for digest in page}
    assert expected == sorted(set(expected), reverse=True)


def test_an_audit_reports_by_class_and_raises_the_estimate_by_what_the_judge_missed():
    found = made_up(*misfiled(400, 0))
    sample = draw_sample(found, {}, 0)
    labels = {digest: found.entry(digest).label for digest in sample}
    decisions = {digest: "exclude" if label == "hat" else label for digest, label in labels.items()}
    rates = by_class(found, decisions, sample)
    assert [rate.errors / rate.seen for rate in rates.values()] == [0, 0, 1, 0]
    judged = judge(found, {}, LearnSettings())
    clean, dirty = (errors_left(rank(found, judged, made), made, sample) for made in (labels, decisions))
    assert dirty.low > clean.expected and dirty.expected > 40
    hopeless = dict.fromkeys(sample[:30], "exclude") | {digest: labels[digest] for digest in sample[30:]}
    left = errors_left(rank(found, judged, hopeless), hopeless, sample)
    assert left.low < 0.75 * 360 < left.high


@pytest.mark.parametrize(
    ("name", "words"), [("03_RedShirt", "Red Shirt"), ("n0123-tench", "tench"), ("n01", "")]
)
def test_a_class_name_is_read_as_words(name, words):
    assert as_words(name) == words

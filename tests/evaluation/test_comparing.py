from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import read_table
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.evaluation import difference
from attrstudio.evaluation.baselines import baselines, probe_scores
from attrstudio.evaluation.difference import auc_difference, differences, disagreements
from attrstudio.evaluation.evaluate import Case, Evaluation, assess, evaluate
from attrstudio.evaluation.export import export_evaluation
from attrstudio.evaluation.seeds import over_seeds
from attrstudio.evaluation.tables import Table
from attrstudio.images.picture import Picture
from tests.evaluation.toy import ToyModel, banded, toy_attribute


def two_runs(random, count, separations, copies=1):
    """Scores with unit variance, half of which the runs share."""
    groups = np.repeat(np.arange(2 * count), copies)
    noise = (random.normal(size=(2 * count, 1)) + random.normal(size=(2 * count, 2))) / np.sqrt(2)
    return noise[groups] + np.outer(groups < count, separations), groups < count, groups


def test_equally_good_runs_seldom_differ_though_each_picture_is_there_four_times(monkeypatch):
    monkeypatch.setattr(difference, "RESAMPLES", 100)
    random = np.random.default_rng(0)
    trials = [two_runs(random, 20, (1, 1), copies=4) for _ in range(100)]
    assert 1 <= sum(auc_difference(*trial).beyond_chance for trial in trials) <= 9
    apart = [auc_difference(scores, positive, np.arange(160)) for scores, positive, _ in trials[:30]]
    assert sum(found.beyond_chance for found in apart) >= 6


def test_a_known_difference_is_found_and_its_interval_is_delong_s():
    scores, positive, groups = two_runs(np.random.default_rng(0), 200, (1.5, 1))
    scores = scores.round(1)  # with ties
    found = auc_difference(scores, positive, groups)
    assert found.value == pytest.approx(np.subtract(*(roc_auc_score(positive, run) for run in scores.T)))
    assert found.interval[0] < 0.8556 - 0.7602 < found.interval[1]  # Φ(separation / √2)
    assert found.sentence.startswith("AUC is higher by more than chance: +0.")
    wins = np.sign(scores[positive][:, None] - scores[~positive]) @ [0.5, -0.5]
    deviation = np.sqrt((wins.mean(axis=0).var() + wins.mean(axis=1).var()) / 200)
    assert np.ptp(found.interval) == pytest.approx(2 * 1.96 * deviation, rel=0.1)


def evaluation_of(scores, **columns):
    """Even pictures are positive."""
    cases = [Case(Picture(f"{n:02}", Path(f"{n}")), n % 2 == 0, s, ToyModel()) for n, s in enumerate(scores)]
    for name, values in columns.items():
        cases = [replace(case, **{name: value}) for case, value in zip(cases, values, strict=False)]
    return Evaluation.of(cases, 0.5, False, ())


def test_runs_are_paired_by_picture_and_too_few_get_no_interval():
    scores, ious = np.random.default_rng(0).random((2, 20))
    first, second = evaluation_of(scores, iou=ious), evaluation_of(scores[:18] / 2, iou=ious + 0.01)
    auc, iou = differences(first, second)
    assert auc.sentence == "AUC differs by no more than chance: +0.000 (95% interval +0.000 to +0.000)."
    assert iou.sentence == "IoU is lower by more than chance: −0.010 (95% interval −0.010 to −0.010)."
    copies = replace(first, cases=tuple(replace(case, copy_of="00") for case in first.cases))
    assert [found.interval for found in differences(copies, second)] == [None, None]
    assert differences(first, replace(second, cases=())) == []


def test_opposite_verdicts_come_first_and_then_different_masks():
    first = evaluation_of([0.9, 0.1, 0.6, 0.51], coarse_mask=[1, 0, 0b0011, 0])
    second = evaluation_of([0.6, 0.1, 0.6, 0.49], coarse_mask=[1, 0, 0b1100, 0])
    assert [item.cases[0].picture.name for item in disagreements(first, second)] == ["3", "2", "0", "1"]


def test_the_probe_is_bold_on_signal_and_timid_on_noise():
    random, positive = np.random.default_rng(0), np.arange(60) < 20
    noise, tested = random.normal(size=(2, 60, 80))
    signal, groups = 1.5 * positive[:, None], np.arange(60)
    assert np.abs(probe_scores(noise + signal, positive, groups, tested + signal) - positive).max() < 0.05
    # Were copies held out apart, remembering them would look like learning.
    thrice = (np.repeat(column, 3, axis=0) for column in (noise, positive, groups))
    assert np.abs(probe_scores(*thrice, tested) - 0.5).max() < 0.15


@pytest.fixture
def sets(tmp_path):
    def pictures(name, *reds):
        return [banded(tmp_path / f"{name}{n}.png", red, red, red, 0.5) for n, red in enumerate(reds)]

    return (
        LabelledSet.binary(pictures("p", 1, 0.8), pictures("n", 0, 0.2)),
        LabelledSet.binary(pictures("tp", 1, 0.8), pictures("tn", 0, 0.2)),
    )


def test_a_baseline_learns_nothing_from_the_pictures_that_it_scores(sets):
    training, test = sets
    swapped = LabelledSet.binary(test.negatives, test.positives)
    (right,), (wrong,) = (baselines(evaluate(toy_attribute(), each), training) for each in (test, swapped))
    assert (right.evaluation.auc.value, wrong.evaluation.auc.value) == (1, 0)
    assert right.evaluation.columns[0].tolist() == wrong.evaluation.columns[0].tolist()
    with pytest.raises(AttrstudioError, match="both positive and negative"):
        baselines(right.evaluation, LabelledSet.binary(training.positives))

    # Each fold's labels are the other's reversed, so only a fit that saw its own fold could be right.
    folds = LabelledSet.binary(training.positives + swapped.positives, training.negatives + swapped.negatives)
    cases = [replace(c, fold=int(c.picture in test.pictures)) for c in evaluate(toy_attribute(), folds).cases]
    assert baselines(Evaluation.of(cases, 0.5, True, ()), folds)[0].evaluation.auc.value == 0


@pytest.mark.deep
def test_each_installed_network_gets_a_probe(sets):
    from attrstudio.features.networks import weights

    weights.obtain(("dinov2", "siglip2"))
    training = LabelledSet.binary(sets[0].positives[:1], sets[0].negatives[:1])
    found = baselines(evaluate(toy_attribute(), training), training)
    assert [row.title.split()[1] for row in found] == ["colour", "DINOv2", "SigLIP"]
    assert [row.evaluation.verdicts().balanced_accuracy for row in found] == [1, 1, 1]


def test_seeds_give_a_mean_and_a_spread_in_every_table(sets, tmp_path, monkeypatch):
    def learn(training, settings, observer):
        return toy_attribute(model=ToyModel(("blue" if settings.seed == 8 else "red",)))

    monkeypatch.setattr("attrstudio.attributes.learn.learn", learn)
    seeds = over_seeds("run", LearnSettings(seed=7), *sets, 3)
    export_evaluation([assess("run", toy_attribute(), *sets), seeds], *sets, tmp_path / "out")
    lines = [row for _, row in read_table(tmp_path / "out/seeds.csv", ["seed"]) if row["measure"] == "AUC"]
    assert [(row["seed"], float(row["value"])) for row in lines] == [("7", 1), ("8", 0), ("9", 1)]
    for name, text in (
        ("metrics.md", "0.667 ± 0.577"),
        ("metrics.tex", r"0.667 $\pm$ 0.577"),
        ("metrics.csv", '"run, mean of 3 seeds",AUC,0.666'),
        ("report.html", "0.667 ± 0.577"),
    ):
        assert text in (tmp_path / "out" / name).read_text("utf-8")


def test_a_user_s_text_stays_text_in_latex_and_markdown():
    table = Table(("Run", "AUC"), (("[a]_b|c\n100% \\x{y} <i>&#$~^*--", "0.5 (0.1–0.9)"),), "50% *sure*")
    assert table.latex().splitlines()[9].strip() == (
        r"{[}a{]}\_b\textbar{}c 100\% \textbackslash{}x\{y\} \textless{}i\textgreater{}\&\#\$"
        r"\textasciitilde{}\textasciicircum{}{*}-{}- & 0.5 (0.1--0.9) \\"
    )
    assert Table(("λ≤Ω\x00\u200b",), (), "").latex().splitlines()[7].split()[0] == r"$\lambda$$\leq$$\Omega$"
    assert r"\caption{50\% {*}sure{*}}" in table.latex()
    assert table.markdown().splitlines()[2:] == [
        r"| \[a\]\_b\|c 100% \\x{y} \<i\>\&\#\$\~\^\*-- | 0.5 (0.1–0.9) |",
        "",
        r"50% \*sure\*",
    ]

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from attrstudio.evaluation.metrics import (
    Curves,
    Verdicts,
    _figures_of_ranks,
    equal_error_rate,
    mean_estimate,
    ranking_estimates,
)

tied_scores = st.lists(st.integers(0, 6), min_size=1, max_size=25)


def joined(positives, negatives):
    return np.r_[positives, negatives] / 6, np.arange(len(positives) + len(negatives)) < len(positives)


@given(tied_scores, tied_scores)
def test_the_bootstraps_figures_and_the_staircase_equal_scikit_learn_s(positives, negatives):
    scores, positive = joined(positives, negatives)
    curves, ap = Curves(scores, positive), metrics.average_precision_score(positive, scores)
    expected = metrics.roc_auc_score(positive, scores), equal_error_rate(*curves.roc()), ap
    assert _figures_of_ranks(7 - np.array(positives), 7 - np.array(negatives)) == pytest.approx(expected)
    recall, precision = curves.precision_recall()
    assert np.trapezoid(precision, recall) == pytest.approx(ap)
    said = scores > 0.4
    assert Verdicts.of(said, positive).balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(positive, said)
    )


@pytest.mark.parametrize(
    ("positives", "negatives", "eer"),
    [([5, 6], [1, 2], 1), ([1, 2], [5, 6], 0), ([3, 3], [3], 0.5), ([6, 5, 4, 1], [0, 0, 2, 4.5], 0.75)],
)
def test_the_equal_error_rate_of_known_rankings(positives, negatives, eer):
    assert ranking_estimates(*joined(positives, negatives))[1].value == pytest.approx(eer)


def test_the_interval_is_as_wide_as_the_figure_varies_between_samples():
    random = np.random.default_rng(1)

    def sample():
        return joined(random.normal(1, 1, 120), random.normal(0, 1, 80))

    spread = np.std([metrics.roc_auc_score(*sample()[::-1]) for _ in range(300)])
    scores, positive = sample()
    auc, _, _ = estimates = ranking_estimates(scores, positive)
    assert auc.high - auc.low == pytest.approx(2 * 1.96 * spread, rel=0.2)
    assert all(estimate.low < estimate.value < estimate.high for estimate in estimates)
    assert ranking_estimates(scores[::-1], positive[::-1]) == estimates


def test_the_interval_of_a_mean_follows_its_standard_error():
    values = np.random.default_rng(2).random(100)
    estimate = mean_estimate(values)
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.1)

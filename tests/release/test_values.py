"""A failure here means that users' saved models would give other results. Mend the code, not the values."""

import numpy as np
import pytest

from tests.release.golden import CASES, measured, values_file


def difference(name, now, released, deep):
    """How far an array has moved, where 1 is as far as rounding can explain."""
    if now.shape != released.shape:
        return np.inf
    if name == "score":
        return np.abs(now - released).max() / 0.005
    if name == "borders":
        return (now != released).sum() / released.sum() / 0.02
    if name.endswith("map"):
        return (now != released).mean() / 0.003
    apart = np.abs(now.astype(float) - released)
    if released.dtype == np.uint8:  # a byte may round the other way, but only now and then
        return (apart > 0).mean() / 0.05
    # The network magnifies the grey level by which OpenCV's resizing differs between processors.
    allowed = (0.08 if deep else 0.005) * released.std()
    return (~(apart <= allowed)).any(axis=1).mean() / 0.1


@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[pytest.mark.deep] * case.startswith("deep")) for case in CASES]
)
def test_results_are_those_of_the_release(case):
    now = measured(case)
    with np.load(values_file(case)) as released:
        differences = {
            name: difference(name, now[name], released[name], case.startswith("deep")) for name in released
        }
    assert not {name: round(float(size), 1) for name, size in differences.items() if not size <= 1}

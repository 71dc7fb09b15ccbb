"""Benchmarks are run by hand, so nothing else notices when a name that they import has gone."""

import importlib
import os
from pathlib import Path
from unittest import mock

import pytest

NAMES = sorted(path.stem for path in Path(__file__).parents[1].glob("benchmarks/*.py"))
NAMES.remove("networks_reference")  # it runs under another Python, which has PyTorch
NAMES.remove("other_tools_load")  # likewise, beside the other tools


@pytest.mark.parametrize("name", NAMES)
def test_it_imports_and_says_how_it_is_run(name):
    with mock.patch.dict(os.environ):
        assert importlib.import_module(f"benchmarks.{name}").__doc__

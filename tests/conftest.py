import os
import shutil
import sys
import tempfile
from importlib.util import find_spec

import pytest

from attrstudio.base.folders import data_folder

# Set before anything imports Qt or looks up a folder, so that tests never touch the user's own files.
_HOME = tempfile.mkdtemp(prefix="attrstudio-tests-")
os.environ.setdefault("ATTRSTUDIO_WEIGHTS", str(data_folder()))  # downloaded once, not per run
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["OPENBLAS_NUM_THREADS"] = "1"
for _name in ("ATTRSTUDIO_CACHE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
    os.environ[_name] = f"{_HOME}/{_name}"

from hypothesis import settings  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Only a test that is marked `deep` finds this machine's weights, so the rest are the same anywhere."""
    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("deep"):
            if find_spec("huggingface_hub"):  # it reads its environment only once
                patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", f"{_HOME}/hub")
            patch.setenv("HF_HUB_CACHE", f"{_HOME}/hub")
            patch.setenv("ATTRSTUDIO_WEIGHTS", f"{_HOME}/weights")
        return (yield)


def pytest_runtest_setup(item):
    for system, is_here in (("unix", os.name == "posix"), ("linux", sys.platform == "linux")):
        if item.get_closest_marker(system) and not is_here:
            pytest.skip(f"needs {system}")


def pytest_unconfigure():
    shutil.rmtree(_HOME, ignore_errors=True)

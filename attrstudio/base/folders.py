"""Where attrstudio keeps its own files."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent.parent


def cache_folder() -> Path:
    """For what can be made again: compiled code, the demo's scenes, the network's graph."""
    return platformdirs.user_cache_path("attrstudio", appauthor=False)


def feature_cache_folder() -> Path:
    return Path(os.environ.get("ATTRSTUDIO_CACHE") or cache_folder()) / "features"


def data_folder() -> Path:
    """For what cannot be made again, such as a project that has no name yet."""
    return platformdirs.user_data_path("attrstudio", appauthor=False)


def resource(name: str) -> Path:
    """A file of `resources/`, which a wheel holds inside the package and a checkout beside it."""
    installed = _PACKAGE / "resources"
    return (installed if installed.is_dir() else _PACKAGE.parent / "resources") / name

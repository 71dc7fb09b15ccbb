import pytest

from attrstudio.library.library import Library
from tests.library.towers import fill, stand_in


@pytest.fixture
def seen(monkeypatch, tmp_path):
    return stand_in(monkeypatch, tmp_path / "cache")


@pytest.fixture
def photos(tmp_path, seen):
    return fill(tmp_path / "photos")


@pytest.fixture
def library(photos, seen):
    """Indexed already."""
    library = Library([photos])
    library.update()
    seen.clear()
    return library

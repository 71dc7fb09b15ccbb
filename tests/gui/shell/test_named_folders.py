import numpy as np
import pytest

from attrstudio.images.output import save_pixels
from attrstudio.project.parts import both_sides
from tests.gui.user_input import drop


@pytest.fixture
def spotted(tmp_path):
    root, random = tmp_path / "spotted", np.random.default_rng(0)
    for side, count in (("Positives", 3), ("negative", 2)):
        for index in range(count):
            save_pixels(random.integers(0, 256, (24, 32, 3), np.uint8), root / side / f"{side}{index}.png")
    save_pixels(np.pad(np.full((12, 16), 255, np.uint8), ((6, 6), (8, 8))), root / "masks/Positives0.png")
    (root / "notes.txt").write_text("Not a picture.")
    (root / ".thumbnails").mkdir()
    return root


@pytest.mark.parametrize("where", ["window", "positive", "negative"])
@pytest.mark.parametrize("whole", [True, False])
def test_folders_named_positive_and_negative_find_their_sets(window, session, settle, spotted, where, whole):
    paths = [spotted] if whole else [spotted / name for name in ("negative", "Positives", "masks")]
    drop(window.sidebar.set_views.get(where, window), *paths)
    settle()
    study = session.study
    assert (study.name, len(study.positive), len(study.negative)) == ("spotted", 3, 2)
    assert [picture.name for picture in session.pictures(study.corrections)] == ["Positives0.png"]
    assert (len(session.project.studies), study.classes, study.test) == (1, None, ())


def test_on_test_they_become_the_labelled_tests_and_masks_are_no_pictures(window, session, settle, spotted):
    drop(window.sidebar.set_views["test"], spotted)
    settle()
    study, truth = session.study, session.study.truth
    assert (len(truth.positive), len(truth.negative), len(truth.masks)) == (3, 2, 1)
    assert (study.test, study.positive) == (truth.positive + truth.negative, ())
    assert not window.notices.banners


@pytest.mark.parametrize("other", ["neutral/1.png", "loose.png"])
def test_no_picture_beside_them_is_passed_over(spotted, other):
    assert both_sides([spotted])
    save_pixels(np.zeros((24, 32, 3), np.uint8), spotted / other)
    assert not both_sides([spotted])


def test_a_filled_set_gets_more_of_the_sidebar_than_an_empty_one(qtbot, window, settle, spotted):
    views = window.sidebar.set_views
    drop(views["positive"], spotted / "Positives")
    settle()
    qtbot.waitUntil(lambda: views["positive"].height() > 1.3 * views["negative"].height())

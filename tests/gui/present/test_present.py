import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetricsF

from attrstudio.attributes.out_of_fold import OutOfFoldScore
from attrstudio.gui.plots.drawing import font
from attrstudio.gui.plots.sentence import fitting_font
from attrstudio.gui.present import story
from attrstudio.gui.present import window as presenting
from attrstudio.gui.present.drawing import places
from tests.evaluation.toy import ToyModel, banded, toy_attribute
from tests.gui.user_input import PATIENCE


@pytest.fixture
def sets(tmp_path, fill):
    reds = {
        "positive": [(1, 1, 0.2, 0), (0, 1, 1, 0.2), (0, 0, 0, 0)],
        "negative": [(0, 0, 0, 0), (0, 0.1, 0, 0)],
        "test": [(0, 0, 0, 0), (1, 1, 1, 1), (0.9, 0.9, 0.4, 0)],
    }
    sets = {
        side: [banded(tmp_path / f"{side}{n}.png", *bands) for n, bands in enumerate(rows)]
        for side, rows in reds.items()
    }
    fill(**sets)
    return sets


@pytest.fixture
def doubted(monkeypatch):
    """The digests whose labels the judge doubts."""
    digests = set()

    def judge(labelled, *_):
        return {p.digest: OutOfFoldScore(0, p.digest in digests, ToyModel()) for p in labelled.pictures}

    monkeypatch.setattr(story, "out_of_fold", judge)
    return digests


@pytest.fixture
def present(qtbot, window, settle, monkeypatch):
    """Press F5. The result presses a key, and returns the slide that the step ends on."""
    monkeypatch.setattr(presenting, "SLIDE_MS", 1)

    def press(key=None):
        if key:
            qtbot.keyClick(window.presentation, key)
        settle()
        qtbot.waitUntil(lambda: not window.presentation.timer.isActive(), timeout=PATIENCE)
        return window.presentation.slide

    def begin():
        qtbot.keyClick(window, Qt.Key.Key_F5)
        settle()
        qtbot.waitUntil(window.presentation.isActiveWindow, timeout=10_000)
        return press

    return begin


def test_a_clicker_steps_through_the_story(qtbot, window, session, sets, doubted, present):
    attribute = toy_attribute([*sets["positive"], *sets["negative"]])
    session.add_run(session.study.id, attribute, session.study.inputs())
    doubted.add(sets["positive"][2].digest)
    press = present()
    assert window.presentation.isFullScreen()
    examples = press()
    assert "3 pictures labelled yes and 2 labelled no" in examples.text
    assert [len(gallery.photos) for gallery in examples.galleries] == [3, 2]
    learnt = press(Qt.Key.Key_PageDown)
    assert (learnt.text, learnt.aside.fit_title) == (ToyModel.sentence, "Agrees with 4 of 5 labels")
    result = press(Qt.Key.Key_Space)
    assert "not among its examples" in result.text and result.aside.present
    assert result.aside.score == f"score {ToyModel().score(sets['test'][2]):.2f}"  # the one that shows where
    assert not press(Qt.Key.Key_BracketLeft).aside.present
    wrong = press(Qt.Key.Key_Right)
    assert (wrong.title, wrong.galleries[0].photos[0].badge) == (
        "It doubts 1 of the 5 labels",
        "Labelled yes",
    )
    press(Qt.Key.Key_PageDown)
    press(Qt.Key.Key_PageDown)
    assert window.presentation.live.isVisible() and not window.presentation.live.camera_is_on
    assert press(Qt.Key.Key_PageUp) == wrong and not window.presentation.live.isVisible()
    qtbot.keyClick(window.presentation, Qt.Key.Key_Escape)
    qtbot.waitUntil(lambda: window.presentation is None)


def test_it_owns_up_to_an_example_a_missing_file_and_no_wrong_label(session, sets, doubted, present):
    session.add_run(session.study.id, toy_attribute(sets["positive"]), session.study.inputs())
    session.set_picture(sets["positive"][0])
    sets["negative"][0].path.unlink()
    press = present()
    press(Qt.Key.Key_PageDown)
    assert press(Qt.Key.Key_PageDown).text == "This is one of its examples."
    assert press(Qt.Key.Key_PageDown).statement == "It doubts none of the 5 labels."


def test_a_model_from_a_file_needs_no_pictures(window, session, present):
    window.present()
    assert "nothing to present" in session.notices[-1].text
    attribute = toy_attribute()
    session.add_run(session.study.id, attribute, None)
    press = present()
    assert "3 pictures labelled yes" in press().text and "not here" in press().text
    assert window.presentation.steps == ["Examples", "Learning", "Result", "Live"]
    assert press(Qt.Key.Key_PageDown).aside.fit_title == "How well it fits"
    assert press(Qt.Key.Key_PageDown).statement == ToyModel.sentence


@pytest.mark.parametrize("aspects", [[1.5], [0.5, 3, 1, 1, 0.7], [1] * 9])
def test_pictures_keep_their_shapes_and_lie_apart(aspects):
    area = QRectF(40, 160, 770, 500)
    boxes = places(aspects, area)
    assert [box.width() / box.height() for box in boxes] == pytest.approx(aspects)
    assert all(area.adjusted(-0.1, -0.1, 0.1, 0.1).contains(box) for box in boxes)
    assert not any(a.intersects(b) for n, a in enumerate(boxes) for b in boxes[:n])


def test_a_long_sentence_is_made_smaller_and_never_cut_off(qapp):
    area, text = QRectF(0, 0, 600, 34), "Regions with fine lines and right angles, in any colour. " * 3
    assert fitting_font(font(20), "Red regions.", area).pixelSize() == 20
    needed = QFontMetricsF(fitting_font(font(20), text, area)).boundingRect(
        area, Qt.TextFlag.TextWordWrap, text
    )
    assert area.contains(needed)

"""What Learn says of a model, and of how far to trust it."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from attrstudio.attributes import learn as learning
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.shortcuts.kinds import Shortcut
from attrstudio.base.jobs import Progress
from attrstudio.gui.learn.workspace import LearnWorkspace
from tests.evaluation.toy import ToyModel, banded, snapshot, toy_attribute
from tests.gui.user_input import PATIENCE, click_tile

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def learn(session, fill, show, tmp_path):
    positive = [banded(tmp_path / f"p{index}.png", 1, 1, 1, index / 2) for index in range(3)]
    fill(positive=positive, negative=[banded(tmp_path / "n.png", 0, 0, 0, 0)])
    return show(LearnWorkspace(session))


@pytest.fixture
def add_run(session, settle):
    def add_run(model=ToyModel(), resembles=(), **report):  # noqa: B008 (frozen)
        attribute = toy_attribute(model=model)
        attribute = replace(attribute, resembles=resembles, report=replace(attribute.report, **report))
        session.add_run(session.study.id, attribute, None)
        settle()

    return add_run


def test_a_shortcut_is_shown_with_its_pictures_and_can_be_accepted(
    qtbot, learn, session, add_run, settle, monkeypatch
):
    banner, digests = learn.shortcuts, session.study.positive
    assert not banner.isVisible()
    shortcuts = (
        Shortcut("border", "All have a <b>border</b>.", 1.0, (digests[2], "not in the project"), ()),
        Shortcut("sharpness", "Most are blurred.", 0.9, (), ()),
    )
    add_run(shortcuts=shortcuts, auc=0.8, auc_with_shortcuts=0.99)
    assert banner.isVisible()
    assert (banner.sentence.text(), banner.sentence.textFormat()) == (
        shortcuts[0].sentence,
        Qt.TextFormat.PlainText,
    )
    assert "AUC 0.80, against 0.99" in banner.remedy.text()
    assert [tile.picture.name for tile in banner.examples.tiles] == ["p2.png"]
    click_tile(qtbot, banner.examples, 0)
    assert (learn.results.viewer.isVisible(), learn.results.viewer.picture.name) == (True, "p2.png")

    asked = []
    monkeypatch.setattr(
        learning, "learn", lambda _, settings, *__, **___: asked.append(settings) or toy_attribute()
    )
    session.change_settings(LearnSettings(accept=("size",), seed=3))
    qtbot.mouseClick(banner.next_button, LEFT)
    assert banner.title.text() == "Shortcut 2 of 2: blur"
    qtbot.mouseClick(banner.accept_button, LEFT)
    settle()
    assert asked == [session.study.settings] == [LearnSettings(accept=("size", "sharpness"), seed=3)]
    assert (session.run.number, banner.isVisible(), learn.action_set["accept"].isEnabled()) == (
        2,
        False,
        False,
    )


@pytest.mark.parametrize(
    ("share", "spread", "words", "curve"),
    [
        (0.2, (0.1, 0.3), "about 20% (10–30%)", [0.3, 0.25, 0.2]),
        (0.06, None, "about 6%", [0.06]),  # as in a released file, whose curve ends elsewhere
        (None, None, "cannot tell", []),
    ],
)
def test_the_headline_and_the_plot_give_one_share_of_wrong_labels(
    learn, add_run, share, spread, words, curve
):
    add_run(wrong_share=share, wrong_range=spread)
    assert learn.headline.wrong.text() == f"Wrong labels: {words}"
    learn.action_set["switch_view"].trigger()
    assert [row[2] for row in learn.panels.curves[1].plot.table()[1]] == curve


def test_what_it_resembles_is_said_once(learn, add_run):
    add_run(resembles=("brick", "striped"))
    assert learn.headline.sentence.text() == "Red <b>bands</b>. Resembles: brick, striped."
    add_run(resembles=("bands",))
    assert learn.headline.sentence.text() == "Red <b>bands</b>."


def test_the_guess_and_its_overlay_stay_while_the_networks_run(qtbot, learn, session, settle, monkeypatch):
    gate = threading.Event()

    def slow(labelled, settings, observer, **options):
        observer(Progress("Done", 0.1, snapshot=snapshot(ToyModel())))
        observer(Progress("Running the networks", 0.2, 1, 4))
        gate.wait(60)
        return toy_attribute()

    monkeypatch.setattr(learning, "learn", slow)
    session.change_settings(LearnSettings(deep=True))
    session.learn()
    headline = learn.headline
    try:
        qtbot.waitUntil(lambda: headline.stage.text().startswith("Running the networks…"), timeout=PATIENCE)
        assert "quick cues" in headline.stage.text()
        assert (headline.sentence.text(), headline.sentence.property("role")) == (
            "Guess so far: red <b>bands</b>.",
            "guess",
        )
        learn.action_set["next"].trigger()
        qtbot.waitUntil(lambda: learn.results.viewer.detection is not None, timeout=PATIENCE)
    finally:
        gate.set()
    settle()
    assert (headline.sentence.property("role"), headline.stage.text()) == ("title", "")


def test_pictures_are_ranked_by_score_and_not_by_detecting(learn, session, add_run, settle):
    class Reversed(ToyModel):
        def score(self, picture):
            return 1.3 - super().score(picture)

    add_run()
    session.set_override(Reversed())
    settle()
    assert [(tile.picture.name, tile.badge[0] == "✓") for tile in learn.strip.tiles] == [
        ("p0.png", True),
        ("p1.png", False),
        ("p2.png", False),
    ]

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from attrstudio.base.errors import AttrstudioError
from attrstudio.cleaning import judge
from attrstudio.gui.common.preferences import preferences
from attrstudio.gui.review import ranker, transfer
from attrstudio.gui.review.keys import ChangeKeysDialog
from attrstudio.gui.review.workspace import ReviewWorkspace
from attrstudio.project.document import Document
from tests.cleaning.sets import kind, learn_instantly, write_set


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    return learn_instantly(monkeypatch)


@pytest.fixture
def start(session, fill, show, settle, tmp_path):
    def start(**counts):
        positives, negatives = write_set(tmp_path / "set", **counts)
        fill(positive=positives, negative=negatives, test=positives[-2:])
        review = show(ReviewWorkspace(session))
        settle()
        return review

    return start


@pytest.fixture
def press(qtbot):
    """Keys go wherever the focus is, as a person's do."""
    return lambda key: qtbot.keyClick(QApplication.focusWidget(), key)


def shown(review):
    return review.single.viewer.picture


def test_fifty_pictures_take_fifty_keys_and_survive_a_restart(start, press, session, settle, show, tmp_path):
    review = start(reds=28, blues=25)
    expected = {}
    for number in range(50):
        picture = shown(review)
        has = kind(picture) in ("red", "planted")
        expected[picture.digest] = "positive" if has else "negative"
        press("k" if has == (picture.path.parent.name == "positive") else "f")
        if number % 10 == 0:
            settle()
    assert len(expected) == 50 and session.study.decisions == expected
    settle()
    assert review.progress.panel.plot.data.point == (50, 7)
    last = shown(review)
    session.document.save_as(tmp_path / "red.attrstudio")
    review.close()
    session.document.close()

    session.set_document(Document.open(tmp_path / "red.attrstudio"))
    review = show(ReviewWorkspace(session))
    settle()
    assert (shown(review), session.study.decisions) == (last, expected)
    press(Qt.Key.Key_Left)
    assert shown(review).digest in expected


def test_a_suspect_shows_its_true_colours_and_reason_and_undo_returns_to_it(start, press, session, settle):
    review = start()
    first = shown(review)
    assert kind(first) in ("sign", "planted") and review.single.viewer.detection is None
    press("o")
    settle()
    assert review.single.viewer.detection is not None and review.single.bar.isVisible()
    assert "but the model" in review.single.reason.text()
    press("x")
    assert session.study.decisions == {first.digest: "exclude"} and shown(review) != first
    session.undo()
    assert (session.study.decisions, shown(review)) == ({}, first)


def test_the_verdict_to_overrule_is_the_one_in_view_and_an_audit_hides_it(start, settle):
    review = start()
    review.single.overlay.click()
    settle()
    assert review.verdict_on(shown(review))() == review.single.viewer.detection.present
    review.action_set["audit"].trigger()
    settle()
    assert review.verdict_on(shown(review)) is None


def go_to(review, name):
    entries = review.ranker.ranking.review_set.entries
    review.queue_cursor.go_to(next(entry.digest for entry in entries if entry.picture.path.stem == name))


def test_a_group_goes_in_one_decision_and_one_undo_and_leaves_the_test_set(
    qtbot, start, press, session, settle
):
    review = start()
    tests = session.study.test
    go_to(review, "sign0")
    settle()
    press("g")
    settle()
    grid = review.page.grid
    assert [kind(tile.picture) for tile in grid.tiles] == ["sign"] * 6
    qtbot.mouseClick(
        grid.viewport(), Qt.MouseButton.LeftButton, pos=grid.visualRect(grid.model().index(3)).center()
    )
    press(Qt.Key.Key_Left)
    press(Qt.Key.Key_Space)
    exceptions = {tile.picture.digest for tile in grid.tiles[2:4]}
    press(Qt.Key.Key_Return)
    assert sorted(session.study.decisions.values()) == ["negative"] * 4 + ["positive"] * 2
    assert {key for key, made in session.study.decisions.items() if made == "positive"} == exceptions
    assert not review.on_page and session.study.test == tests
    session.undo()
    assert session.study.decisions == {}


def test_easy_cases_go_page_by_page_with_every_tile_in_sight(start, press, session, settle):
    review = start(reds=35, signs=0, blues=5, planted=0)
    review.open_queue("easy")
    while review.on_page:
        settle()
        assert review.page.grid.verticalScrollBar().maximum() == 0
        press(Qt.Key.Key_Return)
    assert len(session.study.decisions) == 40 and len(session.document.history.past) <= 3 + 3
    assert review.finished.isVisible() and not review.action_set["keep"].isEnabled()


def test_learning_in_the_background_never_moves_the_cursor(qtbot, start, press, settle, calls, monkeypatch):
    monkeypatch.setattr(ranker, "RELEARN_AFTER_MS", 0)
    review = start()
    first = shown(review)
    press("f")
    before = shown(review), review.queue_cursor.upcoming(2)
    qtbot.waitUntil(lambda: len(calls) == 2, timeout=60_000)
    settle()
    assert calls[-1].trusted == {first.digest}
    assert (shown(review), review.queue_cursor.upcoming(2)) == before


def test_the_audit_is_blind_and_ends_in_an_interval(start, press, session, settle):
    review = start()
    review.action_set["audit"].trigger()
    settle()
    single = review.single
    assert single.viewer.detection is None and not single.side.isVisible() and not review.alike.grid.tiles
    assert shown(review).name not in single.title.text()
    press("k")
    assert session.study.decisions == {}
    for _ in range(23):
        press("y" if kind(shown(review)) in ("red", "planted") else "n")
    assert review.finished.message.hint.text().startswith("7 of 23 random pictures had a wrong label")


def test_a_colleagues_table_shows_disagreements_until_they_are_settled(
    start, press, session, settle, tmp_path
):
    review = start()
    go_to(review, "sign0")
    press("k")
    (tmp_path / "theirs.csv").write_text("path,decision\nsign0.png,flip\nsign1.png,exclude\n")
    assert review.take_files([tmp_path / "theirs.csv"])
    settle()
    assert (shown(review).name, len(session.study.decisions)) == ("sign0.png", 2)
    assert review.single.reason.text() == "You kept it. Your colleague flipped it to negative."
    press("f")
    assert review.finished.message.title.text() == "No disagreements"
    transfer.export_decisions(session, review.ranker.ranking, tmp_path / "ours.csv")
    transfer.export_set(session, review.ranker.ranking, tmp_path / "clean")
    settle()
    assert "sign0.png,positive,1.0,flip" in (tmp_path / "ours.csv").read_text()
    assert [path.parent.name for path in (tmp_path / "clean").glob("*/sign[01].png")] == ["negative"]


def test_keys_that_an_earlier_version_saved_still_decide(start, press, session):
    saved = {"keep": "1", "flip": "2", "exclude": "3", "unsure": "4", "yes": "5", "no": "6"}
    for name, key in saved.items():
        preferences().setValue(f"review-keys/{name}", key)
    review = start()
    assert {name: review.action_set[name].shortcut().toString() for name in saved} == saved
    press("3")
    assert list(session.study.decisions.values()) == ["exclude"]


def test_keys_can_be_changed_but_not_to_one_in_use(qtbot, start, press, session):
    review = start()
    review.action_set["change_keys"].trigger()
    dialog = review.findChild(ChangeKeysDialog)
    dialog.editors["keep"].setKeySequence(QKeySequence("G"))
    dialog.accept()
    assert "no other use" in dialog.problem.text()
    dialog.editors["keep"].setKeySequence(QKeySequence("1"))
    dialog.accept()
    review.activateWindow()
    qtbot.waitUntil(review.isActiveWindow)
    press("1")
    assert len(session.study.decisions) == 1 and "(1)" in review.bar.buttons["keep"].text()
    assert ReviewWorkspace(session).action_set["keep"].shortcut() == QKeySequence("1")


def test_without_a_model_one_can_still_review(start, press, session, monkeypatch):
    def refuse(*_, **__):
        raise AttrstudioError("Too few pictures.")

    monkeypatch.setattr(judge, "out_of_fold", refuse)
    review = start(reds=2, signs=0)
    assert "Too few pictures." in review.top.status.text()
    press("k")
    assert len(session.study.decisions) == 1


def test_an_empty_project_says_what_to_do(session, show):
    review = show(ReviewWorkspace(session))
    assert review.waiting.isVisible() and "Add positive and negative" in review.waiting.hint.text()
    assert not any(action.isEnabled() for action in review.action_set.pick("keep", "flip", "yes", "no"))

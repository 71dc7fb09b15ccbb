"""From a word and one folder to a model, by answering questions, through the whole window."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from attrstudio.attributes import learn as learning
from attrstudio.evaluation.export import export_evaluation
from attrstudio.evaluation.manifest import gather, read_manifest
from attrstudio.features.networks import siglip2_text, weights
from attrstudio.gui.common.deep_dialog import DeepDialog
from attrstudio.gui.learn.workspace import PICTURES, QUESTIONS
from attrstudio.gui.shell.settings_dialog import SettingsDialog
from attrstudio.images.output import save_pixels
from attrstudio.images.picture import Picture
from attrstudio.project.document import Document
from tests.deep.stand_ins import scenes, stand_in
from tests.gui.user_input import PATIENCE, click_tile, drop

MISSING = weights.missing


@pytest.fixture(scope="module")
def heap(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heap")
    for present, count in ((True, 9), (False, 15)):
        for number, picture in enumerate(scenes("striped", present, count, side=112)):
            save_pixels(picture.pixels(), folder / f"{present}-{number}.png")
    return folder


@pytest.fixture(autouse=True)
def _networks(monkeypatch, tmp_path_factory):
    stand_in(monkeypatch, tmp_path_factory.getbasetemp() / "words-cache")


@pytest.fixture
def gate(monkeypatch):
    """While it is closed, learning from pictures waits. `gate.given` lists what each learning had."""
    gate, learn = threading.Event(), learning.learn
    gate.given = []

    def gated(labelled, *arguments, **options):
        if labelled or labelled.unsorted:
            gate.given.append(labelled)
            gate.wait()
        return learn(labelled, *arguments, **options)

    monkeypatch.setattr(learning, "learn", gated)
    gate.set()
    yield gate
    gate.set()


@pytest.fixture
def learnt(qtbot, window, heap, gate, settle):
    qtbot.keyClicks(window.welcome.words, "striped")
    drop(window, heap)
    settle()
    return window.workspace("learn")


def is_striped(picture):
    return picture.name.startswith("True")


def answer(qtbot, window, count=1):
    asked = []
    for _ in range(count):
        asked.append(window.workspace("learn").questions.viewer.picture)
        qtbot.keyClick(window, Qt.Key.Key_Y if is_striped(asked[-1]) else Qt.Key.Key_N)
    return asked


def test_a_word_ranks_a_dropped_folder_before_it_is_learnt_from(qtbot, window, session, heap, gate, settle):
    unsorted = window.sidebar.set_views["unsorted"]
    assert unsorted.isHidden()
    gate.clear()
    qtbot.keyClicks(window.welcome.words, "striped")
    qtbot.keyClick(window.welcome.words, Qt.Key.Key_Return)
    assert unsorted.isVisible() and (session.study.name, window.sidebar.words.text()) == ("striped",) * 2
    drop(unsorted, heap)
    qtbot.waitUntil(lambda: bool(gate.given and window.workspace("learn")), timeout=PATIENCE)
    tab = window.workspace("learn")
    grid = tab.results.grid
    qtbot.waitUntil(lambda: bool(grid.tiles) and all(tile.badge for tile in grid.tiles), timeout=PATIENCE)
    assert session.learning and tab.switch.index == PICTURES and not session.attribute.trained_on
    assert not tab.headline.notes.isVisible()
    assert sum(is_striped(tile.picture) for tile in grid.tiles[:9]) >= 8
    gate.set()
    settle()
    study = session.study
    assert session.attribute.report.guessed and len(study.runs) == 1 and not study.is_stale(study.run)
    assert (len(study.unsorted), study.positive, study.negative, study.decisions) == (24, (), (), {})
    assert tab.headline.score.text() == "No AUC yet" and not tab.headline.wrong.isVisible()
    assert window.height() == 720 and window.sidebar.minimumSizeHint().height() < 600
    assert "words" not in SettingsDialog(session, window).controls
    session.document.save()
    reopened = Document.open(session.document.folder)
    assert reopened.project.study == study
    reopened.close(discard=True)


@pytest.mark.slow
def test_quick_answers_never_wait_and_are_learnt_together(qtbot, window, session, learnt, gate, settle):
    qtbot.keyClick(window, Qt.Key.Key_Y)
    assert not session.study.decisions  # no question is in sight
    qtbot.keyClick(window, Qt.Key.Key_Q)
    assert learnt.questions.viewer.hasFocus()
    gate.clear()
    asked = answer(qtbot, window, 6)
    assert session.study.decisions == {p.digest: "positive" if is_striped(p) else "negative" for p in asked}
    assert len(session.study.unsorted) == 18 and len(session.study.inputs().trusted) == 6
    gate.set()
    settle()
    assert [len(given.pictures) for given in gate.given] == [0, 1, 6]
    assert len(session.study.runs) == 1 and learnt.switch.index == QUESTIONS
    assert learnt.questions.advice.title.text() == "More answers have stopped helping"
    assert "0 of 18" in learnt.questions.figures.text()

    skipped = learnt.questions.viewer.picture
    qtbot.keyClick(window, Qt.Key.Key_S)
    assert learnt.questions.viewer.picture != skipped and skipped.digest in session.study.unsorted
    assert not session.learning
    for expected in (skipped, asked[-1]):
        qtbot.mouseClick(learnt.questions.buttons["undo"], Qt.MouseButton.LeftButton)
        assert learnt.questions.viewer.picture == expected
    settle()
    assert len(gate.given[-1].pictures) == 5


def test_a_wrong_verdict_labels_an_unsorted_picture(qtbot, window, session, learnt, gate, settle):
    click_tile(qtbot, learnt.results.grid, 0)
    best = learnt.results.grid.current_picture()
    qtbot.keyClick(window, Qt.Key.Key_W)
    settle()
    assert session.study.negative == (best.digest,) and best.digest not in session.study.unsorted
    assert gate.given[-1].negatives == (best,)


def test_other_tabs_take_no_guess_for_a_label(qtbot, window, session, learnt, settle, tmp_path, monkeypatch):
    for name in ("inspect", "review", "evaluate"):
        window.open_workspace(name)
        settle()
        window.grab()
    assert window.workspace("review").ranker.ranking is None
    evaluator = window.workspace("evaluate").evaluator
    evaluator.resume()
    settle()
    assert "guesses cannot test it" in evaluator.errors[session.run.file]

    tests = [scenes("striped", present, 3, first=50, side=112) for present in (True, False)]
    for number, picture in enumerate((*tests[0], *tests[1])):
        save_pixels(picture.pixels(), tmp_path / ("positive", "negative")[number // 3] / f"{number}.png")
    window.take_files([tmp_path / "positive", tmp_path / "negative"])
    settle()
    result, out = evaluator.results[session.run.file], tmp_path / "out"
    export_evaluation([result], evaluator.resolved(session.run.inputs), evaluator.test_set(), out)
    training, _ = gather(read_manifest(out / "manifest.json"), out)
    assert not training.pictures and set(training.unsorted) == set(session.pictures(session.study.unsorted))
    assert "guessed" in (out / "report.html").read_text(encoding="utf-8")


def test_words_alone_suit_every_tab(qtbot, window, session, heap, settle):
    window.show_workspaces()
    qtbot.keyClicks(window.sidebar.words, "striped\r")
    window.sidebar.controls.learn_action.trigger()
    settle()
    drop(window.sidebar.set_views["test"], heap / "True-0.png")
    for name in ("learn", "inspect", "evaluate"):
        window.open_workspace(name)
        settle()
        window.grab()
    window.workspace("evaluate").action_set["ablate"].trigger()
    assert "words alone" in session.notices[-1].text
    window.open_workspace("inspect")
    inspect = window.workspace("inspect")
    for view in ("explain_next", "show_replay", "show_all_attributes"):
        inspect.action_set[view].trigger()
        settle()
        window.grab()
    assert [notice.level for notice in session.notices].count("error") == 1


@pytest.mark.slow
def test_review_needs_no_text_tower(window, session, fill, heap, settle, monkeypatch):
    monkeypatch.setattr(siglip2_text, "run_siglip2_text", lambda text: pytest.fail("it read the words"))
    pictures = [Picture.from_file(path) for path in sorted(heap.iterdir())]
    fill(positive=pictures[-8:], negative=pictures[:8])
    session.change_settings(replace(session.study.settings, words="never read before"))
    window.open_workspace("review")
    settle()
    ranker = window.workspace("review").ranker
    assert ranker.ranking.judgement.held_out and not ranker.error


def test_an_attribute_is_named_after_its_words_until_it_is_renamed(qtbot, window, session):
    def say(words):
        window.menus.action_set["words"].trigger()
        qtbot.keyClicks(window.sidebar.words, words + "\r")
        return session.study.name, session.study.settings.words

    session.change_settings(replace(session.study.settings, method="paper", deep=False))
    assert [say(" mossy  rock"), say("mossy")] == [("mossy rock", "mossy rock"), ("mossy", "mossy")]
    session.edit_study("Rename", lambda study: replace(study, name="mine"))
    assert say("green") == ("mine", "green")
    session.undo()
    assert window.sidebar.words.text() == "mossy"


def test_the_downloads_are_asked_for_once(qtbot, window, session, heap, settle, monkeypatch):
    monkeypatch.setattr(weights, "missing", MISSING)
    qtbot.keyClicks(window.welcome.words, "striped")
    drop(window, heap)
    settle()
    (dialog,) = window.findChildren(DeepDialog)
    assert dialog.download_button.text().startswith("Download 1,")
    dialog.reject()
    session.edit_study("Remove", lambda study: study.removed("unsorted", study.unsorted[:1]))
    assert not any(each.isVisible() for each in window.findChildren(DeepDialog)) and not session.learning

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog
from scipy.special import logit

from attrstudio.attributes.settings import LearnSettings
from attrstudio.demo.sets import demo_set
from attrstudio.gui.common import theme
from attrstudio.gui.common.pixels import to_array
from attrstudio.gui.inspect.workspace import ALL_ATTRIBUTES, InspectWorkspace
from attrstudio.gui.plots.live import cue_names
from attrstudio.gui.plots.waterfall import spans
from attrstudio.images.decode import load_image
from attrstudio.images.find import find_pictures
from attrstudio.project.state import Study
from tests.evaluation.toy import ToyModel, banded, toy_attribute

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def inspect(session, fill, show, settle, tmp_path):
    positive, negative = (
        banded(tmp_path / "p.png", 0.95, 0.25, 1, 0),
        banded(tmp_path / "n.png", 0, 0.92, 0, 0),
    )
    tests = [banded(tmp_path / "a.png", 0.8, 1, 0.6, 0), banded(tmp_path / "b.png", 0, 0, 0.2, 0)]
    fill(positive=[positive], negative=[negative], test=tests)
    session.add_run(session.study.id, toy_attribute([positive, negative]), session.study.inputs())
    workspace = show(InspectWorkspace(session))
    settle()
    return workspace


@pytest.fixture
def click(qtbot, settle):
    def click(widget, point):
        qtbot.mouseClick(widget, LEFT, pos=QPointF(point).toPoint())
        settle()

    return click


@pytest.fixture
def press(qtbot, settle):
    def press(widget, key):
        qtbot.keyClick(widget, key)
        settle()

    return press


def badges(grid):
    return [tile.badge for tile in grid.tiles]


def test_without_a_model_it_says_what_to_do(session, show):
    workspace = show(InspectWorkspace(session))
    assert workspace.empty.isVisible()
    assert {action.isEnabled() for action in workspace.action_set.values()} == {False}


def test_a_click_is_explained_and_marked_until_the_picture_changes(inspect, session, click, press):
    view = inspect.explain
    assert view.verdict.text() == "Yes, score 0.60"
    click(view.viewer, view.viewer.to_widget(0.1, 0.5))
    assert dict(view.contributions.plot.table()[1]) == pytest.approx(
        {"total": 0.3, "red": 0.8, "baseline": -0.5}
    )
    assert view.distributions.plot.data.terms[0].value == 0.8
    assert view.swatches.plot.data.clicked == 1
    assert [int(np.flatnonzero(mask[0])[0]) for mask, _ in view.result.outlines] == [10, 0]
    press(inspect, Qt.Key.Key_Right)
    assert session.picture.name == "b.png"
    assert (view.result, view.contributions.plot.data, view.distributions.plot.data.terms) == (None, None, ())
    press(inspect, Qt.Key.Key_E)
    assert view.result.region == 2


def test_a_bar_leads_to_its_training_regions_and_those_to_their_explanation(inspect, session, click):
    plot, grid = inspect.explain.distributions.plot, inspect.regions.grid
    area = plot.parts[0].area
    click(plot, QPointF(area.right() - 8, area.center().y()))
    assert (
        inspect.regions.title.text()
        == "Red, from 0.9: 2 regions of the attribute and 1 of the negatives, in 2 pictures"
    )
    assert badges(grid) == ["", "", "negative"]
    click(grid.viewport(), grid.visualRect(grid.model().index(1, 0)).center())
    assert (session.picture.name, inspect.explain.result.region) == ("p.png", 2)
    swatches = inspect.explain.swatches.plot
    click(swatches, swatches.parts[0].area.center())
    assert inspect.regions.title.text().startswith("Blue: 0 regions of the attribute and 3 of")
    inspect.regions.closed.emit()
    assert inspect.strip.isVisible()
    assert inspect.strip.sets.currentText() == "Positive"


class Renumbered(ToyModel):
    def detect(self, picture):
        found = super().detect(picture)
        return replace(found, labels=3 - found.labels)


def test_a_training_region_keeps_its_place_under_a_model_that_cuts_other_regions(inspect, session, settle):
    inspect.show_bar("red", 9)
    settle()
    session.set_override(Renumbered())
    example = inspect.regions.examples[0]
    inspect.regions.chosen.emit(example)
    settle()
    assert np.flatnonzero(inspect.explain.result.outlines[-1][0][0])[0] == 10 * example.region


def test_switching_a_cue_or_the_model_changes_scores_and_overlays(inspect, session, click, press):
    view, plot = inspect.explain, inspect.explain.distributions.plot
    click(view.viewer, view.viewer.to_widget(0.1, 0.5))
    before = to_array(view.viewer.image)
    assert badges(inspect.strip.grid) == ["✓ 0.60", "0.05"]
    click(plot, plot.parts[0].area.topLeft() + QPointF(10, 8))
    assert badges(inspect.strip.grid) == ["0.00", "0.00"]
    assert view.result.explanation.total == -0.5
    assert not np.array_equal(to_array(view.viewer.image), before)
    click(plot, plot.parts[0].area.topLeft() + QPointF(10, 8))
    assert session.override is None
    press(inspect.models, Qt.Key.Key_Down)
    assert badges(inspect.strip.grid) == ["0.40", "✓ 0.95"]
    inspect.cues.menu().aboutToShow.emit()
    assert [action.isChecked() for action in inspect.cues.menu().actions()] == [False, False, True]
    inspect.cues.menu().actions()[0].trigger()
    assert session.model.active == ("red", "blue")
    press(inspect, Qt.Key.Key_R)
    assert (session.override, inspect.models.currentIndex()) == (None, 0)
    assert np.array_equal(to_array(view.viewer.image), before)


def test_scrubbing_keeps_plots_and_overlays_in_step(inspect, qtbot, settle, press):
    replay = inspect.replay
    press(inspect, Qt.Key.Key_2)
    assert badges(replay.grid)[0] == "✓ 0.60"
    with qtbot.waitSignal(replay.stepped):
        replay.slider.setValue(0)
    settle()
    assert (replay.stage.text(), badges(replay.grid)[0]) == ("Step 1", "0.00")
    assert (replay.sentence.text(), replay.sentence.property("role")) == (
        "Guess so far: red <b>bands</b>.",
        "guess",
    )
    assert len(replay.live.curves[0].plot.table()[1]) == 1
    replay.speed.setCurrentText("Fast")
    qtbot.keyClick(inspect, Qt.Key.Key_Space)
    qtbot.waitUntil(lambda: replay.count.text() == "3 of 3")
    assert not replay.timer.isActive()
    assert (replay.sentence.text(), replay.sentence.property("role")) == (ToyModel.sentence, "title")


def test_all_attributes_lie_on_one_picture_each_in_its_colour(inspect, session, settle):
    first, picture = session.study.id, session.picture
    session.edit("Add", lambda project: project.with_new([Study("blue"), Study("unlearnt")]))
    session.add_run(session.study.id, toy_attribute(model=ToyModel(("blue",), 0.3)), None)
    session.select_study(first)
    session.set_picture(picture)
    inspect.show_view(ALL_ATTRIBUTES)
    settle()
    assert dict(inspect.all_attributes.scores.plot.table()[1]) == pytest.approx(
        {"attribute: yes": 0.6, "blue: yes": 0.4}
    )
    pixels = to_array(inspect.all_attributes.viewer.image)[15, :, :3].astype(int)
    colours = np.array([list(bytes.fromhex(name[1:])) for name in theme.LIGHT.series[:2]])
    assert [np.abs(colours - pixels[x]).sum(axis=1).argmin() for x in (15, 35)] == [0, 1]


def test_exports_never_replace_an_earlier_one_or_a_user_s_picture(
    inspect, session, settle, tmp_path, monkeypatch
):
    actions = inspect.action_set
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    for _ in range(2):
        actions["export_plots"].trigger()
        settle()
    assert (tmp_path / "attribute plots 2" / "distributions.svg").exists()
    original = (tmp_path / "a.png").read_bytes()
    for identifier, name in (
        ("export_contact_sheet", "sheet.png"),
        ("export_picture", "one.png"),
        ("export_picture", "a.png"),
    ):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, name=name: (str(tmp_path / name), ""))
        actions[identifier].trigger()
        settle()
    assert load_image(tmp_path / "sheet.png").shape[0] > 2 * 192
    assert np.array_equal(load_image(tmp_path / "one.png"), to_array(inspect.explain.viewer.image)[..., :3])
    assert (tmp_path / "a.png").read_bytes() == original
    assert session.notices[-1].level == "error"


def test_a_picture_that_has_gone_leaves_every_view_usable(inspect, session, settle, tmp_path):
    (tmp_path / "b.png").unlink()
    session.set_picture(session.pictures(session.study.test)[1])
    inspect.explain.explain_next()
    settle()
    assert (inspect.explain.result, inspect.explain.verdict.text()) == (None, "")
    inspect.show_view(ALL_ATTRIBUTES)
    settle()
    assert "b.png" in inspect.all_attributes.scores.plot.placeholder


@pytest.mark.parametrize("method", ["paper", "refined"])
def test_a_learnt_model_s_contributions_are_shown_for_its_strongest_region(
    session, fill, show, settle, method
):
    scenes = demo_set("striped", count=8, tests=3)
    folders = {"positive": scenes.positive, "negative": scenes.negative, "test": scenes.test_positive}
    fill(**{side: find_pictures([folder]).pictures for side, folder in folders.items()})
    session.learn(LearnSettings(method=method, clutter=False, augment=False))
    workspace = show(InspectWorkspace(session))
    settle()
    workspace.explain.explain_next()
    settle()
    shown = dict(workspace.explain.contributions.plot.table()[1])
    region, model = workspace.explain.result.region, session.model
    assert model.detect(session.picture).foreground[region] and shown.pop("total") > 0
    explanation, bars = model.explain(session.picture, region), workspace.explain.contributions.plot.data
    largest = max(explanation.terms, key=lambda term: abs(term.contribution))
    assert shown[cue_names(model)[largest.key]] == largest.contribution
    helps = {bar.label: bar.help for bar in bars.bars}
    for step in explanation.steps:
        assert helps.get(step.title) == (step.help if abs(step.contribution) >= 0.005 else None)
    # The paper's likelihood is a colour scale, and no probability.
    likelihood = model.detect(session.picture).likelihood[region]
    total = explanation.total if method == "paper" else logit(likelihood)
    assert [end for _, end in spans(bars)[-2:]] == pytest.approx([total, total], abs=0.02)
    cue = next(cue for cue in session.model.cues if cue.active)
    workspace.show_bar(cue.key, int(cue.foreground.argmax()))
    settle()
    assert workspace.regions.examples[0].foreground
    assert workspace.regions.grid.thumbnail(workspace.regions.grid.tiles[0]) is not None

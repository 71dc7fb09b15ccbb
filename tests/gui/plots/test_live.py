import re
import xml.etree.ElementTree as ET
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QFileDialog

from attrstudio.attributes.contract import Activation, Curve, Swatch
from attrstudio.base.tables import read_table
from attrstudio.gui.common import theme
from attrstudio.gui.common.pixels import to_array
from attrstudio.gui.plots.bars import Bar, Bars
from attrstudio.gui.plots.batch import export_panels
from attrstudio.gui.plots.distributions import arrange
from attrstudio.gui.plots.figure import Figure
from attrstudio.gui.plots.lines import LinePlot, Lines, Series
from attrstudio.gui.plots.live import LivePanels, leading_cue
from attrstudio.images.decode import load_image
from tests.evaluation.toy import ToyModel, cue, snapshot


@pytest.fixture
def live(qtbot, session):
    panels = LivePanels(session)
    qtbot.addWidget(panels)
    panels.resize(960, 400)
    panels.show()
    panels.show_snapshot(snapshot(ToyModel(("red", "blue"))))
    qtbot.waitUntil(lambda: bool(panels.distributions.plot.parts and panels.swatches.plot.parts))
    return panels


def test_a_plot_that_changed_while_hidden_gets_the_height_that_it_needs(qtbot, live):
    plot, low = live.activations.plot, live.activations.plot.height()
    for count, is_tall in ((30, True), (2, False)):
        live.hide()
        live.activations.show_data(Bars(("cue", "gain"), (Bar("red", 1.0),) * count, ".1f"))
        live.show()
        qtbot.waitUntil(lambda: (plot.height() > low) == is_tall)  # noqa: B023


def test_the_panels_hold_the_snapshot_and_empty_again(live):
    assert live.activations.plot.table()[1] == [("red", 0.3), ("blue", 0.15)]
    assert live.candidates.plot.table()[1] == [("red + blue", 0.4), ("a rival", -0.1)]
    assert [row[2] for row in live.curves[1].plot.table()[1]] == [0.3, 0.25, 0.2]
    assert live.curves[1].title == "Share of wrong labels"
    live.show_snapshot(None)
    assert not any(panel.plot.data for panel in live.panels)
    assert "switch on here" in live.activations.plot.placeholder


def drawn_keys(live):
    live.grab()
    return [part.item.key for part in live.distributions.plot.parts]


def test_the_six_cues_that_gain_most_are_large_until_all_are_unfolded(live, qtbot):
    cues = tuple(cue(str(index), active=index < 22) for index in range(39))
    model = SimpleNamespace(cues=cues, swatches=(), active=(), title="")
    gains = tuple(Activation(str(index), str(index), (index - 0.1) / 1000) for index in range(22))
    live.show_snapshot(replace(snapshot(model), activations=gains))
    assert drawn_keys(live) == ["21", "20", "19", "18", "17", "16"]
    assert [row[0] for row in live.activations.plot.table()[1]] == [str(n) for n in range(21, -1, -1)]
    assert live.activations.plot.parts[-1].title == "0: +0.000"
    large = live.distributions.plot.parts[0].area.width()
    qtbot.mouseClick(live.fold_button, Qt.MouseButton.LeftButton)
    assert len(drawn_keys(live)) == 39
    assert live.distributions.plot.parts[0].area.width() < large
    qtbot.mouseClick(live.fold_button, Qt.MouseButton.LeftButton)
    live.reveal_cue("3")
    assert live.distributions.plot.accessibleDescription() == "Colour: 3"


def test_no_cue_is_active_only_when_none_is(live):
    live.show_snapshot(replace(snapshot(ToyModel()), activations=()))
    assert "No cue" not in live.activations.plot.placeholder
    live.show_snapshot(replace(snapshot(ToyModel()), model=ToyModel(())))
    assert (bool(live.activations.plot.data), live.activations.plot.placeholder) == (
        False,
        "No cue is active.",
    )
    assert len(drawn_keys(live)) == 3


@pytest.mark.parametrize("values", [(0.0,), (0.0, 0.0), (0.3, 0.01), (1.0,)])
def test_a_share_s_axis_stays_between_none_and_all(live, values):
    live.show_snapshot(replace(snapshot(ToyModel()), curves=(Curve("covered share", "", values),) * 2))
    live.grab()
    axis = live.curves[1].plot.view.getAxis("left")
    spacing, ticks = axis.tickValues(*axis.range, axis.height())[0]
    assert axis.tickStrings(ticks, 1, spacing)[0] == "0%"
    assert max(ticks) <= 1


@pytest.mark.parametrize(("count", "side", "least"), [(2, 96, 75), (6, 40, 40), (22, 40, 30), (16, 5, 20)])
def test_patches_are_large_enough_to_see(live, count, side, least):
    patches = np.full((6, side, side, 3), (255, 0, 0), np.uint8)
    live.show_model(SimpleNamespace(cues=(), swatches=(Swatch("a", patches, False),) * count))
    plot = live.swatches.plot
    red = (to_array(plot.grab().toImage())[..., :3] == (255, 0, 0)).all(axis=2)
    assert red[: int(plot.parts[0].area.bottom())].any(axis=1).sum() >= least - 2  # less its border
    assert plot.parts[-1].area.bottom() <= plot.height() + 0.01


def test_a_click_names_the_bar_under_it(live, qtbot):
    live.fold_button.click()
    plot = live.distributions.plot
    plot.grab()
    area = next(part.area for part in plot.parts if part.item.key == "green")
    with qtbot.waitSignal(live.bar_clicked) as clicked:
        point = QPointF(area.left() + 0.25 * area.width(), area.center().y())
        qtbot.mouseClick(plot, Qt.MouseButton.LeftButton, pos=point.toPoint())
    assert clicked.args == ["green", 2]


def test_a_swatch_shows_its_colour_and_answers_the_keyboard(live, qtbot):
    plot = live.swatches.plot
    middle = plot.parts[1].area.center().toPoint()
    assert plot.grab().toImage().pixelColor(middle) == QColor("red")
    with qtbot.waitSignal(live.swatch_clicked) as clicked:
        for key in (Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_Return):
            qtbot.keyClick(plot, key)
    assert clicked.args == [1]


@given(
    st.lists(st.tuples(st.sampled_from("ABCD"), st.booleans()), min_size=1, max_size=40),
    st.integers(1, 8),
    st.integers(1, 4),
)
def test_every_cue_has_one_place_and_hidden_ones_are_inactive_first(kinds, columns, visible):
    cues = [cue(str(index), group, active) for index, (group, active) in enumerate(kinds)]
    rows = arrange(cues, columns, visible, [item.key for item in cues[::-1] if item.active])
    placed = [item for row in rows for item in row]
    assert sorted(item.key for item in placed) == sorted(item.key for item in cues)
    assert max(map(len, rows)) <= columns
    if len(rows) > visible:
        assert [item.active for item in placed] == sorted((item.active for item in placed), reverse=True)


def test_each_plot_exports_on_white_and_its_svg_looks_like_its_png(live, session, settle, tmp_path):
    theme.apply("dark")
    export_panels(session, live.panels, tmp_path)
    settle()
    for panel in live.panels:
        stem = tmp_path / panel.file_stem()
        png = load_image(stem.with_suffix(".png"))
        assert panel.title in "".join(ET.parse(stem.with_suffix(".svg")).getroot().itertext())
        drawn = QImage(png.shape[1], png.shape[0], QImage.Format.Format_RGB32)
        with QPainter(drawn) as painter:
            QSvgRenderer(str(stem.with_suffix(".svg"))).render(painter)
        drawn.save(str(tmp_path / "drawn.png"))
        assert np.abs(load_image(tmp_path / "drawn.png").astype(int) - png).mean() < 3
        assert png[2, 2].tolist() == [255, 255, 255]
        assert png.std() > 10
        pdf = stem.with_suffix(".pdf").read_bytes()
        assert len(re.findall(rb"/Type /Page\b", pdf)) == 1
        assert b"/Font" in pdf
    rows = [row for _, row in read_table(tmp_path / "distributions.csv", ["cue"]) if row["cue"] == "red"]
    assert [float(row["attribute"]) for row in rows] == pytest.approx(cue("red").foreground)


def test_a_failed_export_is_reported(live, session, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "file" / "plot"), ""))
    live.candidates.menu.actions()[0].trigger()
    assert [(notice.level, "plot.svg" in notice.text) for notice in session.notices] == [("error", True)]


def test_a_lagging_curve_draws_the_latest_data_and_empties_at_once(qtbot, show):
    plot = show(LinePlot())
    plot.lags = True
    for top in (1, 50):
        plot.show_data(Lines(("x", "y"), (Series("", np.r_[0, top], np.r_[0, 1]),)))
    assert not plot.view.isVisible()
    qtbot.waitUntil(plot.view.isVisible)
    assert plot.view.getAxis("bottom").range[1] == pytest.approx(50, abs=2)
    plot.show_data(None)
    assert not plot.view.isVisible()


def test_an_exported_point_lies_where_its_axes_say(live, tmp_path):
    plot = LinePlot()
    plot.show_data(
        Lines(
            ("x", "y"),
            (Series("", np.r_[0, 1], np.r_[0, 1], 1), Series("", np.r_[0.5, 0.5], np.r_[0, 0.2])),
            x_range=(0, 1),
            y_range=(0, 1),
        )
    )
    Figure(plot, "Diagonal").writer(tmp_path / "line.png")()
    pixels = load_image(tmp_path / "line.png").astype(int)

    assert (pixels == 255).all(axis=2).mean() > 0.95

    def where(name):
        below_the_legend = np.arange(len(pixels))[:, None] > 170
        return np.nonzero(below_the_legend & (np.abs(pixels - QColor(name).getRgb()[:3]).sum(axis=2) < 12))

    rows, columns = where(theme.LIGHT.faint)
    left, bottom = np.bincount(columns).argmax(), np.bincount(rows).argmax()
    right, top = columns[rows == bottom].max(), rows[columns == left].min()
    rows, columns = where(theme.LIGHT.series[1])
    margins = np.r_[columns.min() - left, right - columns.max()] / (right - left)
    assert margins == pytest.approx(0.028, abs=0.008)
    assert np.r_[rows.min() - top, bottom - rows.max()] / (bottom - top) == pytest.approx(0.028, abs=0.008)


def test_the_leading_cue_is_one_whose_whole_words_the_sentence_uses():
    ends = {"scale": ("fine", "coarse"), "alignment": ("no fine lines", "fine lines")}
    cues = tuple(replace(cue(key, active=True), ends=words) for key, words in ends.items())
    model = SimpleNamespace(cues=cues, active=tuple(ends), title="", sentence="Regions with fine lines.")
    assert [(each.key, each.title) for each in leading_cue(snapshot(model)).cues] == [
        ("alignment", "fine lines")
    ]

import xml.etree.ElementTree as ET
from dataclasses import replace

import numpy as np
import pytest

from attrstudio.gui.plots.bars import Bar, BarPlot, Bars
from attrstudio.gui.plots.distributions import DistributionPlot, Distributions
from attrstudio.gui.plots.figure import Figure
from attrstudio.gui.plots.lines import LinePlot, Lines, Series
from attrstudio.gui.plots.swatches import Swatches, SwatchPlot
from attrstudio.gui.plots.waterfall import WaterfallPlot
from tests.evaluation.toy import ToyModel, cue

LONG = "a label of many words, " * 5 + "whole"
BARS = Bars(("cue", "gain"), (Bar(LONG, 1), Bar("total", 1)))
CUES = cue("red"), replace(cue("green", "Texture"), ends=("low", LONG))
DIAGONAL = Series(LONG, np.r_[0, 1], np.r_[0, 1])


def exported_texts(kind, data, path):
    plot = kind()
    plot.show_data(data)
    Figure(plot, "Title").writer(path)()
    return [text.text.strip() for text in ET.parse(path).findall(".//{*}text")]


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (BarPlot, BARS),
        (WaterfallPlot, BARS),
        (DistributionPlot, Distributions(CUES)),
        (DistributionPlot, Distributions(CUES, leading=("red", "green"))),
        (SwatchPlot, Swatches((replace(ToyModel().swatches[0], title=LONG),) * 6)),
        (LinePlot, Lines(("x", "y"), (DIAGONAL, DIAGONAL))),
    ],
)
def test_an_exported_label_is_whole(kind, data, tmp_path):
    texts = exported_texts(kind, data, tmp_path / "plot.svg")
    assert LONG in texts
    assert not [text for text in texts if "…" in text]


def test_an_exported_curve_names_its_axes_and_has_no_readout(tmp_path):
    lines = Lines(("step", "objective"), (DIAGONAL,), labelled=False, point=(0, 1), caption="96% at 0%")
    texts = exported_texts(LinePlot, lines, tmp_path / "plot.svg")
    assert {"step", "objective"} <= set(texts)
    assert not [text for text in texts if "%" in text]


def test_an_svg_needs_neither_qt_s_font_names_nor_unscaled_pens(tmp_path):
    exported_texts(LinePlot, Lines(("x", "y"), (DIAGONAL,), handle=0.5, diagonal=True), tmp_path / "plot.svg")
    groups = ET.parse(tmp_path / "plot.svg").findall(".//{*}g[@font-family]")
    assert all(group.get("font-family").endswith(", sans-serif") for group in groups)
    stroked = [group for group in groups if len(group) and group.get("stroke") != "none"]
    scales = {group.get("transform", "matrix(1,").split(",")[0] for group in stroked}
    assert scales == {"matrix(1", "matrix(0"}  # upright, or turned

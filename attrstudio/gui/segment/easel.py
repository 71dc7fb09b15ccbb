"""The picture, the tools that paint on it, and the choice of what it shows."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from attrstudio.crf.model import UNLABELLED
from attrstudio.crf.strokes import Stroke
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.viewer import Point, Viewer
from attrstudio.gui.common.widgets import ElidedLabel, Segments, column, holder, icon_button, row, tip
from attrstudio.gui.segment.sheet import COMPARISON, GIVEN, LABELS, PROBABILITY, UNCERTAINTY, Sheet, render

BRUSH, SUPERPIXEL, ERASER = TOOLS = ("Brush", "Superpixel", "Eraser")
VIEWS = {
    LABELS: "The likeliest class of each part.",
    PROBABILITY: "How likely each part is to be of the chosen class: its marginal.",
    UNCERTAINTY: "Where the model cannot decide, which is where a stroke helps most.",
    COMPARISON: "The CRF beside a model that judges each superpixel alone.",
    GIVEN: "Just the label image and the strokes.",
}


class Easel(QWidget):
    painted = Signal(object, object)  # the Picture and its new Stroke

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.sheet: Sheet | None = None
        self.label = 0
        self.tools = Segments(
            "Tool", TOOLS, "Paint freely (B), take whole superpixels (S), or wipe strokes away (E)."
        )
        self.size_slider = QSlider(Qt.Orientation.Horizontal)
        self.size_slider.setRange(4, 60)  # the radius, in thousandths of the long side
        self.size_slider.setValue(14)
        self.size_slider.setAccessibleName("Brush size")
        self.size_slider.setToolTip(tip("Brush size ([ and ])"))
        self.size_slider.setMaximumWidth(110)
        self.view = QComboBox()
        self.view.setAccessibleName("View")
        for index, (name, help) in enumerate(VIEWS.items()):
            self.view.addItem(name)
            self.view.setItemData(index, tip(help), Qt.ItemDataRole.ToolTipRole)
        self.viewer, self.unary_viewer = Viewer(session, "Picture to paint"), Viewer(session, "Without edges")
        self.viewer.link(self.unary_viewer)
        self._caption = ElidedLabel(role="muted")
        self._beside = holder(column(ElidedLabel("Without edges", "muted"), self.unary_viewer, spacing=3))
        fit = icon_button(
            "fit", "Fit the picture. Scroll to zoom, and drag with the right button to pan.", self.viewer.fit
        )
        bar = row(self.tools, (self.size_slider, 9), None, self.view, fit)
        self.setLayout(
            column(
                bar, (row((holder(column(self._caption, self.viewer, spacing=3)), 1), (self._beside, 1)), 1)
            )
        )
        for viewer in (self.viewer, self.unary_viewer):
            viewer.stroke_grew.connect(lambda points: self._redraw(self._stroke(points)))
            viewer.stroke_ended.connect(self._finish)
        for signal in (self.tools.chosen, self.view.currentIndexChanged, session.style_changed):
            signal.connect(lambda *_: self._redraw())
        self.size_slider.valueChanged.connect(self._set_brush)
        self._redraw()

    @property
    def tool(self) -> str:
        return TOOLS[self.tools.index]

    def choose_tool(self, tool: str) -> None:
        self.tools.set_index(TOOLS.index(tool))
        self._redraw()

    def next_view(self) -> None:
        self.view.setCurrentIndex((self.view.currentIndex() + 1) % len(VIEWS))

    def resize_brush(self, step: int) -> None:
        self.size_slider.setValue(self.size_slider.value() + step)

    def show_sheet(self, sheet: Sheet | None, label: int) -> None:
        self.sheet, self.label = sheet, label
        self._redraw()

    def _stroke(self, points: tuple[Point, ...]) -> Stroke:
        rounded = tuple((round(min(x, 0.9999), 4), round(min(y, 0.9999), 4)) for x, y in points)
        return Stroke(UNLABELLED if self.tool == ERASER else self.label, rounded, self._radius())

    def _radius(self) -> float:
        return 0.0 if self.tool == SUPERPIXEL else self.size_slider.value() / 1000

    def _finish(self, points: tuple[Point, ...]) -> None:
        if self.sheet and (self.sheet.strokes or self.tool != ERASER):
            self.painted.emit(self.sheet.picture, self._stroke(points))

    def _set_brush(self) -> None:
        coloured = (
            self.sheet.classes[self.label].colour if self.sheet and self.tool != ERASER else (255, 255, 255)
        )
        for viewer in (self.viewer, self.unary_viewer):
            viewer.set_brush(self._radius() if self.sheet else None, QColor(*coloured))

    def _redraw(self, growing: Stroke | None = None) -> None:
        sheet, view = self.sheet, self.view.currentText()
        self._set_brush()
        self.size_slider.setEnabled(self.tool != SUPERPIXEL)
        self.view.setToolTip(tip(f"{VIEWS[view]} (V for the next view)"))
        self._beside.setVisible(view == COMPARISON)
        self.viewer.colour_bar = view in (PROBABILITY, UNCERTAINTY)
        if sheet is None:
            self.viewer.show_picture(None)
            self.unary_viewer.show_picture(None)
            return
        captions = {COMPARISON: "With edges", PROBABILITY: f"Probability of {sheet.classes[self.label].name}"}
        self._caption.setText(captions.get(view, sheet.picture.name))
        if growing:
            sheet = replace(sheet, strokes=(*sheet.strokes, growing), settled=None)
        style = self._session.style
        style = replace(style, outlines=style.outlines or self.tool == SUPERPIXEL)
        paint = partial(render, sheet, view, self.label, style)
        self.viewer.show_picture(sheet.picture, paint=partial(paint, True))
        self.unary_viewer.show_picture(
            sheet.picture if view == COMPARISON else None, paint=partial(paint, False)
        )

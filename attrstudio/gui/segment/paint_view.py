"""The picture, the tools that paint on it, and the choice of what it shows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from attrstudio.attributes.boxes import Box
from attrstudio.crf.model import UNLABELLED
from attrstudio.crf.segmenter import Contestant
from attrstudio.crf.strokes import Stroke
from attrstudio.gui.common.choosers import ChoiceButtons, combo_box, slider
from attrstudio.gui.common.layout import column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.viewer import Point, Viewer
from attrstudio.gui.common.widgets import ElidedLabel, icon_button, tip
from attrstudio.gui.segment.annotation import Annotation, View, render

BRUSH, BOX, SUPERPIXEL, ERASER = TOOLS = ("Brush", "Box", "Superpixel", "Eraser")
_LEAST_BOX = 0.004  # of the picture; a smaller one was a click
_TOOL_HELP = (
    "Paint freely (B)",
    "Drag a box round the thing, and the mask follows its outline (R)",
    "Take whole superpixels (S)",
    "Wipe strokes away (E)",
)
VIEWS = {
    View.LABELS: "The likeliest class of each part.",
    View.PROBABILITY: "How likely each part is to be of the chosen class: its marginal.",
    View.UNCERTAINTY: "Where the model cannot decide, which is where a stroke helps most.",
    View.COMPARISON: "The CRF beside the model without edges, and the MRF if the cues are the lecture's.",
    View.GIVEN: "Just the label image and the strokes.",
}
_CONTESTANT_HELP = {
    Contestant.CRF: "Models labels given the picture. A training step needs inference in every picture.",
    Contestant.WITHOUT_EDGES: "Judges each superpixel alone, so training needs no inference.",
    Contestant.MRF: "Models labels and greenness together, with a Gaussian for each class. "
    "A training step needs one inference.",
}
_MOST_NOTES = 3


class Pane(QWidget):
    """One model's view of the picture, between a caption and a few notes."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self.caption, self.viewer = ElidedLabel(role="muted"), Viewer(session, name)
        self.notes = [ElidedLabel(role="muted") for _ in range(_MOST_NOTES)]
        self.setLayout(column(self.caption, (self.viewer, 1), *self.notes, spacing=3))

    def describe(self, caption: str, help: str = "", notes: Sequence[str] = ()) -> None:
        self.caption.setText(caption)
        self.caption.setToolTip(tip(help))
        for index, label in enumerate(self.notes):
            label.set_text_and_tip(notes[index] if index < len(notes) else "")
            label.setVisible(index < len(notes))


class PaintView(QWidget):
    painted = Signal(object, object)  # the Picture and its new Stroke
    boxed = Signal(object, object)  # the Picture and its new Box

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.annotation: Annotation | None = None
        self.label = 0
        self.tools = ChoiceButtons("Tool", TOOLS)
        for item, help in zip(self.tools.buttons, _TOOL_HELP, strict=True):
            item.setToolTip(tip(help))
        self.size_slider = slider("Brush size", "Brush size ([ and ])")
        self.size_slider.setRange(4, 60)  # the radius, in thousandths of the long side
        self.size_slider.setValue(14)
        self.size_slider.setMaximumWidth(110)
        self.view = combo_box("View", VIEWS)
        for index, help in enumerate(VIEWS.values()):
            self.view.setItemData(index, tip(help), Qt.ItemDataRole.ToolTipRole)
        self.panes = {
            each: Pane(session, "Picture to paint" if each == Contestant.CRF else each) for each in Contestant
        }
        self._viewers = [pane.viewer for pane in self.panes.values()]
        self.viewer = self.panes[Contestant.CRF].viewer
        for other in self._viewers[1:]:
            self.viewer.link(other)
        fit = icon_button(
            "fit", "Fit the picture. Scroll to zoom, and drag with the right button to pan.", self.viewer.fit
        )
        bar = row(self.tools, (self.size_slider, 9), None, self.view, fit)
        self.setLayout(column(bar, (row(*((pane, 1) for pane in self.panes.values())), 1)))
        for viewer in self._viewers:
            viewer.stroke_grew.connect(self._grow)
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

    def offer_mask_tools(self, masks: bool) -> None:
        """A mask has the box, and only one view."""
        self.tools.buttons[TOOLS.index(BOX)].setVisible(masks)
        self.view.setVisible(not masks)
        if masks:
            self.view.setCurrentIndex(0)
        elif self.tool == BOX:
            self.choose_tool(BRUSH)

    def next_view(self) -> None:
        self.view.setCurrentIndex((self.view.currentIndex() + 1) % len(VIEWS))

    def resize_brush(self, step: int) -> None:
        self.size_slider.setValue(self.size_slider.value() + step)

    def show_annotation(self, annotation: Annotation | None, label: int) -> None:
        self.annotation, self.label = annotation, label
        self._redraw()

    def _stroke(self, points: tuple[Point, ...]) -> Stroke:
        rounded = tuple((round(min(x, 0.9999), 4), round(min(y, 0.9999), 4)) for x, y in points)
        return Stroke(UNLABELLED if self.tool == ERASER else self.label, rounded, self._radius())

    def _radius(self) -> float:
        return 0.0 if self.tool == SUPERPIXEL else self.size_slider.value() / 1000

    def _grow(self, points: tuple[Point, ...]) -> None:
        if self.tool != BOX:
            self._redraw(self._stroke(points))

    def _finish(self, points: tuple[Point, ...]) -> None:
        if self.annotation and self.tool == BOX:
            (left, right), (top, bottom) = map(sorted, zip(points[0], points[-1], strict=True))
            if min(right - left, bottom - top) > _LEAST_BOX:
                self.boxed.emit(self.annotation.picture, Box(self.label, left, top, right, bottom))
        elif self.annotation and (self.annotation.strokes or self.tool != ERASER):
            self.painted.emit(self.annotation.picture, self._stroke(points))

    def _set_brush(self) -> None:
        coloured = (
            self.annotation.classes[self.label].colour
            if self.annotation and self.tool != ERASER
            else (255, 255, 255)
        )
        for viewer in self._viewers:
            viewer.set_brush(
                self._radius() if self.annotation else None, QColor(*coloured), box=self.tool == BOX
            )

    def _redraw(self, growing: Stroke | None = None) -> None:
        annotation, view = self.annotation, View(self.view.currentText())
        self._set_brush()
        self.size_slider.setEnabled(self.tool in (BRUSH, ERASER))
        self.view.setToolTip(tip(f"{VIEWS[view]} (V for the next view)"))
        self.viewer.colour_bar = view in (View.PROBABILITY, View.UNCERTAINTY)
        compared = annotation.contestants if annotation and view == View.COMPARISON else {}
        if annotation and growing:
            annotation = replace(annotation, strokes=(*annotation.strokes, growing))
        style = self._session.style
        style = replace(style, outlines=style.outlines or self.tool == SUPERPIXEL)
        for contestant, pane in self.panes.items():
            shown = contestant == Contestant.CRF or contestant in compared
            pane.setVisible(shown)
            if annotation is None or not shown:
                pane.viewer.show_picture(None)
                continue
            if compared:
                pane.describe(contestant, _CONTESTANT_HELP[contestant], compared[contestant])
            elif view == View.PROBABILITY:
                pane.describe(f"Probability of {annotation.classes[self.label].name}")
            else:
                pane.describe(annotation.picture.name)
            paint = partial(render, annotation, view, self.label, style, contestant)
            pane.viewer.show_picture(annotation.picture, paint=paint)

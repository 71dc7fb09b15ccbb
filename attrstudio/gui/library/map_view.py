"""The hits laid out by likeness, with the choice of their colours."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer
from attrstudio.gui.common import theme
from attrstudio.gui.common.choosers import combo_box
from attrstudio.gui.common.imports import load_learners
from attrstudio.gui.common.jobs import JobSlot
from attrstudio.gui.common.layout import column, row
from attrstudio.gui.common.pixels import SMOOTH, to_image
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import ElidedLabel, label
from attrstudio.gui.library.dots import Colouring, colour_scale, colouring
from attrstudio.gui.library.findings import FOLDER
from attrstudio.gui.library.hits import Hits
from attrstudio.gui.library.map_canvas import MapCanvas
from attrstudio.library.layout import layout

_HINT = "Similar pictures lie close. Draw round some to select them, scroll to zoom, and right-drag to pan."
_SCALE_WIDTH = 120


def column_box(name: str) -> QComboBox:
    box = combo_box(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    box.setMaximumWidth(160)
    return box


def offer(box: QComboBox, columns: Iterable[str]) -> None:
    """The choice stays if it can, and no signal is sent."""
    columns, chosen = list(columns), box.currentText()
    if columns != [box.itemText(index) for index in range(box.count())]:
        with QSignalBlocker(box):
            box.clear()
            box.addItems(columns)
            box.setCurrentText(chosen)


class _Legend(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="Legend")
        self.colouring: Colouring | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.colouring is None:
            return
        metrics, middle, classes = self.fontMetrics(), self.height() / 2, self.colouring.classes
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)

            def write(text: str, left: float) -> float:
                painter.setPen(theme.colour("muted"))
                painter.drawText(
                    QRectF(left, 0, self.width(), 2 * middle), Qt.AlignmentFlag.AlignVCenter, text
                )
                return left + metrics.horizontalAdvance(text)

            left = 4.0
            if not classes:
                scale = QRectF(write("0", left) + 6, middle - 4, _SCALE_WIDTH, 8)
                painter.drawImage(scale, to_image(colour_scale(theme.current())[None]))
                write(f"{self.colouring.top:g}", scale.right() + 6)
            for place, (name, colour) in enumerate(classes):
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour)
                painter.drawEllipse(QPointF(left + 4, middle), 4, 4)
                room = int((self.width() - left) / (len(classes) - place)) - 20
                left = write(metrics.elidedText(name, Qt.TextElideMode.ElideRight, room), left + 12) + 10


class MapView(QWidget):
    def __init__(self, session: Session, hits: Hits) -> None:
        super().__init__()
        self._hits = hits
        self._laid_out: Array | None = None  # the slots of the pictures that `_places` is, or will be, for
        self._places: Array | None = None
        self._slot = JobSlot(session.jobs, self)
        self._slot.ended.connect(self._ended)
        self.canvas = MapCanvas(session, hits)
        self.colour_by = column_box("Colour by")
        self.legend = _Legend()
        top = row(label("Colour by", "muted"), self.colour_by, (self.legend, 1), margin=(4, 2, 4, 0))
        hint = ElidedLabel(role="caption")
        hint.set_text_and_tip(_HINT)
        self.setLayout(column(top, (self.canvas, 1), row(hint, margin=(4, 0, 4, 2)), spacing=4))
        self.colour_by.currentIndexChanged.connect(self._refresh)
        hits.selection_changed.connect(self._refresh)  # which follows every change of the hits
        theme.watch(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        findings = self._hits.findings
        if not (findings and len(findings.contents) and self.isVisible()):
            self.canvas.show_dots(self._places, None)
            return
        contents = findings.contents

        def work(observer: Observer) -> Array:
            load_learners()  # which must not meet the layout's imports half way
            places = layout(contents, observer)
            return (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-6)

        if self._laid_out is None or not np.array_equal(self._laid_out, contents.slots):
            self._laid_out, self._places, self.canvas.empty = contents.slots, None, "Laying out the map…"
            self._slot.start("Laying out the map", work, lambda places: setattr(self, "_places", places))
        elif self._places is not None:
            self.canvas.empty = "" if len(self._hits.order) else "No picture passes the filter."
        offer(self.colour_by, [*findings.columns, FOLDER])
        colours = colouring(findings, self.colour_by.currentText(), theme.current())
        self.legend.colouring = colours
        self.legend.update()
        self.canvas.show_dots(self._places, colours)

    def _ended(self, outcome: str) -> None:
        if outcome == "finished":
            self._refresh()
        else:
            self._laid_out = None
            self.canvas.empty = "The map was not finished. Open it again to start afresh."
            self.canvas.update()

"""A large meter for each of the project's attributes."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QScrollArea

from attrstudio.gui.common import theme
from attrstudio.gui.common.layout import column, holder
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import named

_HELP = "The score, with a mark at the threshold. Click to see where this attribute lies."
_SHORTEST, _TALLEST = 0.28, 0.48  # a meter's height, as a share of its width

Reading = tuple[float, bool, float]  # the score, the verdict and the threshold


class Meter(QAbstractButton):
    """Its type grows with it, so that it can be read across a room."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.name, self.remark, self.is_current = "", "", False
        self.reading: Reading | None = None
        self._awaited = False

    def describe(self, name: str, remark: str, is_current: bool) -> None:
        self.name, self.remark, self.is_current = name, remark, is_current
        named(self, name, f"{name}\n{_HELP}").update()

    def show_reading(self, reading: Reading | None, awaited: bool) -> None:
        if (reading, awaited) != (self.reading, self._awaited):
            self.reading, self._awaited = reading, awaited
            self.setAccessibleDescription(("Yes" if reading[1] else "No") if reading else self.remark)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        score, present, threshold = self.reading or (0.0, False, None)
        unit, card = self.height() / 10, QRectF(self.rect()).adjusted(1, 1, -1, -1)
        inner = card.adjusted(1.3 * unit, 0.7 * unit, -1.3 * unit, -1.3 * unit)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            edge = "text" if self.hasFocus() else "accent" if self.is_current else "border"
            painter.setPen(QPen(theme.colour(edge), 1 + self.is_current))
            painter.setBrush(theme.colour("surface"))
            painter.drawRoundedRect(card, 10, 10)
            top = QRectF(inner.left(), inner.top(), inner.width(), 3.2 * unit)
            verdict = ("Yes" if present else "No") if self.reading else ""
            self._write(painter, top, verdict, 2.4 * unit, "positive" if present else "muted", right=True)
            top.setWidth(top.width() - painter.fontMetrics().horizontalAdvance("Yes ") * bool(verdict))
            self._write(painter, top, self.name, (2.1 if len(self.name) < 10 else 1.6) * unit, "text")
            line = QRectF(inner.left(), inner.top() + 3.1 * unit, inner.width(), 2.1 * unit)
            figure = f"{score:.2f}" if self.reading else ""
            self._write(painter, line, figure, max(1.2 * unit, 11), "muted", right=True, bold=False)
            remark = self.remark or "Looking…" * self._awaited
            self._write(painter, line, remark, max(1.2 * unit, 11), "muted", bold=False)
            bar = QRectF(inner.left(), inner.bottom() - 2.2 * unit, inner.width(), 2.2 * unit)
            painter.setPen(Qt.PenStyle.NoPen)
            for share, colour in ((1.0, "raised"), (score, "positive" if present else "faint")):
                painter.setClipRect(bar.adjusted(0, 0, (share - 1) * bar.width(), 0))
                painter.setBrush(theme.colour(colour))
                painter.drawRoundedRect(bar, unit / 2, unit / 2)
            painter.setClipping(False)
            if threshold is not None:
                mark = QRectF(bar.left() + threshold * bar.width() - 1, bar.top(), 2, bar.height())
                painter.fillRect(mark.adjusted(0, -unit / 3, 0, unit / 3), theme.colour("text"))

    def _write(
        self,
        painter: QPainter,
        box: QRectF,
        text: str,
        size: float,
        colour: str,
        *,
        right: bool = False,
        bold: bool = True,
    ) -> None:
        font = self.font()
        font.setPixelSize(max(round(size), 1))
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        painter.setFont(font)
        painter.setPen(theme.colour(colour))
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
        side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
        painter.drawText(box, side | Qt.AlignmentFlag.AlignVCenter, text)


class Meters(QScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self._session = session
        self.by_study: dict[str, Meter] = {}
        self._column = column(None)
        self.setWidget(holder(self._column))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def list_studies(self, obstacles: Mapping[str, str]) -> None:
        """`obstacles` say, by a study's id, why its model cannot be used."""
        session = self._session
        studies = [study for study in session.project.studies if study.run or study is session.study]
        if [study.id for study in studies] != list(self.by_study):
            for meter in self.by_study.values():
                meter.hide()
                meter.deleteLater()
            self.by_study = {study.id: Meter() for study in studies}
            for index, (study_id, meter) in enumerate(self.by_study.items()):
                meter.clicked.connect(partial(self._select, study_id))
                self._column.insertWidget(index, meter)
            self._share_height()
        for study in studies:
            current = study is session.study
            remark = obstacles.get(study.id, "") if study.run else "Not learnt yet"
            remark = "Learning…" if current and session.is_learning_current else remark
            self.by_study[study.id].describe(study.name, remark, current and len(studies) > 1)

    def show_readings(self, readings: Mapping[str, Reading], *, awaited: bool = False) -> None:
        """The first readings are `awaited` for seconds while networks load or kernels compile."""
        for study_id, meter in self.by_study.items():
            meter.show_reading(readings.get(study_id), awaited)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_height()

    def _select(self, study_id: str, *_: object) -> None:
        self._session.select_study(study_id)

    def _share_height(self) -> None:
        share = self.height() / max(len(self.by_study), 1) - self._column.spacing()
        for meter in self.by_study.values():
            meter.setFixedHeight(int(min(max(share, _SHORTEST * self.width()), _TALLEST * self.width())))

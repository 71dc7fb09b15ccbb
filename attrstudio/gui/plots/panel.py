"""A card that holds a plot, with its title, legend and export menu."""

import re
from pathlib import Path
from typing import Generic, TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QGuiApplication, QPainter, QPaintEvent, QPen, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QMenu, QScrollArea, QWidget

from attrstudio.base.errors import AttrstudioError
from attrstudio.gui.common import theme
from attrstudio.gui.common.icons import icon
from attrstudio.gui.common.layout import column
from attrstudio.gui.common.preferences import ask_new_file
from attrstudio.gui.common.session import Session
from attrstudio.gui.plots.drawing import RIGHT, fill, font, plot_colours, text_width, write
from attrstudio.gui.plots.figure import FORMATS, Figure, draw_legend, legend_width
from attrstudio.gui.plots.plot import Plot, tooltip

P = TypeVar("P", bound=Plot)
_HEADING = 28


class _ExportButton(QAbstractButton):
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = plot_colours(theme.current())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.underMouse() or self.hasFocus():
                fill(painter, QRectF(self.rect()), colours.border, 4)
            icon("export").paint(painter, self.rect().adjusted(3, 3, -3, -3))


class Panel(QWidget, Generic[P]):
    def __init__(self, session: Session, title: str, help: str, plot: P, placeholder: str = "") -> None:
        super().__init__()
        self._session, self.plot, self.title, self._note = session, plot, "", ""
        self.legend_in_heading = True  # exported figures always have it
        plot.placeholder = placeholder
        self._scroller = scroller = QScrollArea(widgetResizable=True)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(plot)
        scroller.viewport().setAutoFillBackground(False)
        plot.setAutoFillBackground(False)
        plot.moved_to.connect(self._reveal)
        self.setLayout(column(scroller, margin=(7, _HEADING, 7, 6)))

        self._button = _ExportButton(self)
        self._button.setFixedSize(20, 20)
        self._button.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self._button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._button.setToolTip("Export this plot or its data")
        self._button.hide()
        self._button.clicked.connect(self._open_menu)
        self.menu = QMenu(self)
        for suffix, words in FORMATS.items():
            self.menu.addAction(f"{words}…").setData(suffix)
        self.menu.addAction("Copy as image")
        self.menu.triggered.connect(self._chosen)
        self._control: QWidget | None = None
        self.set_heading(title, help)

    def add_control(self, control: QWidget) -> None:
        """A small widget that stands in the heading, beside the export button."""
        self._control = control
        control.setParent(self)
        self._place_control()

    def _place_control(self) -> None:
        if control := self._control:
            control.resize(control.sizeHint().width(), _HEADING - 6)
            control.move(self.width() - 27 - control.width(), 3)

    def sizeHint(self) -> QSize:
        return QSize(200, 150)

    def minimumSizeHint(self) -> QSize:
        return QSize(110, 80)

    def set_heading(self, title: str, help: str) -> None:
        if title != self.title:
            self.title = title
            self.setToolTip(tooltip(title, help))
            self.plot.setAccessibleName(title)
            self._button.setAccessibleName(f"Export {title}")

    def show_data(self, data: object, note: str = "") -> None:
        """`note` stands at the right of the heading."""
        self._note = note
        self.plot.show_data(data)
        self._button.setVisible(bool(self.plot.data))
        self._place_control()
        self.update(0, 0, self.width(), _HEADING)

    def file_stem(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower()).strip("-")[:60] or "plot"

    def export(self, path: Path) -> None:
        Figure(self.plot, self.title).writer(path)()

    def _reveal(self, area: QRectF) -> None:
        self._scroller.ensureVisible(0, int(area.center().y()), 0, int(area.height() / 2) + 16)

    def _open_menu(self) -> None:
        self.menu.popup(self._button.mapToGlobal(QPoint(0, self._button.height())))

    def _chosen(self, action: QAction) -> None:
        if not (suffix := action.data()):
            QGuiApplication.clipboard().setImage(Figure(self.plot, self.title).image())
            return
        if path := ask_new_file(
            self, "Export plot", self.file_stem() + suffix, f"{FORMATS[suffix]} (*{suffix})"
        ):
            try:
                self.export(path)
            except AttrstudioError as error:
                self._session.fail(str(error))

    def showEvent(self, event: QShowEvent) -> None:
        """Qt does not tell a hidden scroll area that its plot needs another height."""
        QCoreApplication.postEvent(self._scroller, QEvent(QEvent.Type.LayoutRequest))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._button.move(self.width() - 25, 4)
        self._place_control()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = plot_colours(theme.current())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colours.border, 1))
            painter.setBrush(colours.background)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 10, 10)
            line = QRectF(11, 2, self.width() - 11 - 28, _HEADING - 4)
            if self._control and not self._control.isHidden():
                line.setRight(self._control.x() - 2)
            face = font(12, bold=True)
            line.setLeft(line.left() + write(painter, line, self.title, colours.text, face) + 10)
            if self._note and text_width(self._note, font(11)) <= line.width():
                line.setRight(
                    line.right() - write(painter, line, self._note, colours.muted, font(11), RIGHT) - 6
                )
            legend = self.plot.legend() if self.plot.data and self.legend_in_heading else ()
            if legend and legend_width(legend) - 8 <= line.width():
                draw_legend(
                    painter, line.adjusted(line.width() - legend_width(legend) + 8, 0, 8, 0), legend, colours
                )

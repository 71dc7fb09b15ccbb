"""The first screen: one click to a result."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPaintEvent, QPen, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from attrstudio.base.folders import resource
from attrstudio.gui.common import theme
from attrstudio.gui.common.layout import column, row
from attrstudio.gui.common.pixels import SMOOTH
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import button, label, named
from attrstudio.gui.shell.demo import NAMES, Demo
from attrstudio.gui.shell.projects import Projects, recent_projects
from attrstudio.gui.shell.words_field import WordsField

_CENTRE = Qt.AlignmentFlag.AlignCenter
_RECENT_SHOWN, _CAPTION = 3, 30


class _Sample(QAbstractButton):
    """A generated scene, with what the demo finds in it."""

    def __init__(self, name: str, start: Callable[[], object]) -> None:
        super().__init__(text=name)
        named(self, f"Demo: {name}", f"Watch “{name}” being learnt from generated scenes.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.clicked.connect(lambda: start())
        self._image = QImage(resource(f"welcome/{name}.jpg"))

    def sizeHint(self) -> QSize:
        return QSize(172, 130 + _CAPTION)

    def paintEvent(self, event: QPaintEvent) -> None:
        box, lit = QRectF(self.rect()).adjusted(2, 2, -2, -_CAPTION), self.underMouse() or self.hasFocus()
        outline = QPainterPath()
        outline.addRoundedRect(box, 12, 12)
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            painter.setClipPath(outline)
            painter.drawImage(box, self._image)
            painter.setClipping(False)
            painter.setPen(QPen(theme.colour("accent" if lit else "window"), 3 if lit else 1.5))
            painter.drawPath(outline)
            painter.setPen(theme.colour("accent" if lit else "muted"))
            painter.drawText(QRectF(0, box.bottom(), self.width(), _CAPTION), _CENTRE, self.text())


class Welcome(QWidget):
    begun = Signal()
    search_requested = Signal()

    def __init__(self, session: Session, projects: Projects, demo: Demo) -> None:
        super().__init__(accessibleName="Welcome")
        samples = [_Sample(name, partial(demo.start, name)) for name in NAMES]
        self.demo_button = button(
            "Watch the demo",
            demo.start,
            "Learn “striped” from generated scenes. No network needed.",
            primary=True,
        )
        self.words = WordsField(session)
        self.words.setFixedWidth(320)
        self.words.returnPressed.connect(self.begun)
        self.own_button = button("Use my own pictures", self.begun.emit)
        self.search_button = button("Search my pictures", self.search_requested.emit)
        buttons = (
            self.demo_button,
            self.own_button,
            self.search_button,
            button("Open a project…", projects.open),
        )
        for item in buttons:
            item.setProperty("size_class", "large")
        recent = []
        for title, folder in recent_projects()[:_RECENT_SHOWN]:
            short = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, 240)
            recent.append(button(short, partial(projects.open, folder), str(folder)))
            recent[-1].setProperty("role", "quiet")
        texts = (
            label("Teach it what something looks like", "hero"),
            label(
                "Start from a word and one folder, or from pictures that have it and pictures that lack it.\n"
                "Nobody draws a mask, and a third of the labels may be wrong.",
                "lead",
            ),
            label("Type a word if you like, then drop a folder anywhere in this window.", "caption"),
        )
        for text in texts:
            text.setAlignment(_CENTRE)
        self.setLayout(
            column(
                None,
                column(*texts[:2], spacing=12),
                row(None, *samples, None, spacing=10),
                row(None, *buttons, None, spacing=10),
                column(row(None, self.words, None), texts[2]),
                row(None, *[label("Recent", "muted")] * bool(recent), *recent, None),
                None,
                spacing=30,
                margin=16,
            )
        )

    def showEvent(self, event: QShowEvent) -> None:
        self.demo_button.setFocus()

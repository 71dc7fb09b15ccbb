"""Line icons on a 16-unit grid, drawn in the theme's colours at any scale."""

from PySide6.QtCore import QByteArray, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from attrstudio.gui.common import theme

_PATHS = {
    "add": "M8 3v10M3 8h10",
    "check": "M3 8.5l3.2 3.2L13 4.5",
    "close": "M4 4l8 8M12 4l-8 8",
    "export": "M8 10V2.5M5 5.2L8 2.2l3 3M3 9.5v4h10v-4",
    "eye": "M1.5 8c3.5-6 9.5-6 13 0-3.5 6-9.5 6-13 0zM8 6.2a1.8 1.8 0 1 0 0 3.6a1.8 1.8 0 1 0 0-3.6z",
    "fit": "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
    "folder": "M2 3.5h4l1.5 2H14v7H2z",
    "more": "M3 8h.6M7.7 8h.6M12.4 8h.6",
    "next": "M6 4l4 4-4 4",
    "pause": "M5.5 3.5v9M10.5 3.5v9",
    "play": "M5 3v10l8-5z",
    "previous": "M10 4L6 8l4 4",
    "ring": "M8 5a3 3 0 1 0 0 6a3 3 0 1 0 0-6z",
    "search": "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9zM10.3 10.3l3.2 3.2",
    "settings": "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
    "warning": "M8 2.2L14.3 13.3H1.7zM8 6.5v3M8 11.4v.1",
}


class _Engine(QIconEngine):
    def __init__(self, name: str, colour: str) -> None:
        super().__init__()
        self._name, self._colour = name, colour

    def clone(self) -> QIconEngine:
        return _Engine(self._name, self._colour)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        stroke = getattr(theme.current(), "faint" if mode == QIcon.Mode.Disabled else self._colour)
        svg = (
            f'<svg viewBox="0 0 16 16"><path d="{_PATHS[self._name]}" fill="none" stroke="{stroke}" '
            'stroke-width="1.4" stroke-linecap="round" stroke-linejoin="round"/></svg>'
        )
        QSvgRenderer(QByteArray(svg.encode())).render(painter, QRectF(rect))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap


_icons: dict[tuple[str, str], QIcon] = {}


def icon(name: str, colour: str = "muted") -> QIcon:
    """`colour` names one of the theme's, and follows it."""
    if (name, colour) not in _icons:
        _icons[name, colour] = QIcon(_Engine(name, colour))
    return _icons[name, colour]

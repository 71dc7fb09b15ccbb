"""Do to a window what a user does."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

PATIENCE = 180_000  # ms; the first test to learn may have to compile


def drop(widget, *paths):
    """As a file manager does, which proposes to move. Returns the action that the widget took."""
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    rest = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton
    shift = Qt.KeyboardModifier.ShiftModifier
    enter = QDragEnterEvent(QPointF(9, 9), *rest, shift)
    QApplication.sendEvent(widget, enter)
    assert enter.isAccepted()
    QApplication.sendEvent(widget, event := QDropEvent(QPointF(9, 9), *rest, shift))
    return event.dropAction()


def click_tile(qtbot, grid, row):
    centre = grid.visualRect(grid.model().index(row)).center()
    qtbot.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=centre)


def colour_at(image, x, y):
    """RGB at fractions of a QImage's width and height."""
    return image.pixelColor(int(x * image.width()), int(y * image.height())).getRgb()[:3]

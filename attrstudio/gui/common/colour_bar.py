"""The legend of an overlay's colours, beside its picture."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from attrstudio.base.arrays import Array
from attrstudio.gui.common import theme
from attrstudio.gui.common.pixels import to_image

BAR_ROOM = 44  # pixels


def paint_colour_bar(painter: QPainter, area: QRectF, colours: Array, low: str, high: str) -> None:
    """In the last `BAR_ROOM` pixels of the area. `colours` are count × 3 RGB, from `low` to `high`."""
    line = painter.fontMetrics().height() + 2
    height = min(area.height() - 2 * line, 240)
    bar = QRectF(area.right() - BAR_ROOM / 2 - 4, area.center().y() - height / 2, 10, height)
    painter.drawImage(bar, to_image(colours[::-1, None]))
    font = painter.font()
    font.setPointSizeF(font.pointSizeF() * 0.85)
    painter.setFont(font)
    painter.setPen(theme.colour("muted"))
    for text, top in ((high, bar.top() - line), (low, bar.bottom())):
        painter.drawText(QRectF(bar.center().x() - 25, top, 50, line), Qt.AlignmentFlag.AlignCenter, text)

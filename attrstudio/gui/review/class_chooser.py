"""The classes beside the picture: how likely each is, and the number or the letters that pick it."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from attrstudio.gui.common import theme
from attrstudio.gui.common.grid import Index
from attrstudio.gui.common.widgets import Card, named, tip

NUMBERED = 9
_ROW_PADDING = 7
_KEY, _LIKELIHOOD = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1


def matching(names: Sequence[str], typed: str) -> list[str]:
    """Those that hold every typed word: the very name first, then those that start so, then by word."""
    typed = typed.casefold().strip()

    def distance(name: str) -> tuple[bool, ...]:
        plain = name.casefold()
        return plain != typed, not plain.startswith(typed), f" {typed}" not in plain.replace("_", " ")

    return sorted((name for name in names if all(w in name.casefold() for w in typed.split())), key=distance)


class _Row(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(60, option.fontMetrics.height() + _ROW_PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        box, likelihood = QRectF(option.rect).adjusted(0, 1, -1, -1), index.data(_LIKELIHOOD)
        bar, middle = box.adjusted(20, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("accent_soft"))
        painter.drawRoundedRect(bar.adjusted(0, 0, -bar.width() * (1 - (likelihood or 0)), 0), 4, 4)
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            painter.setPen(theme.colour("accent"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(bar, 4, 4)
        painter.setPen(theme.colour("muted"))
        painter.drawText(box.adjusted(4, 0, 0, 0), middle, index.data(_KEY))
        if likelihood is not None:
            painter.drawText(
                bar.adjusted(0, 0, -5, 0), middle | Qt.AlignmentFlag.AlignRight, f"{likelihood:.0%}"
            )
        painter.setPen(theme.colour("text"))
        name = option.fontMetrics.elidedText(index.data(), Qt.TextElideMode.ElideRight, int(bar.width()) - 48)
        painter.drawText(bar.adjusted(6, 0, 0, 0), middle | Qt.TextFlag.TextSingleLine, name)
        painter.restore()


class _Field(QLineEdit):
    stepped = Signal(int)
    left = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.stepped.emit(1 if event.key() == Qt.Key.Key_Down else -1)
        elif event.key() == Qt.Key.Key_Escape:
            self.clear()
            self.left.emit()
        else:
            super().keyPressEvent(event)


class ClassChooser(Card):
    chosen = Signal(str)

    def __init__(self) -> None:
        self.list = named(QListWidget(), "Classes")
        super().__init__("", self.list)
        self.list.setItemDelegate(_Row(self.list))
        self.list.setMouseTracking(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.field = named(_Field(placeholderText="Press / to type a class"), "Type a class")
        self.header.addWidget(self.field, 1)
        self.numbered: list[str] = []  # the classes that 1 to 9 pick
        self._names: list[str] = []
        self._likelihoods: Mapping[str, float] = {}
        self._keys: Sequence[str] = ()
        self.list.itemClicked.connect(lambda item: self._choose(item.text()))
        self.field.textChanged.connect(self._fill)
        self.field.returnPressed.connect(self._choose_typed)
        self.field.stepped.connect(self._step)

    def show_classes(
        self, names: Sequence[str], likelihoods: Mapping[str, float], keys: Sequence[str]
    ) -> None:
        """A few classes always have the same numbers. Of many, the likeliest come first."""
        ordered = list(names) if len(names) <= NUMBERED else list(dict.fromkeys([*likelihoods, *names]))
        if (ordered, likelihoods) != (self._names, self._likelihoods):
            self._names, self._likelihoods, self._keys = ordered, likelihoods, keys
            self.numbered = ordered[:NUMBERED]
            self._fill()

    def fit_numbered(self, fit: bool) -> None:
        """Be only as high as the numbered classes, or take any room."""
        rest = self.field.sizeHint().height() + 30
        self.setMaximumHeight(
            rest + len(self.numbered) * (self.fontMetrics().height() + _ROW_PADDING) if fit else 2**20
        )

    def _fill(self) -> None:
        typed = self.field.text()
        self.list.clear()
        self.list.addItems(matching(self._names, typed) if typed.strip() else self._names)
        for place in range(self.list.count()):
            item = self.list.item(place)
            item.setData(_KEY, self._keys[place] if place < NUMBERED and not typed else "")
            item.setData(_LIKELIHOOD, self._likelihoods.get(item.text()))
            item.setToolTip(tip(item.text()))
        self.list.setCurrentRow(0 if typed.strip() else -1)

    def _step(self, step: int) -> None:
        self.list.setCurrentRow(min(max(self.list.currentRow() + step, 0), self.list.count() - 1))

    def _choose_typed(self) -> None:
        if self.list.currentRow() >= 0:
            self._choose(self.list.currentItem().text())

    def _choose(self, name: str) -> None:
        self.field.clear()
        self.list.setCurrentRow(-1)
        self.chosen.emit(name)

"""Rows, columns and stacks of widgets."""

from typing import TypeVar

from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QStackedWidget, QVBoxLayout, QWidget

GAP = 10  # between cards
MARGIN = 12  # around a workspace

Box = TypeVar("Box", bound=QBoxLayout)
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
Margin = int | tuple[int, int, int, int]  # all round, or left, top, right and bottom


def _fill(box: Box, parts: tuple[Part, ...], spacing: int, margin: Margin) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*(margin if isinstance(margin, tuple) else (margin,) * 4))
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, stretch)
        else:
            box.addWidget(item, stretch)
    return box


def row(*parts: Part, spacing: int = 8, margin: Margin = 0) -> QHBoxLayout:
    """A part is a widget or a layout, one of those with its stretch, or None for free space."""
    return _fill(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 8, margin: Margin = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, spacing, margin)


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def stack(*pages: QWidget) -> QStackedWidget:
    """Shows one page at a time, beginning with the first."""
    widget = QStackedWidget()
    for page in pages:
        widget.addWidget(page)
    return widget

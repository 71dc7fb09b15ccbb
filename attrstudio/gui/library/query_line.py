"""The line in which a query is typed, and the message for a mistyped one."""

import html
from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit

from attrstudio.gui.common import theme
from attrstudio.gui.common.widgets import label, named
from attrstudio.library.query import QueryError, parse

_CONTEXT = 30  # characters shown on either side of a mistake
_HELP = (
    "Words, or the names of attributes that you have learnt, joined by and, or, not and brackets. "
    "Quotation marks keep a term whole. Press Enter to search."
)


def _units(text: str) -> int:
    """Qt counts a text's length in UTF-16."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class QueryLine(QLineEdit):
    """Its owner places `message` under it."""

    entered = Signal(str)  # a sound query, or nothing

    def __init__(self) -> None:
        super().__init__()
        named(self, "Query", _HELP)
        self.message = label(role="error", wrap=True)
        self.message.setTextFormat(Qt.TextFormat.RichText)
        self.message.setIndent(10)
        self.message.hide()
        self.returnPressed.connect(self.enter)
        self.textChanged.connect(self.message.hide)
        theme.watch(self._recolour)

    def suggest(self, attributes: Sequence[str]) -> None:
        names = ", ".join(attributes)
        self.setPlaceholderText(
            f"Words or your attributes ({names}), with and, or, not"
            if names
            else "Describe what to find, such as: red and plaid and not shiny"
        )

    def enter(self) -> None:
        text = self.text()
        try:
            if text.strip():
                parse(text)
        except QueryError as error:
            self._point_at(error)
        else:
            self.entered.emit(text.strip())

    def _recolour(self) -> None:
        if not self.message.isHidden():
            self.enter()

    def _point_at(self, error: QueryError) -> None:
        query, colours = error.query, theme.current()
        before, wrong, after = query[: error.start], query[error.start : error.end], query[error.end :]
        self.setFocus()
        self.setSelection(_units(before), _units(wrong))
        before = "…" * (len(before) > _CONTEXT) + before[-_CONTEXT:]
        after = after[:_CONTEXT] + "…" * (len(after) > _CONTEXT)
        mark = f'<span style="background: {colours.negative}; color: {colours.on_accent}">'
        self.message.setText(
            f'{html.escape(error.problem)} &nbsp; <span style="color: {colours.text}">{html.escape(before)} '
            f"{mark}&nbsp;{html.escape(wrong[:_CONTEXT]) or '?'}&nbsp;</span> {html.escape(after)}</span>"
        )
        self.message.show()

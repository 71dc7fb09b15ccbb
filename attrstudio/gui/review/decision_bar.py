"""The buttons under the picture. Each says what it will do, and shows its key."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from attrstudio.cleaning.decisions import EXCLUDE, FLIP, KEEP, UNSURE
from attrstudio.gui.common.actions import ActionSet, key_text
from attrstudio.gui.common.layout import row
from attrstudio.gui.common.widgets import button, icon_button, menu_text, restyle, tip

_ORDER = ("yes", "no", "accept", KEEP, FLIP, EXCLUDE, UNSURE, "keep_every_best")
_PADDING = 28


class DecisionBar(QWidget):
    def __init__(self, actions: ActionSet) -> None:
        super().__init__()
        self._actions, previous, following = actions, actions["previous"], actions["next"]
        self._texts: dict[str, tuple[str, str]] = {}
        self.buttons = {name: button("", actions[name].trigger) for name in _ORDER}
        self._arrows = {
            previous: icon_button("previous", "Previous picture (Left)", previous.trigger),
            following: icon_button("next", "Next picture, without deciding (Right)", following.trigger),
        }
        for widget in self.buttons.values():
            widget.setMinimumSize(60, 34)
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._row = row(self._arrows[previous], *self.buttons.values(), self._arrows[following], spacing=6)
        self.setLayout(self._row)

    def show_choices(self, texts: Mapping[str, str], proposed: str | None, *, arrows: bool = False) -> None:
        """`texts` are by action. The `proposed` one is highlighted, and Enter takes it."""
        self._texts = {}
        for name, widget in self.buttons.items():
            widget.setVisible(name in texts)
            restyle(widget, role="primary" if name == proposed else "")
            if name in texts:
                own = "" if name == "accept" else key_text(self._actions[name])
                keys = list(filter(None, ["Enter" * (name == proposed), own]))
                self._texts[name] = texts[name], f"  ({keys[0]})" if keys else ""
                widget.setToolTip(tip(texts[name] + f" ({' or '.join(keys)})" * bool(keys)))
        for action, arrow in self._arrows.items():
            arrow.setEnabled(action.isEnabled())
            arrow.setVisible(arrows)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """A class's name gives way, and the key stays."""
        for name, (text, key) in self._texts.items():
            width = _metrics(widget := self.buttons[name]).horizontalAdvance(text + key) + _PADDING
            self._row.setStretchFactor(widget, width)
            widget.setMinimumWidth(width if name in (EXCLUDE, UNSURE) else 60)
        self._row.activate()
        for name, (text, key) in self._texts.items():
            metrics = _metrics(widget := self.buttons[name])
            room = widget.width() - metrics.horizontalAdvance(key) - _PADDING + 2
            widget.setText(menu_text(metrics.elidedText(text, Qt.TextElideMode.ElideRight, room) + key))


def _metrics(widget: QWidget) -> QFontMetrics:
    font = widget.font()
    font.setBold(widget.property("role") == "primary")
    return QFontMetrics(font)

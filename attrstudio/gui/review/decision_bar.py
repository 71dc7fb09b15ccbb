"""The buttons under the picture. Each says what it will do, and shows its key."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from attrstudio.gui.common.actions import ActionSet, key_text
from attrstudio.gui.common.layout import row
from attrstudio.gui.common.widgets import button, icon_button, menu_text, restyle, tip
from attrstudio.review.decisions import EXCLUDE, FLIP, KEEP, UNSURE

_ORDER = ("yes", "no", "accept", KEEP, FLIP, EXCLUDE, UNSURE, "keep_every_best")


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
        shares = {FLIP: 14, EXCLUDE: 10, UNSURE: 7}
        parts = ((widget, shares.get(name, 12)) for name, widget in self.buttons.items())
        self._row = row(self._arrows[previous], *parts, self._arrows[following], spacing=6)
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
        self._row.activate()
        for name, (text, key) in self._texts.items():
            widget = self.buttons[name]
            font = widget.font()
            font.setBold(widget.property("role") == "primary")
            metrics = QFontMetrics(font)
            text = metrics.elidedText(
                text, Qt.TextElideMode.ElideRight, widget.width() - metrics.horizontalAdvance(key) - 26
            )
            widget.setText(menu_text(text + key))

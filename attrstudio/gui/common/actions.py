"""Actions, which code finds by identifier, so that their words are free to change."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QPushButton, QWidget

from attrstudio.gui.common.widgets import button, tip


def key_text(action: QAction) -> str:
    """The action's first key as the system spells it, or nothing."""
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


class ActionSet(dict[str, QAction]):
    """A widget's actions by identifier, with the conditions on which they are available."""

    def __init__(self, owner: QWidget) -> None:
        self._owner = owner
        self._conditions: dict[QAction, Callable[[], object]] = {}

    def add(
        self,
        identifier: str,
        text: str,
        slot: Callable[[], object],
        key: str = "",
        when: Callable[[], object] | None = None,
        *,
        help: str = "",
        checked: bool | None = None,
        menu: QWidget | None = None,
    ) -> QAction:
        """It is listed in `menu`, or else in the owner. `key` may be several, as in "Return; Enter"."""
        assert identifier not in self, identifier
        self[identifier] = action = QAction(text, self._owner, checkable=checked is not None)
        action.setChecked(bool(checked))
        action.setShortcuts(QKeySequence.listFromString(key) if key else [])
        action.setToolTip(tip((help or action.iconText()) + (f" ({key_text(action)})" if key else "")))
        action.triggered.connect(lambda: slot())
        (menu or self._owner).addAction(action)
        if when:
            self._conditions[action] = when
        return action

    def add_separator(self) -> None:
        self._owner.addAction("").setSeparator(True)

    def refresh(self) -> None:
        """Enable or disable each action that has a `when`."""
        for action, when in self._conditions.items():
            action.setEnabled(bool(when()))

    def pick(self, *identifiers: str) -> list[QAction]:
        return [self[identifier] for identifier in identifiers]

    def button(self, identifier: str, *, primary: bool = False) -> QPushButton:
        """A button that follows an action's text, state and tooltip."""
        action = self[identifier]
        widget = button("", action.trigger, primary=primary)

        def follow() -> None:
            widget.setText(action.text())
            widget.setToolTip(action.toolTip())
            widget.setEnabled(action.isEnabled())

        action.changed.connect(follow)
        follow()
        return widget

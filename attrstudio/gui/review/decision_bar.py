"""The buttons under the picture. Each says what it will do, and shows its key."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from attrstudio.gui.common.actions import ActionSet, key_text
from attrstudio.gui.common.layout import row
from attrstudio.gui.common.widgets import button, icon_button, menu_text, restyle
from attrstudio.gui.review.wording import CHOICES
from attrstudio.review.decisions import EXCLUDE, FLIP, KEEP, UNSURE, opposite


class DecisionBar(QWidget):
    def __init__(self, actions: ActionSet) -> None:
        super().__init__()
        self._actions, previous, following = actions, actions["previous"], actions["next"]
        order = ("yes", "no", KEEP, FLIP, EXCLUDE, UNSURE)
        self.buttons = {name: button("", actions[name].trigger, CHOICES[name][1]) for name in order}
        self._arrows = {
            previous: icon_button("previous", "Previous picture (Left)", previous.trigger),
            following: icon_button("next", "Next picture, without deciding (Right)", following.trigger),
        }
        for widget in self.buttons.values():
            widget.setMinimumSize(60, 34)
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        parts = ((widget, 2 if name in (EXCLUDE, UNSURE) else 3) for name, widget in self.buttons.items())
        self.setLayout(row(self._arrows[previous], *parts, self._arrows[following], spacing=6))

    def show_single(self, label: str | None) -> None:
        """Without a label, the question is asked blind."""
        texts = (
            {KEEP: f"Keep {label}", FLIP: f"Flip to {opposite(label)}"}
            if label
            else {"yes": "Yes", "no": "No"}
        )
        self._show(texts, None)

    def show_page(self, label: str, count: int, proposal: str) -> None:
        self._show({KEEP: f"Keep {count} {label}", FLIP: f"Flip {count} to {opposite(label)}"}, proposal)

    def _show(self, texts: dict[str, str], proposal: str | None) -> None:
        texts = texts | {EXCLUDE: "Exclude", UNSURE: "Unsure"}
        for name, widget in self.buttons.items():
            key = key_text(self._actions[name])
            widget.setText(menu_text(f"{texts.get(name, '')}  ({key})"))
            widget.setVisible(name in texts)
            restyle(widget, role="primary" if name == proposal else "")
        for action, arrow in self._arrows.items():
            arrow.setEnabled(action.isEnabled())
            arrow.setVisible(proposal is None)

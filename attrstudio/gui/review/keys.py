"""The annotator's own choice of keys."""

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFormLayout, QKeySequenceEdit, QWidget

from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.dialogs import Dialog
from attrstudio.gui.common.preferences import preferences
from attrstudio.gui.common.widgets import button, label

# By the actions' identifiers, under which the user's own keys are saved.
DEFAULT_KEYS = {"keep": "K", "flip": "F", "exclude": "X", "unsure": "U", "yes": "Y", "no": "N"}


def key_for(name: str) -> str:
    return str(preferences().value(f"review-keys/{name}", DEFAULT_KEYS[name]))


def unless_chosen(keys: str) -> str:
    """Those of the keys, as in "/; T", that the user has not chosen for a decision."""
    chosen = set(map(key_for, DEFAULT_KEYS))
    return "; ".join(key for key in keys.split("; ") if key not in chosen)


class ChangeKeysDialog(Dialog):
    def __init__(self, parent: QWidget, actions: ActionSet) -> None:
        super().__init__(parent, "Review keys")
        self._actions = actions
        self._numbers = [action for name, action in actions.items() if name.startswith("class_")]
        # The shell's actions and this workspace's, but not those of the other workspaces.
        owners = (parent, parent.window())
        others = [a for a in parent.window().findChildren(QAction) if a.parent() in owners]
        keys = (
            key
            for action in others
            if action not in (*actions.pick(*DEFAULT_KEYS), *self._numbers)
            for key in action.shortcuts()
        )
        self._taken = {"H", *(key.toString() for key in keys)}
        self.editors = {name: QKeySequenceEdit(QKeySequence(key_for(name))) for name in DEFAULT_KEYS}
        form = QFormLayout()
        for name, editor in self.editors.items():
            editor.setMaximumSequenceLength(1)
            form.addRow(name.capitalize(), editor)
        self.problem = label(role="error", wrap=True)
        self.body.addWidget(label("Click a field, and press its new key.", "muted"))
        self.body.addLayout(form)
        self.add_buttons(
            (self.problem, 1), button("Cancel", self.reject), button("Save", self.accept, primary=True)
        )

    def accept(self) -> None:
        keys = {name: editor.keySequence().toString() for name, editor in self.editors.items()}
        for name, key in keys.items():
            if not key or key in self._taken or list(keys.values()).count(key) > 1:
                self.problem.setText(f"{name.capitalize()} needs a key that has no other use.")
                return
        for name, key in keys.items():
            preferences().setValue(f"review-keys/{name}", key)
            self._actions[name].setShortcut(QKeySequence(key))
        for number, action in enumerate(self._numbers, 1):
            action.setShortcut(QKeySequence(unless_chosen(str(number))))
        super().accept()

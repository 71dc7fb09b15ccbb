"""The settings that are seldom changed. The form is made from their descriptions."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QCheckBox, QGridLayout, QSpinBox, QWidget

from attrstudio.attributes.shortcuts.kinds import KIND_WORDS
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.settings import Description, describe
from attrstudio.gui.common.dialogs import Dialog
from attrstudio.gui.common.generated import GeneratedDialog
from attrstudio.gui.common.layout import Part, column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import button, label, named

_IN_THE_SIDEBAR = ("method", "deep", "words")
_COLUMNS = 3  # of a choice that is too long for a line


def _in_columns(widgets: list[QWidget]) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(16)
    grid.setVerticalSpacing(4)
    for index, widget in enumerate(widgets):
        grid.addWidget(widget, *divmod(index, _COLUMNS))
    return grid


class SettingsDialog(Dialog):
    """Changes apply at once, and each can be undone."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        settings = session.study.settings
        super().__init__(parent, f"Settings of the {settings.method} method")
        self._session = session
        self.controls: dict[str, list[QCheckBox] | QCheckBox | QSpinBox] = {}
        for name, description in describe(settings).items():
            if name not in _IN_THE_SIDEBAR and settings.method in (description.methods or (settings.method,)):
                line = self._make(name, description, getattr(settings, name))
                help = label(description.help, "caption", wrap=True)
                if name == "accept":
                    help.setText(
                        "Tick a difference between the sets that is meant, so that it is no shortcut."
                    )
                    parts: list[Part] = [line[0], help, _in_columns(line[1:])]
                else:
                    parts = [row(*line, None), help]
                self.body.addLayout(column(*parts, spacing=3))
        self.error = label(role="error", wrap=True)
        self.body.addWidget(self.error)
        show = button("Show generated pictures…", lambda: GeneratedDialog(session, self).open())
        self.add_buttons(show, None, button("Done", self.accept, primary=True))

    def _make(self, name: str, description: Description, value: Any) -> list[QWidget]:
        if isinstance(value, bool):
            self.controls[name] = box = QCheckBox(description.label)
            box.setChecked(value)
            box.toggled.connect(self._apply)
            return [box]
        if isinstance(value, tuple):
            words = KIND_WORDS if name == "accept" else {}
            self.controls[name] = boxes = [QCheckBox(words.get(item, item)) for item in description.choices]
            for item, box in zip(description.choices, boxes, strict=True):
                box.setObjectName(item)
                box.setChecked(item in value)
                box.toggled.connect(self._apply)
            return [label(description.label), *boxes]
        self.controls[name] = number = named(QSpinBox(), description.label)
        number.setKeyboardTracking(False)
        number.setRange(*map(int, description.limits or (0, 99)))
        number.setValue(value)
        number.valueChanged.connect(self._apply)
        return [label(description.label), number]

    def _apply(self) -> None:
        values: dict[str, Any] = {}
        for name, control in self.controls.items():
            if isinstance(control, list):
                values[name] = tuple(box.objectName() for box in control if box.isChecked())
            else:
                values[name] = control.isChecked() if isinstance(control, QCheckBox) else control.value()
        try:
            self._session.change_settings(replace(self._session.study.settings, **values))
            self.error.clear()
        except AttrstudioError as error:
            self.error.setText(str(error))

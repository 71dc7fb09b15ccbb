"""Ask where the pictures, their label images and the class list are."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from attrstudio.gui.common.dialogs import Dialog
from attrstudio.gui.common.layout import row
from attrstudio.gui.common.preferences import ask_file, ask_folder
from attrstudio.gui.common.widgets import button, label, named


class LabelImagesDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Add pictures with label images")
        text = (
            "Each label image is a colour, palette or index PNG with its picture's name and size. A class "
            "list is a CSV file with the columns name, red, green and blue, or name and index, or another "
            "tool's list. What it does not list counts as unlabelled."
        )
        self.body.addWidget(label(text, "muted", wrap=True))
        form = QFormLayout()
        self.body.addLayout(form)
        self.images, self.labels, self.classes = QLineEdit(), QLineEdit(), QLineEdit()
        for title, line, hint in (
            ("Pictures", self.images, "A folder"),
            ("Label images", self.labels, "A folder"),
            ("Class list", self.classes, "Optional"),
        ):
            named(line, title).setPlaceholderText(hint)
            line.textChanged.connect(self._check)
            form.addRow(title, row((line, 1), button("Browse…", partial(self._browse, line))))
        self.add_button = button("Add", self.accept, primary=True)
        self.add_button.setDefault(True)
        self.add_buttons(None, button("Cancel", self.reject), self.add_button)
        self._check()

    def paths(self) -> tuple[Path, Path, Path | None]:
        images, labels, classes = (line.text().strip() for line in (self.images, self.labels, self.classes))
        return Path(images), Path(labels), Path(classes) if classes else None

    def _check(self) -> None:
        self.add_button.setEnabled(bool(self.images.text().strip() and self.labels.text().strip()))

    def _browse(self, line: QLineEdit) -> None:
        title = line.accessibleName()
        path = (
            ask_file(self, title, "Class lists (*.csv *.tsv *.txt *.json *.yaml)")
            if line is self.classes
            else ask_folder(self, title)
        )
        if path:
            line.setText(str(path))

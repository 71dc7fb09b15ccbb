"""The field in which the user says what to look for."""

from PySide6.QtWidgets import QLineEdit, QToolButton

from attrstudio.attributes.settings import MOST_LETTERS
from attrstudio.gui.common.icons import icon
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import named

_HELP = "With words, pictures need no sorting. They also help to say where the attribute lies."


class WordsField(QLineEdit):
    def __init__(self, session: Session) -> None:
        super().__init__(placeholderText="What to look for, such as mossy", maxLength=MOST_LETTERS)
        named(self, "What to look for", _HELP)
        self.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        for button in self.findChildren(QToolButton):  # the icon is one
            button.setAccessibleName("Words")
        self.setAcceptDrops(False)  # a folder that lands here is for the window
        self._session = session
        self.editingFinished.connect(self.commit)
        self.returnPressed.connect(self.clearFocus)  # so that single keys are commands again
        session.study_changed.connect(lambda: self.setModified(False))
        session.project_changed.connect(self._refresh)
        self._refresh()

    def begin(self) -> None:
        self.setFocus()
        self.selectAll()

    def commit(self) -> None:
        if self.isModified():
            self.setModified(False)
            words = self.text()
            self._session.edit("Change the words", lambda project: project.with_words(words))

    def _refresh(self) -> None:
        words = self._session.study.settings.words
        if not self.isModified() and self.text() != words:
            self.setText(words)
            self.setCursorPosition(0)

"""The attributes, the current one's words and sets or classes, and the way to learn it."""

from PySide6.QtWidgets import QFrame

from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.layout import column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import button, icon_menu, label, plural
from attrstudio.gui.shell.attribute_list import AttributeList
from attrstudio.gui.shell.class_list import ClassList
from attrstudio.gui.shell.dialogs import SkippedDialog
from attrstudio.gui.shell.importer import Importer
from attrstudio.gui.shell.learn_controls import LearnControls
from attrstudio.gui.shell.set_view import SetView
from attrstudio.gui.shell.words_field import WordsField
from attrstudio.project.state import SIDES


class Sidebar(QFrame):
    def __init__(self, session: Session, importer: Importer) -> None:
        super().__init__()
        self.setAccessibleName("Sidebar")
        self.setObjectName("sidebar")
        self._session, self._importer = session, importer
        self.words = WordsField(session)
        self.attributes = AttributeList(session, importer)
        self.set_views = {side: SetView(session, importer, side) for side in SIDES}
        self.controls = LearnControls(session, importer)
        self.skipped = button(
            "", self.show_skipped, "List the files that could not be used, with the reasons."
        )
        self.skipped.setProperty("role", "quiet")
        self.classes = ClassList(session)
        actions = ActionSet(self)
        actions.add("attribute", "New attribute", self.attributes.add)
        actions.add("folders", "Set of classes, from class folders…", importer.browse_class_folders)
        actions.add("file", "Set of classes, from a zip or a file of labels…", importer.browse_class_file)
        add = icon_menu("add", "Add an attribute or a set of classes", list(actions.values()))
        heading = row(label("Attributes", "heading"), None, add, margin=(8, 0, 5, 0))
        self._column = column(
            column(heading, self.attributes, spacing=2),
            self.words,
            *((set_view, 1) for set_view in self.set_views.values()),
            (self.classes, 1),
            self.skipped,
            self.controls,
            margin=10,
        )
        self.setLayout(self._column)
        self.setMinimumWidth(max(self.controls.minimumSizeHint().width() + 22, 230))
        session.project_changed.connect(self._refresh)
        importer.changed.connect(self._refresh)
        importer.started.connect(self.words.commit)
        self._refresh()

    def show_skipped(self) -> None:
        SkippedDialog(self._session, self).open()

    def _refresh(self) -> None:
        study = self._session.study
        wanted = study.settings.words or study.unsorted or self._importer.arriving("unsorted")
        for side, set_view in self.set_views.items():
            set_view.setVisible(not study.classes and (side != "unsorted" or bool(wanted)))
            filled = study.side(side) or self._importer.arriving(side)
            self._column.setStretchFactor(set_view, 2 if filled else 1)
        self.words.setVisible(not study.classes)
        self.classes.setVisible(bool(study.classes))
        count = len(study.skipped)
        self.skipped.setText(f"{plural(count, 'file')} skipped")
        self.skipped.setVisible(count > 0)

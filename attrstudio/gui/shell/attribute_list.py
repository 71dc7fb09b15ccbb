"""A project's attributes and sets of classes: choose, add, rename and delete."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.icons import icon
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import tip
from attrstudio.gui.shell.importer import Importer, dropped_paths
from attrstudio.project.state import Study, new_study

_ROWS_SHOWN, _LONGEST_NAME = 5, 80
_ICONS = {
    "Learnt": ("check", "accent"),
    "Not learnt yet": ("ring", "faint"),
    "A set of classes": ("folder", "muted"),
}


def _kind(study: Study) -> str:
    return "A set of classes" if study.classes else "Learnt" if study.runs else "Not learnt yet"


class AttributeList(QListWidget):
    def __init__(self, session: Session, importer: Importer) -> None:
        super().__init__()
        self.setAccessibleName("Attributes")
        self.setAcceptDrops(True)
        self.setIconSize(QSize(14, 14))
        self._session, self._importer = session, importer
        self._shown: list[tuple[str, str, str]] = []
        self.viewport().setAcceptDrops(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setEditTriggers(QListWidget.EditTrigger.DoubleClicked)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        actions = ActionSet(self)
        actions.add("rename", "Rename", self.rename)
        actions.add("delete", "Delete", self.delete)
        self.currentRowChanged.connect(self._chosen)
        self.itemChanged.connect(self._renamed)
        session.project_changed.connect(self._refresh)
        self._refresh()

    def add(self) -> None:
        self._session.edit("New attribute", lambda project: project.with_new([new_study()]))
        self.rename()

    def rename(self) -> None:
        self.setFocus()
        self.editItem(self.currentItem())

    def delete(self) -> None:
        study = self._session.study
        self._session.edit(f"Delete {study.name}", lambda project: project.without(study.id))
        self._session.notify(f"Deleted {study.name}. Undo brings it back.")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(len(dropped_paths(event.mimeData())) == 1)

    def dropEvent(self, event: QDropEvent) -> None:
        self._importer.take_drop(event, lambda paths: self._importer.add_classes(paths[0]))

    def _chosen(self, row: int) -> None:
        if row >= 0:
            self._session.select_study(self._shown[row][0])

    def _renamed(self, item: QListWidgetItem) -> None:
        study_id, old, _ = self._shown[self.row(item)]
        name = " ".join(item.text().split())[:_LONGEST_NAME] or old
        self._session.edit_study("Rename", lambda study: replace(study, name=name), study_id=study_id)
        given = self._shown[self.row(item)][1]
        with QSignalBlocker(self):
            item.setText(given)
        if given != name:
            self._session.notify(f"The name “{name}” is taken, so this one is called “{given}”.")

    def _refresh(self) -> None:
        project = self._session.project
        shown = [(study.id, study.name, _kind(study)) for study in project.studies]
        with QSignalBlocker(self):
            if shown != self._shown:
                self._shown = shown
                # Items are reused, since one of them may be in the middle of being renamed.
                while self.count() > len(shown):
                    self.takeItem(self.count() - 1)
                self.addItems([""] * (len(shown) - self.count()))
                for row, (_, name, kind) in enumerate(shown):
                    item = self.item(row)
                    item.setText(name)
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                    item.setIcon(icon(*_ICONS[kind]))
                    item.setToolTip(tip(f"{kind}. Double-click to rename."))
                self.setFixedHeight(min(len(shown), _ROWS_SHOWN) * self.sizeHintForRow(0) + 2)
            self.setCurrentRow([entry[0] for entry in shown].index(project.study.id))

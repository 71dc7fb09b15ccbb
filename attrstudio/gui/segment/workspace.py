"""The Segment tab. It assembles the parts, and says when each action is available."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QKeyEvent
from PySide6.QtWidgets import QColorDialog, QComboBox, QMenu, QStackedWidget, QToolButton

from attrstudio.crf.classes import MAX_CLASSES
from attrstudio.crf.segmenter import SUFFIX
from attrstudio.crf.strokes import Stroke
from attrstudio.gui.common.grid import ThumbnailGrid
from attrstudio.gui.common.preferences import ask_file, ask_files, ask_folder, ask_new_file
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import (
    GAP,
    MARGIN,
    Card,
    ElidedLabel,
    EmptyState,
    Segments,
    action_button,
    button,
    column,
    holder,
    icon_button,
    row,
    tip,
)  # fmt: skip
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.segment.class_list import ClassList
from attrstudio.gui.segment.classes import Classes
from attrstudio.gui.segment.dialogs import LabelImagesDialog
from attrstudio.gui.segment.easel import TOOLS, Easel
from attrstudio.gui.segment.masks import Masks
from attrstudio.gui.segment.plots import TrainingPlots
from attrstudio.images.picture import Picture

_KINDS = f"Segmentation models (*{SUFFIX})"
_CUES = {  # each with its `deep` and `lecture`
    "Colour and texture": (False, False),
    "With deep cues": (True, False),
    "Greenness and agreement": (False, True),
}


class SegmentWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.classes, self.masks = Classes(session, self), Masks(session, self)
        self.mode = Segments(
            "What to segment", ("Classes", "Attribute masks"),
            "Segment pictures into classes of your own, or correct the current attribute's masks.",
        )  # fmt: skip
        self.class_list, self.easel, self.plots = ClassList(), Easel(session), TrainingPlots(session)
        self.grid = ThumbnailGrid(session, "Pictures to segment", size=76)
        self.status = ElidedLabel(role="muted")
        self.cues = QComboBox()
        self.cues.setAccessibleName("Features")
        self.cues.setToolTip(tip("What the model may look at when it is next trained."))
        self.cues.addItems(list(_CUES))
        self.named: dict[str, QAction] = {}
        self._conditions: dict[QAction, Callable[[], object]] = {}
        self._add_actions()
        self._lay_out()

        self.mode.chosen.connect(self.set_mode)
        self.cues.textActivated.connect(self._choose_cues)
        self.grid.picked.connect(self._show_picture)
        self.class_list.currentRowChanged.connect(self._show_picture)
        self.class_list.renamed.connect(self._rename, Qt.ConnectionType.QueuedConnection)
        self.easel.painted.connect(self._painted)
        for subject in (self.classes, self.masks):
            subject.stepped.connect(self._plot)
        self.follow(
            self.refresh,
            session.project_changed,
            session.model_changed,
            self.classes.changed,
            self.masks.changed,
        )

    @property
    def subject(self) -> Classes | Masks:
        return self.masks if self.mode.index else self.classes

    @property
    def picture(self) -> Picture | None:
        return self.grid.current_picture()

    def _add_actions(self) -> None:
        classes, masks, easel = self.classes, self.masks, self.easel

        def add(
            text: str, slot: Callable[[], object], key: str = "", when: Callable[[], object] = lambda: True
        ) -> None:
            action = self.named[text.removesuffix("…")] = self.add_action(text, slot, key)
            self._conditions[action] = when

        def own() -> bool:
            return self.subject is classes

        def painted() -> bool:
            return bool(easel.sheet and (easel.sheet.strokes or (easel.sheet.settled and not own())))

        add("Train", lambda: self.subject.train(), "T", self._can_train)
        add("Switch between classes and masks", lambda: self.set_mode(1 - self.mode.index), "M")
        self.add_separator()
        for tool in TOOLS:
            add(tool, partial(easel.choose_tool, tool), tool[0], lambda: easel.sheet)
        add("Smaller brush", partial(easel.resize_brush, -3), "[", lambda: easel.sheet)
        add("Larger brush", partial(easel.resize_brush, 3), "]", lambda: easel.sheet)
        add("Next class", self._next_class, "X", lambda: easel.sheet)
        add("Next view", easel.next_view, "V", lambda: easel.sheet)
        add("Training plots", self._plot, "P")
        self.named["Training plots"].setCheckable(True)
        self.named["Training plots"].setChecked(True)
        add("Previous picture", partial(self._step, -1), "PgUp", lambda: self.picture)
        add("Next picture", partial(self._step, 1), "PgDown", lambda: self.picture)
        add("Keep this mask", self._keep, "Return; Enter", lambda: easel.sheet and not own())
        add("Clear this picture's strokes", self._clear, when=painted)
        self.add_separator()
        add("Add a class", self._add_class, when=lambda: own() and len(classes.classes()) < MAX_CLASSES)
        add("Rename the class", lambda: self.class_list.editItem(self.class_list.currentItem()), when=own)
        add("Change the class's colour…", self._recolour, when=own)
        add("Remove the class", self._remove_class, when=lambda: own() and len(classes.classes()) > 2)
        self.add_separator()
        add("Add pictures…", lambda: self.take_files(ask_files(self, "Add pictures")), when=own)
        add("Add pictures with label images…", self._ask_label_images, when=own)
        add("Remove the selected pictures", self._remove_pictures, when=lambda: own() and self.picture)
        add("Try the grass and cow example", classes.try_lecture_example, when=own)
        self.add_separator()
        add("Open a segmentation model…", self._open, when=own)
        add("Save the segmentation model…", self._save, when=lambda: own() and classes.segmenter)
        add("Export…", self._export, when=lambda: self._can_export() if own() else masks.finished())
        self.named["Export"].setToolTip(
            tip("Label images of every picture, or the corrected masks as PNG and COCO JSON.")
        )

    def _menu_button(self, icon: str, title: str, *names: str) -> QToolButton:
        widget, menu = icon_button(icon, title), QMenu(self)
        menu.addActions([self.named[name] for name in names])
        widget.setMenu(menu)
        widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return widget

    def _lay_out(self) -> None:
        named = self.named
        palette, pictures = Card("Paint with", self.class_list), Card("Pictures", self.grid)
        self._editors = (
            icon_button("add", "Add a class", named["Add a class"].trigger),
            self._menu_button(
                "more",
                "Change the class",
                "Rename the class",
                "Change the class's colour",
                "Remove the class",
            ),
            self._menu_button(
                "more",
                "Add or remove pictures",
                "Add pictures",
                "Add pictures with label images",
                "Remove the selected pictures",
            ),
            self.cues,
        )
        for card, widget in zip((palette, palette, pictures), self._editors, strict=False):
            card.header.addWidget(widget)
        side = holder(column(palette, (pictures, 1), spacing=GAP))
        side.setFixedWidth(196)
        work = Card(content=column((self.easel, 1), self.status))
        self._desk = holder(row(side, (column((work, 1), self.plots, spacing=GAP), 1), spacing=GAP))
        self._no_pictures = EmptyState(
            "Label every part of a picture",
            "Drop pictures here and paint a few strokes, or train on pictures that have label images.",
            button("Add pictures…", named["Add pictures"].trigger),
            button("Add label images…", named["Add pictures with label images"].trigger),
            button("Try grass and cow", named["Try the grass and cow example"].trigger, primary=True),
        )
        self._no_attribute = EmptyState(
            "No masks to correct yet",
            "Learn the attribute first. Then paint here where its masks are wrong.",
            button("Go to Learn", partial(self.session.workspace_requested.emit, "Learn"), primary=True),
        )
        self._pages = QStackedWidget()
        for page in (self._desk, self._no_pictures, self._no_attribute):
            self._pages.addWidget(page)
        bar = row(
            self.mode,
            None,
            self.cues,
            action_button(named["Export"]),
            action_button(named["Train"], primary=True),
        )
        self.setLayout(column(bar, (self._pages, 1), spacing=GAP, margin=MARGIN))

    def set_mode(self, index: int) -> None:
        self.mode.set_index(index)
        self.refresh()
        self.class_list.setCurrentRow(index)  # for a mask, the attribute itself
        if index and any(tile.picture == self.session.picture for tile in self.grid.tiles):
            self.grid.set_current(self.session.picture)
            self._show_picture()

    def take_files(self, paths: list[Path]) -> bool:
        if self.subject is not self.classes:
            return False
        if len(paths) == 1 and paths[0].suffix.lower() == SUFFIX:
            self.classes.open_model(paths[0])
        elif paths:
            self.classes.add_pictures(paths)
        return True

    def refresh(self) -> None:
        subject, own = self.subject, self.subject is self.classes
        tiles, settings = subject.tiles(), self.classes.state.settings
        self._pages.setCurrentWidget(
            self._desk if tiles else self._no_pictures if own else self._no_attribute
        )
        self.class_list.show_classes(subject.classes(), own)
        self.grid.set_tiles(tiles)
        if tiles and self.picture is None:
            self.grid.set_current(tiles[0].picture)
        for widget in self._editors:
            widget.setVisible(own)
        self.cues.setCurrentIndex(list(_CUES.values()).index((settings.deep, settings.lecture)))
        self.named["Train"].setText("Train" if own else "Learn from corrections")
        self.status.setText(subject.status())
        notes = self.classes.segmenter.report.notes if own and self.classes.segmenter else ()
        self.status.setToolTip(tip("\n".join((subject.status(), *notes))))
        self._plot()
        self._show_picture()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        number = event.key() - Qt.Key.Key_1
        if 0 <= number < min(9, self.class_list.count()):
            self.class_list.setCurrentRow(number)
        elif event.key() == Qt.Key.Key_Delete and self.grid.hasFocus():
            self.named["Remove the selected pictures"].trigger()
        else:
            super().keyPressEvent(event)

    def _plot(self) -> None:
        steps, titles = self.subject.training()
        self.plots.setVisible(bool(steps or self.subject.job) and self.named["Training plots"].isChecked())
        self.plots.show_steps(steps, titles)

    def _show_picture(self, *_: object) -> None:
        sheet = self.subject.sheet(self.picture) if self.picture else None
        self.easel.show_sheet(sheet, max(0, self.class_list.currentRow()))
        for action, condition in self._conditions.items():
            action.setEnabled(bool(condition()))

    def _can_train(self) -> bool:
        ready = (
            self.classes.can_train
            if self.subject is self.classes
            else self.session.model and self.masks.finished()
        )
        return bool(ready) and not self.subject.job

    def _can_export(self) -> bool:
        state = self.classes.state
        return bool(state.pictures and self.classes.segmenter if state.model else state.strokes)

    def _painted(self, picture: Picture, stroke: Stroke) -> None:
        if sheet := self.subject.sheet(picture):
            self.subject.set_strokes(picture, (*sheet.strokes, stroke), "Stroke")

    def _clear(self) -> None:
        if self.picture:
            self.subject.set_strokes(self.picture, (), "Clear strokes")

    def _keep(self) -> None:
        if self.picture:
            self.masks.keep(self.picture)
            self._step(1)

    def _step(self, step: int) -> None:
        index = self.grid.currentIndex().row() + step
        if 0 <= index < len(self.grid.tiles):
            self.grid.set_current(self.grid.tiles[index].picture)
            self._show_picture()

    def _next_class(self) -> None:
        self.class_list.setCurrentRow((self.class_list.currentRow() + 1) % self.class_list.count())

    def _add_class(self) -> None:
        self.classes.edit("Add a class", lambda state: state.with_new_class())
        self.class_list.setCurrentRow(self.class_list.count() - 1)

    def _remove_class(self) -> None:
        self.classes.edit("Remove a class", lambda state: state.without_class(self.class_list.currentRow()))

    def _rename(self, index: int, name: str) -> None:
        self.classes.edit(
            "Rename a class", lambda s: s.with_class(index, replace(s.classes[index], name=name))
        )

    def _recolour(self) -> None:
        index, classes = self.class_list.currentRow(), self.classes.classes()
        chosen = QColorDialog.getColor(QColor(*classes[index].colour), self, classes[index].name)
        changed = replace(classes[index], colour=(chosen.red(), chosen.green(), chosen.blue()))
        if not chosen.isValid() or changed == classes[index]:
            return
        if changed.colour in {each.colour for each in classes}:
            self.session.notify(
                "Another class has that colour, and label images could not tell them apart.", "warning"
            )
        else:
            self.classes.edit("Change a colour", lambda state: state.with_class(index, changed))

    def _remove_pictures(self) -> None:
        chosen = self.grid.selected_pictures() or list(filter(None, [self.picture]))
        self.classes.edit("Remove pictures", lambda state: state.removed(p.digest for p in chosen))

    def _choose_cues(self, text: str) -> None:
        deep, lecture = _CUES[text]
        self.classes.edit(
            "Change the features",
            lambda s: replace(s, settings=replace(s.settings, deep=deep, lecture=lecture)),
        )

    def _ask_label_images(self) -> None:
        dialog = LabelImagesDialog(self)
        dialog.accepted.connect(lambda: self.classes.add_label_images(*dialog.paths()))
        dialog.open()

    def _open(self) -> None:
        if path := ask_file(self, "Open a segmentation model", _KINDS):
            self.classes.open_model(path)

    def _save(self) -> None:
        if path := ask_new_file(self, "Save the segmentation model", f"classes{SUFFIX}", _KINDS):
            self.classes.save_model(path)

    def _export(self) -> None:
        if folder := ask_folder(self, "Export to a folder"):
            self.subject.export(folder)

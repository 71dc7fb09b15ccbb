"""The Segment tab. It assembles the parts, and says when each action is available."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QColorDialog

from attrstudio.crf.classes import MAX_CLASSES
from attrstudio.crf.segmenter import SUFFIX
from attrstudio.crf.strokes import Stroke
from attrstudio.gui.common.choosers import ChoiceButtons, combo_box
from attrstudio.gui.common.grid import ThumbnailGrid
from attrstudio.gui.common.layout import GAP, MARGIN, column, holder, row, stack
from attrstudio.gui.common.mask_files import add_mask_files
from attrstudio.gui.common.preferences import ask_file, ask_files, ask_folder, ask_new_file
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import Card, ElidedLabel, EmptyState, button, icon_button, icon_menu, tip
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.segment.class_list import ClassListWidget
from attrstudio.gui.segment.classes import ClassMode
from attrstudio.gui.segment.dialogs import LabelImagesDialog
from attrstudio.gui.segment.masks import MaskMode
from attrstudio.gui.segment.paint_view import BOX, BRUSH, ERASER, SUPERPIXEL, PaintView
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
        self.classes, self.masks = ClassMode(session, self), MaskMode(session, self)
        self.mode_switch = ChoiceButtons(
            "What to segment", ("Classes", "Attribute masks"),
            "Segment pictures into classes of your own, or correct the current attribute's masks.",
        )  # fmt: skip
        self.class_list, self.paint_view, self.plots = (
            ClassListWidget(),
            PaintView(session),
            TrainingPlots(session),
        )
        self.grid = ThumbnailGrid(session, "Pictures to segment", size=76)
        self.grid.setSelectionMode(ThumbnailGrid.SelectionMode.ExtendedSelection)
        self.status = ElidedLabel(role="muted")
        self.cues = combo_box("Cues", _CUES, "What the model may look at when it is next trained.")
        self._add_actions()
        self._lay_out()

        self.mode_switch.chosen.connect(self.set_mode)
        self.cues.textActivated.connect(self._choose_cues)
        self.grid.picked.connect(self._show_picture)
        self.class_list.currentRowChanged.connect(self._show_picture)
        self.class_list.renamed.connect(self._rename, Qt.ConnectionType.QueuedConnection)
        self.paint_view.painted.connect(self._painted)
        self.paint_view.boxed.connect(self.masks.add_box)
        for mode in (self.classes, self.masks):
            mode.stepped.connect(self._plot)
        self.follow(self.refresh, self.classes.changed, self.masks.changed)

    @property
    def mode(self) -> ClassMode | MaskMode:
        return self.masks if self.mode_switch.index else self.classes

    @property
    def picture(self) -> Picture | None:
        return self.grid.current_picture()

    def _add_actions(self) -> None:
        classes, paint_view = self.classes, self.paint_view

        add, add_separator = self.action_set.add, self.action_set.add_separator

        def own() -> bool:
            return self.mode is classes

        def painted() -> object:
            annotation = paint_view.annotation
            corrected = self.session.study.corrections
            return annotation and (annotation.strokes if own() else annotation.picture.digest in corrected)

        def can_paint() -> bool:
            return paint_view.annotation is not None

        add(
            "train",
            "Train",
            lambda: self.mode.train(),
            "T",
            lambda: self.mode.can_train and not self.mode.trainer.job,
        )
        add(
            "switch_mode",
            "Switch between classes and masks",
            lambda: self.set_mode(1 - self.mode_switch.index),
            "M",
        )
        add_separator()
        for tool in (BRUSH, SUPERPIXEL, ERASER):
            add(tool.lower(), tool, partial(paint_view.choose_tool, tool), tool[0], can_paint)
        add("box", BOX, partial(paint_view.choose_tool, BOX), "R", lambda: can_paint() and not own())
        add("smaller_brush", "Smaller brush", partial(paint_view.resize_brush, -3), "[", can_paint)
        add("larger_brush", "Larger brush", partial(paint_view.resize_brush, 3), "]", can_paint)
        add("next_class", "Next class", self._next_class, "X", can_paint)
        add("next_view", "Next view", paint_view.next_view, "V", lambda: can_paint() and own())
        add("plots", "Training plots", self._plot, "P", checked=True)
        add("previous", "Previous picture", partial(self._step, -1), "PgUp", lambda: self.picture)
        add("next", "Next picture", partial(self._step, 1), "PgDown", lambda: self.picture)
        add("keep_mask", "Keep this mask", self._keep, "Return; Enter", lambda: can_paint() and not own())
        add("clear_strokes", "Clear this picture's strokes", self._clear, when=painted)
        add_separator()
        add(
            "add_class",
            "Add a class",
            self._add_class,
            when=lambda: own() and len(classes.classes()) < MAX_CLASSES,
        )
        add("rename_class", "Rename the class", self.class_list.rename_current, when=own)
        add("recolour_class", "Change the class's colour…", self._recolour, when=own)
        add(
            "remove_class",
            "Remove the class",
            self._remove_class,
            when=lambda: own() and len(classes.classes()) > 2,
        )
        add_separator()
        add(
            "add_pictures",
            "Add pictures…",
            lambda: self.take_files(ask_files(self, "Add pictures")),
            when=own,
        )
        add("add_labelled", "Add pictures with label images…", self._ask_label_images, when=own)
        add_masks = partial(add_mask_files, self.session, self)
        add(
            "add_masks",
            "Add masks…",
            add_masks,
            when=lambda: self.session.study.positive,
            help="A folder of masks, named like the positives",
        )
        add(
            "remove_pictures",
            "Remove the selected pictures",
            self._remove_pictures,
            when=lambda: own() and self.picture,
        )
        add("example", "Try the grass and cow example", classes.try_lecture_example, when=own)
        add_separator()
        add("open_model", "Open a segmentation model…", self._open, when=own)
        add(
            "save_model", "Save the segmentation model…", self._save, when=lambda: own() and classes.segmenter
        )
        help = "Label images of every picture, or the corrected masks as PNG and COCO JSON."
        add("export", "Export…", self._export, when=lambda: self.mode.can_export, help=help)

    def _lay_out(self) -> None:
        actions = self.action_set
        palette, pictures = Card("Paint with", self.class_list), Card("Pictures", self.grid)
        class_actions = actions.pick("rename_class", "recolour_class", "remove_class")
        picture_actions = actions.pick("add_pictures", "add_labelled", "remove_pictures")
        self._editors = (
            icon_button("add", "Add a class", actions["add_class"].trigger),
            icon_menu("more", "Change the class", class_actions),
            icon_menu("more", "Add or remove pictures", picture_actions),
            self.cues,
        )
        for card, widget in zip((palette, palette, pictures), self._editors, strict=False):
            card.header.addWidget(widget)
        side = holder(column(palette, (pictures, 1), spacing=GAP))
        side.setFixedWidth(196)
        work = Card("", column((self.paint_view, 1), self.status))
        self._editor = holder(row(side, (column((work, 1), self.plots, spacing=GAP), 1), spacing=GAP))
        self._no_pictures = EmptyState(
            "Label every part of a picture",
            "Drop pictures here and paint a few strokes, or train on pictures that have label images.",
            button("Add pictures…", actions["add_pictures"].trigger),
            button("Add label images…", actions["add_labelled"].trigger),
            button("Try grass and cow", actions["example"].trigger, primary=True),
        )
        self._no_attribute = EmptyState(
            "No masks to correct yet",
            "Add pictures to the attribute's sets. Then paint here, or drag a box, where it is.",
        )
        self._add_masks = actions.button("add_masks")
        self._pages = stack(self._editor, self._no_pictures, self._no_attribute)
        bar = row(
            self.mode_switch,
            None,
            self.cues,
            self._add_masks,
            actions.button("export"),
            actions.button("train", primary=True),
        )
        self.setLayout(column(bar, (self._pages, 1), spacing=GAP, margin=MARGIN))

    def set_mode(self, index: int) -> None:
        self.mode_switch.set_index(index)
        self.refresh()
        self.class_list.setCurrentRow(index)  # for a mask, the attribute itself
        if index and any(tile.picture == self.session.picture for tile in self.grid.tiles):
            self.grid.set_current(self.session.picture)
            self._show_picture()

    def take_files(self, paths: list[Path]) -> bool:
        if self.mode is not self.classes:
            return False
        if len(paths) == 1 and paths[0].suffix.lower() == SUFFIX:
            self.classes.open_model(paths[0])
        elif paths:
            self.classes.add_pictures(paths)
        return True

    def refresh(self) -> None:
        mode, own = self.mode, self.mode is self.classes
        tiles, settings = mode.tiles(), self.classes.state.settings
        self._pages.setCurrentWidget(
            self._editor if tiles else self._no_pictures if own else self._no_attribute
        )
        self.class_list.show_classes(mode.classes(), own)
        before = {tile.picture.digest for tile in self.grid.tiles}
        self.grid.set_tiles(tiles)
        added = [place for place, tile in enumerate(tiles) if tile.picture.digest not in before]
        if added and len(tiles) == len(before) + len(added):
            self._reveal(added)
        if tiles and self.picture is None:
            self.grid.set_current(tiles[0].picture)
        for widget in self._editors:
            widget.setVisible(own)
        self._add_masks.setVisible(not own)
        self.paint_view.offer_mask_tools(not own)
        self.cues.setCurrentIndex(list(_CUES.values()).index((settings.deep, settings.lecture)))
        self.action_set["train"].setText("Train" if own else "Learn from corrections")
        self.status.setText(mode.status())
        notes = self.classes.segmenter.report.notes if own and self.classes.segmenter else ()
        self.status.setToolTip(tip("\n".join((mode.status(), *notes))))
        self._plot()
        self._show_picture()

    def _reveal(self, places: list[int]) -> None:
        """Turn to the first of the pictures that were added, with as many of the others in sight as fit."""
        grid = self.grid
        grid.set_current(grid.tiles[places[0]].picture)
        for place in (places[-1], places[0]):
            grid.scrollTo(grid.model().index(place, 0))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        number = event.key() - Qt.Key.Key_1
        if 0 <= number < min(9, self.class_list.count()):
            self.class_list.setCurrentRow(number)
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and self.grid.hasFocus():
            self.action_set["remove_pictures"].trigger()
        else:
            super().keyPressEvent(event)

    def _plot(self) -> None:
        steps, titles = self.mode.training()
        self.plots.setVisible(bool(steps or self.mode.trainer.job) and self.action_set["plots"].isChecked())
        self.plots.show_steps(steps, titles)

    def _show_picture(self, *_: object) -> None:
        annotation = self.mode.annotation(self.picture) if self.picture else None
        self.paint_view.show_annotation(annotation, max(0, self.class_list.currentRow()))
        self.action_set.refresh()

    def _painted(self, picture: Picture, stroke: Stroke) -> None:
        if annotation := self.mode.annotation(picture):
            self.mode.set_strokes(picture, (*annotation.strokes, stroke), "Stroke")

    def _clear(self) -> None:
        if self.picture:
            self.mode.set_strokes(self.picture, (), "Clear strokes")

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
            "Change the cues", lambda s: replace(s, settings=replace(s.settings, deep=deep, lecture=lecture))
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
            self.mode.export(folder)

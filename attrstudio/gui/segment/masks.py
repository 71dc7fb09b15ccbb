"""Correcting the current attribute's masks, which it then learns from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QWidget

from attrstudio.attributes import corrections
from attrstudio.attributes.boxes import Box
from attrstudio.attributes.mask_editor import MaskEditor
from attrstudio.base.arrays import Array
from attrstudio.base.names import as_text
from attrstudio.crf.classes import LabelClass, default_colour
from attrstudio.crf.strokes import Stroke
from attrstudio.crf.training import Step
from attrstudio.gui.common.deep_dialog import learn_with_weights
from attrstudio.gui.common.grid import Tile
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import plural
from attrstudio.gui.segment.annotation import Annotation
from attrstudio.gui.segment.mode import SegmentMode
from attrstudio.images.find import Skipped
from attrstudio.images.overlay import resize_mask
from attrstudio.images.picture import Picture
from attrstudio.project.segment import Correction
from attrstudio.project.state import Study


class MaskMode(SegmentMode):
    def __init__(self, session: Session, widget: QWidget) -> None:
        super().__init__(session, widget)
        self._computing: set[tuple[str, Picture, Correction]] = set()
        self._order: dict[str, None] = {}
        self._editing: tuple[object, MaskEditor] | None = None
        session.project_changed.connect(self._compute_masks)
        session.model_changed.connect(self._compute_masks)
        self._compute_masks()

    def classes(self) -> tuple[LabelClass, ...]:
        name = self.session.study.name
        return LabelClass(f"not {name}", default_colour(1)), LabelClass(name, default_colour(0))

    def tiles(self) -> list[Tile]:
        study = self.session.study
        digests = dict.fromkeys((*study.test, *study.positive, *study.negative, *study.unsorted))
        # A picture that becomes a positive keeps its place, so that the next one is still the next.
        if digests.keys() != self._order.keys():
            self._order = digests
        pictures = self.session.pictures(self._order)
        return [Tile(p, badge="corrected" * (p.digest in study.corrections)) for p in pictures]

    def annotation(self, picture: Picture) -> Annotation | None:
        made = self._correction(picture)
        if (editor := self._editor(picture)) is None:
            return None

        def result(strokes: tuple[Stroke, ...], size: tuple[int, int]) -> Array:
            if made.mask and strokes == made.strokes:
                return corrections.open_mask(made.mask, size).astype(np.int16)
            return resize_mask(editor.mask(made.boxes, strokes), size).astype(np.int16)

        canvas = partial(editor.canvas, made.boxes)
        return Annotation(picture, canvas, self.classes(), made.strokes, None, result, made.boxes, clear=0)

    def set_strokes(self, picture: Picture, strokes: tuple[Stroke, ...], label: str) -> None:
        """Without strokes, the whole correction goes."""
        made = self._correction(picture)
        self._set(picture, made.changed(strokes, made.boxes) if strokes else None, label)

    def add_box(self, picture: Picture, box: Box) -> None:
        made = self._correction(picture)
        self._set(picture, made.changed(made.strokes, (*made.boxes, box)), "Box")

    def keep(self, picture: Picture) -> None:
        """The mask is right as it is."""
        if picture.digest not in self.session.study.corrections:
            self._set(picture, Correction(), "Keep the mask")

    def status(self) -> str:
        study = self.session.study
        if not study.corrections:
            keep = " Enter keeps a mask that is right." * bool(study.run)
            return f"Paint or drag a box where the attribute is.{keep}"
        masks, run = study.inputs().corrected, study.run
        learnt = run and run.inputs and run.inputs.corrected == masks
        count = plural(len(masks), "corrected mask")
        return f"The model has learnt from {count}." if learnt and masks else f"{count} to learn from (T)."

    def training(self) -> tuple[Sequence[Step], Sequence[str]]:
        return (), ()

    def finished(self) -> list[tuple[Picture, bytes]]:
        made = self.session.study.corrections
        return [(p, made[p.digest].mask) for p in self.session.pictures(made) if made[p.digest].mask]

    @property
    def can_train(self) -> bool:
        session = self.session
        return bool(session.study.inputs().corrected) and not session.is_learning_current

    @property
    def can_export(self) -> bool:
        return bool(self.finished())

    def train(self) -> None:
        learn_with_weights(self.session, self.widget)

    def export(self, out: Path) -> None:
        masks = self.finished()

        def done(skipped: Sequence[Skipped]) -> None:
            count = plural(len(masks) - len(skipped), "corrected mask")
            self.session.notify(f"Wrote {count} to {out}, as PNG and COCO JSON.", "success")
            self._tell_skipped(skipped)

        work = partial(corrections.export_corrections, self.session.study.name, masks, out)
        self.session.jobs.start("Exporting corrected masks", work, done)

    def _correction(self, picture: Picture) -> Correction:
        return self.session.study.corrections.get(picture.digest, Correction())

    def _editor(self, picture: Picture) -> MaskEditor | None:
        """None while the model that it would start from is loading."""
        session, made = self.session, self._correction(picture)
        start = made.start or made.mask
        if not start and session.run and session.model is None and not session.load_failed:
            return None
        key = picture, picture.path, start or id(session.model)
        if self._editing is None or self._editing[0] != key:
            self._editing = key, MaskEditor(picture, session.model, start)
        return self._editing[1]

    def _set(self, picture: Picture, correction: Correction | None, label: str) -> None:
        self.session.edit_study(label, lambda study: study.corrected({picture.digest: correction}))

    def _compute_masks(self) -> None:
        """Strokes are saved at once. Their mask follows from a worker, also after an undo or a crash."""
        study = self.session.study
        for picture in self.session.pictures(d for d, made in study.corrections.items() if not made.mask):
            task = study.id, picture, study.corrections[picture.digest]
            if task not in self._computing and (editor := self._editor(picture)):
                self._computing.add(task)
                self.session.jobs.submit(
                    partial(_completed, editor, task[2]), partial(self._mask_computed, task)
                )

    def _mask_computed(
        self, task: tuple[str, Picture, Correction], result: tuple[Correction, bool], error: str | None
    ) -> None:
        if error:  # it stays in `_computing`, so that the message is not repeated at every edit
            self.session.fail(error)
            return
        self._computing.discard(task)
        (study_id, picture, pending), (made, marks_something) = task, result
        digest, before = picture.digest, self.session.project.find(study_id)

        def becomes_positive(study: Study) -> bool:
            """Wiping part of a false alarm away does not say that the rest is right."""
            if study.corrections.get(digest) != pending or not marks_something:
                return False
            inputs = study.inputs()
            if digest in inputs.positive:
                return study.is_tested_on(digest) or digest in inputs.negative
            return not (pending.only_removes and digest in inputs.negative + study.truth.negative)

        def fill(study: Study) -> Study:
            if study.corrections.get(digest) != pending:
                return study
            moved = study.confirmed(digest, "positive") if becomes_positive(study) else study
            return moved.corrected({digest: made})

        # As an amendment of the stroke's own step, so that one undo takes back both.
        self.session.amend(lambda project: project.with_study(study_id, fill), everywhere=True)
        if before and becomes_positive(before):
            left = " and has left the test set" * before.is_tested_on(digest)
            self.session.notify(f"{as_text(picture.name)} is now a positive{left}. Undo takes that back.")


def _completed(editor: MaskEditor, pending: Correction) -> tuple[Correction, bool]:
    """With its masks, and whether the result marks anything."""
    mask = editor.mask(pending.boxes, pending.strokes)
    start = pending.start or corrections.store_mask(editor.start)
    return replace(pending, mask=corrections.store_mask(mask), start=start), bool(mask.any())

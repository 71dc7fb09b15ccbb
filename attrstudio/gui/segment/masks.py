"""Correcting the current attribute's masks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QWidget

from attrstudio.attributes import corrections
from attrstudio.attributes.mask_crf import TITLES, MaskWeights
from attrstudio.crf.classes import LabelClass, default_colour
from attrstudio.crf.strokes import Stroke
from attrstudio.crf.training import Step
from attrstudio.gui.common.grid import Tile
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import plural
from attrstudio.gui.segment.annotation import Annotation
from attrstudio.gui.segment.mode import SegmentMode
from attrstudio.images.find import Skipped
from attrstudio.images.picture import Picture
from attrstudio.project.segment import Correction
from attrstudio.project.state import Study


class MaskMode(SegmentMode):
    def __init__(self, session: Session, widget: QWidget) -> None:
        super().__init__(session, widget)
        self._computing: set[tuple[str, str, Correction]] = set()
        session.project_changed.connect(self._compute_masks)
        session.model_changed.connect(self._compute_masks)
        self._compute_masks()

    def classes(self) -> tuple[LabelClass, ...]:
        name = self.session.study.name
        return LabelClass(f"not {name}", default_colour(1)), LabelClass(name, default_colour(0))

    def tiles(self) -> list[Tile]:
        study = self.session.study
        pictures = self.session.pictures(dict.fromkeys((*study.test, *study.positive, *study.negative)))
        return (
            [Tile(p, badge="corrected" * (p.digest in study.corrections)) for p in pictures]
            if study.run
            else []
        )

    def annotation(self, picture: Picture) -> Annotation | None:
        study, model = self.session.study, self.session.model
        if model is None:
            return None
        mask_weights = MaskWeights.from_vector(study.mask_weights) if study.mask_weights else MaskWeights()
        prepare = partial(corrections.attribute_canvas, model, mask_weights, picture)
        canvas = self._prepared((picture, picture.path, id(model), mask_weights), prepare)
        made = study.corrections.get(picture.digest, Correction())
        stored = (lambda size: corrections.open_mask(made.mask, size).astype(np.int16)) if made.mask else None
        return Annotation(picture, canvas, self.classes(), made.strokes, stored, stored, clear=0)

    def set_strokes(self, picture: Picture, strokes: tuple[Stroke, ...], label: str) -> None:
        self._set(picture, Correction(strokes) if strokes else None, label)

    def keep(self, picture: Picture) -> None:
        """The mask is right as it is."""
        if picture.digest not in self.session.study.corrections:
            self._set(picture, Correction(), "Keep the mask")

    def status(self) -> str:
        study = self.session.study
        if not study.corrections:
            return "Paint where the mask is wrong, or press Enter to keep it as it is."
        learnt = " The other masks here are tidied as learnt from them." * bool(study.mask_weights)
        return f"{plural(len(study.corrections), 'corrected mask')}, never scored as predictions.{learnt}"

    def training(self) -> tuple[Sequence[Step], Sequence[str]]:
        steps = self._live[0]
        current = steps and tuple(steps[-1].weights.vector()) == self.session.study.mask_weights
        return self._live if self.trainer.job or current else ((), ())

    def finished(self) -> list[tuple[Picture, bytes]]:
        made = self.session.study.corrections
        return [(p, made[p.digest].mask) for p in self.session.pictures(made) if made[p.digest].mask]

    @property
    def can_train(self) -> bool:
        return bool(self.session.model and self.finished())

    @property
    def can_export(self) -> bool:
        return bool(self.finished())

    def train(self) -> None:
        model, study_id, masks = self.session.model, self.session.study.id, self.finished()

        def done(result: tuple[MaskWeights, tuple[Step, ...]]) -> None:
            learnt = tuple(result[0].weights.vector().tolist())
            self.session.edit_study(
                "Learn from corrections", lambda s: replace(s, mask_weights=learnt), (), study_id
            )

        if model:
            work = partial(corrections.learn_from_corrections, model, masks)
            self._start_training("Learning from corrections", TITLES, work, done)

    def export(self, out: Path) -> None:
        masks = self.finished()

        def done(skipped: Sequence[Skipped]) -> None:
            count = plural(len(masks) - len(skipped), "corrected mask")
            self.session.notify(f"Wrote {count} to {out}, as PNG and COCO JSON.", "success")
            self._tell_skipped(skipped)

        work = partial(corrections.export_corrections, self.session.study.name, masks, out)
        self.session.jobs.start("Exporting corrected masks", work, done)

    def _set(self, picture: Picture, correction: Correction | None, label: str) -> None:
        def change(study: Study) -> Study:
            merged = {**study.corrections, picture.digest: correction}
            return replace(study, corrections={digest: made for digest, made in merged.items() if made})

        self.session.edit_study(label, change)

    def _compute_masks(self) -> None:
        """Strokes are saved at once. Their mask follows from a worker, also after an undo or a crash."""
        study = self.session.study
        for picture in self.session.pictures(d for d, made in study.corrections.items() if not made.mask):
            task = study.id, picture.digest, study.corrections[picture.digest]
            if task not in self._computing and (annotation := self.annotation(picture)):
                self._computing.add(task)
                work = partial(_mask_of, annotation)
                self.session.jobs.submit(work, partial(self._mask_computed, task))

    def _mask_computed(
        self, task: tuple[str, str, Correction], mask: bytes | None, error: str | None
    ) -> None:
        study_id, digest, pending = task

        def fill(study: Study) -> Study:
            if study.corrections.get(digest) != pending:
                return study
            return replace(
                study, corrections=study.corrections | {digest: replace(pending, mask=mask or b"")}
            )

        if error:  # it stays in `_computing`, so that the message is not repeated at every edit
            self.session.fail(error)
        else:
            self._computing.discard(task)
            self.session.amend(lambda project: project.with_study(study_id, fill), everywhere=True)


def _mask_of(annotation: Annotation) -> bytes:
    return corrections.corrected_mask(annotation.canvas(), annotation.strokes, annotation.picture)

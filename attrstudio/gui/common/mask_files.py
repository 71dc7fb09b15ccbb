"""Add a folder of masks to the current attribute's positives."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, span
from attrstudio.gui.common import imports
from attrstudio.gui.common.deep_dialog import learn_with_weights
from attrstudio.gui.common.preferences import ask_folder
from attrstudio.gui.common.session import LEARN_AGAIN, Session
from attrstudio.gui.common.widgets import plural
from attrstudio.images.find import Skipped, find_pictures
from attrstudio.project.intake import with_skipped
from attrstudio.project.segment import Correction
from attrstudio.project.state import Study


def add_mask_files(session: Session, parent: QWidget, folder: Path | None = None, study_id: str = "") -> None:
    """Each is copied into the project as the corrected mask of the positive with its name."""
    if not (folder := folder or ask_folder(parent, "Add a folder of masks, named like the positives")):
        return
    study = session.project.find(study_id) or session.study
    study_id, positives = study_id or study.id, session.pictures(study.inputs().positive)

    def work(observer: Observer) -> tuple[dict[str, bytes], tuple[Skipped, ...]]:
        imports.load("attributes.corrections")  # which takes a while
        from attrstudio.attributes.corrections import store_mask_files
        from attrstudio.datasets.masks import pair_masks

        found = find_pictures([folder], span(observer, 0, 0.3))
        paired, unpaired = pair_masks(positives, found.pictures)
        files = {picture: paired[picture.digest] for picture in positives if picture.digest in paired}
        stored, unusable = store_mask_files(files, span(observer, 0.3, 1))
        skipped = (*unusable, *unpaired, *found.skipped)
        if not stored and skipped:
            raise AttrstudioError(
                f"No mask can be used: for {Path(skipped[0].path).name}, {skipped[0].reason}."
            )
        if not stored:
            raise AttrstudioError(f"There are no masks in {folder}.")
        return stored, skipped

    def done(result: tuple[dict[str, bytes], tuple[Skipped, ...]]) -> None:
        stored, skipped = result

        def change(study: Study) -> Study:
            masks = {digest: Correction(mask=mask) for digest, mask in stored.items()}
            return with_skipped(study.corrected(masks).out_of_tests(masks), skipped)

        session.edit_study("Add masks", change, (), study_id)
        text = f"Added {plural(len(stored), 'mask')}."
        text += f" Skipped {plural(len(skipped), 'file')}." * bool(skipped)
        learn = "Learn again", lambda: learn_with_weights(session, parent)
        due = session.study.id == study_id and session.run
        session.notify(text, "success", learn if due else None, topic=LEARN_AGAIN)

    session.jobs.start("Reading masks", work, done)

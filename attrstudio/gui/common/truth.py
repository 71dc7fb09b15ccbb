"""Choose the labelled test pictures and their true masks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, span
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.gui.common import imports
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import plural
from attrstudio.images.find import Found, Skipped, find_pictures
from attrstudio.project.intake import with_skipped
from attrstudio.project.labelled import LabelledDigests
from attrstudio.project.state import Study

PARTS = {"positive": "test positives", "negative": "test negatives", "masks": "true masks"}


def left_out(skipped: Sequence[Skipped]) -> str:
    first = skipped[0]
    return f"{plural(len(skipped), 'file')} left out, such as {Path(first.path).name}: {first.reason}."


def choose_tests(session: Session, parts: Mapping[str, Sequence[Path]], study_id: str = "") -> None:
    """Replace the named parts of the test set, as one step of undo. No id means the current attribute."""
    study = session.project.find(study_id) or session.study
    study_id, positives = study_id or study.id, session.pictures(study.truth.positive)

    def work(observer: Observer) -> tuple[dict[str, Found], dict[str, str]]:
        found, masks = {}, {}
        for index, (part, paths) in enumerate(parts.items()):
            found[part] = find_pictures(paths, span(observer, index / len(parts), (index + 1) / len(parts)))
            if not found[part].pictures:
                raise AttrstudioError(f"There are no pictures in {paths[0]}.")
        if "masks" in found:
            owners = found["positive"].pictures if "positive" in found else positives
            paired, unpaired = imports.load("datasets.masks").pair_masks(owners, found["masks"].pictures)
            if not paired and len(parts) == 1:
                raise AttrstudioError(
                    f"No mask can be used: for {Path(unpaired[0].path).name}, {unpaired[0].reason}."
                )
            found["masks"] = Found(tuple(paired.values()), found["masks"].skipped + unpaired)
            if "positive" in found:  # the masks may lie among them
                kept = LabelledSet.binary(owners, (), paired).positives
                found["positive"] = replace(found["positive"], pictures=kept)
            masks = {digest: mask.digest for digest, mask in paired.items()}
        return found, masks

    def done(result: tuple[dict[str, Found], dict[str, str]]) -> None:
        found, masks = result
        skipped = [item for part in found.values() for item in part.skipped]

        def change(study: Study) -> Study:
            positive, negative = (
                tuple(dict.fromkeys(p.digest for p in found[side].pictures))
                if side in found
                else getattr(study.truth, side)
                for side in ("positive", "negative")
            )
            candidates = masks if "masks" in found else study.truth.masks
            truth = LabelledDigests(
                positive, negative, {d: candidates[d] for d in positive if d in candidates}
            )
            return with_skipped(replace(study, truth=truth).added("test", positive + negative), skipped)

        session.edit_study(
            "Choose test pictures", change, (p for part in found.values() for p in part.pictures), study_id
        )
        if skipped:
            session.notify(left_out(skipped), "warning")

    session.jobs.start("Finding test pictures", work, done)


def forget_tests(session: Session) -> None:
    session.edit_study("Forget test pictures", lambda study: replace(study, truth=LabelledDigests()))

"""Send selected hits on: to the current attribute, or to files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer
from attrstudio.cleaning import queues
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import plural
from attrstudio.gui.library.findings import Findings, write_shown
from attrstudio.images.picture import Picture
from attrstudio.library.export import export_pictures
from attrstudio.project.state import Side, Study

Target = Literal["positive", "negative", "test", "review"]
TARGETS: tuple[Target, ...] = ("positive", "negative", "test", "review")


def _in_set(side: Side, digests: Sequence[str], study: Study) -> Study:
    """One that is learnt from leaves the opposite set and the tests, and loses a contrary decision."""
    if side == "test":
        return study.added(side, digests)
    other: Side = "negative" if side == "positive" else "positive"
    confirmed = {digest: side for digest in digests if study.decisions.get(digest) == side}
    return study.out_of_tests(digests).moved(other, side, digests).decided(confirmed)


def _in_review(digests: Sequence[str], study: Study) -> Study:
    """New pictures join the positives, and all that are undecided wait among those put off."""
    negative = set(study.negative)
    undecided = [digest for digest in digests if study.decisions.get(digest, "unsure") == "unsure"]
    study = study.out_of_tests(digests).added(
        "positive", (digest for digest in digests if digest not in negative)
    )
    review = replace(study.review, queue=queues.DOUBTS, position=(undecided or digests)[0])
    return replace(study.decided(dict.fromkeys(undecided, "unsure")), review=review)


def _pictures(findings: Findings, numbers: Array) -> list[Picture]:
    return [findings.contents.picture(number) for number in numbers.tolist()]


def send(session: Session, findings: Findings, numbers: Array, target: Target) -> None:
    """One step of undo."""
    study = session.study

    def add(pictures: list[Picture]) -> None:
        digests = list(dict.fromkeys(picture.digest for picture in pictures))
        count, known = plural(len(digests), "picture"), session.document.pictures
        new = [picture for picture in pictures if picture.digest not in known]
        if target == "review":
            session.edit_study(f"Review {count}", partial(_in_review, digests), new, study.id)
            session.workspace_requested.emit("review")
        else:
            session.edit_study(
                f"Add {count} to {target.title()}", partial(_in_set, target, digests), new, study.id
            )
            session.notify(f"Added {count} to the {target} set of “{study.name}”.", "success")

    session.jobs.start("Adding pictures", lambda _: _pictures(findings, numbers), add, quiet=True)


def save_table(session: Session, findings: Findings, numbers: Array, path: Path) -> None:
    done = f"Wrote {plural(len(numbers), 'row')} to {path}."
    session.start_saving("Writing the table", lambda _: write_shown(findings, numbers.tolist(), path), done)


def save_pictures(session: Session, findings: Findings, numbers: Array, folder: Path) -> None:
    def work(observer: Observer) -> None:
        export_pictures(_pictures(findings, numbers), folder, observer)

    session.start_saving("Copying pictures", work, f"Copied {plural(len(numbers), 'picture')} to {folder}.")

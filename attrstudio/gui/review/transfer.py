"""Decisions and the cleaned set on their way out of and into the window."""

from functools import partial
from pathlib import Path

from attrstudio.gui.common.session import Session
from attrstudio.gui.review.cursor import with_review
from attrstudio.project.state import Study
from attrstudio.review.cleaned import export_cleaned
from attrstudio.review.exchange import Imported, read_decisions, write_review
from attrstudio.review.queues import DISAGREEMENTS
from attrstudio.review.ranking import SuspectRanking


def export_decisions(session: Session, ranking: SuspectRanking, path: Path) -> None:
    write = partial(write_review, ranking, session.study.decisions, path)
    session.start_saving("Exporting decisions", lambda _: write(), f"Saved the decisions in {path}.")


def export_set(session: Session, ranking: SuspectRanking, folder: Path) -> None:
    work = partial(export_cleaned, ranking.review_set, session.study.decisions, folder)
    session.jobs.start("Copying the cleaned set", work, partial(session.notify, level="success"))


def import_decisions(session: Session, ranking: SuspectRanking, path: Path) -> None:
    before = session.study

    def arrived(imported: Imported) -> None:
        def merged(study: Study) -> Study:
            new = {digest: made for digest, made in imported.new.items() if digest not in study.decisions}
            study = study.decided(new)
            if not imported.disagreements:
                return with_review(study, position=None) if study.review.position in new else study
            theirs = {**study.review.disagreements, **imported.disagreements}
            return with_review(study, disagreements=theirs, queue=DISAGREEMENTS, position=None)

        session.edit_study("Import decisions", merged, study_id=before.id)
        session.notify(imported.sentence, "warning" if imported.unknown else "success")

    session.jobs.start(
        "Importing decisions", lambda _: read_decisions(path, ranking.review_set, before.decisions), arrived
    )

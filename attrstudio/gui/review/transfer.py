"""Decisions and the cleaned set on their way out of and into the window."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from attrstudio.base.jobs import Observer
from attrstudio.cleaning.cleaned import export_cleaned
from attrstudio.cleaning.exchange import Imported, read_decisions, write_review
from attrstudio.cleaning.exports import FORMATS
from attrstudio.cleaning.queues import DISAGREEMENTS
from attrstudio.cleaning.ranking import SuspectRanking
from attrstudio.datasets.sources import Source
from attrstudio.gui.common.preferences import ask_file, ask_new_file
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.review.cursor import with_review
from attrstudio.gui.review.ranker import Ranker, labelled_set
from attrstudio.project.state import Study

_TABLES = "Tables (*.csv)"


def add_transfer_actions(tab: Workspace, ranker: Ranker) -> None:
    session, add = tab.session, partial(tab.action_set.add, when=lambda: ranker.ranking)

    def ask_import() -> None:
        if (path := ask_file(tab, "Import decisions", _TABLES)) and ranker.ranking:
            import_decisions(session, ranker.ranking, path)

    def ask_table() -> None:
        path = ask_new_file(tab, "Export decisions", f"{session.study.name} decisions.csv", _TABLES)
        if path and ranker.ranking:
            export_decisions(session, ranker.ranking, path)

    def ask_folder(key: str) -> None:
        folder = ask_new_file(tab, "Name a new folder for the cleaned set", f"{session.study.name} cleaned")
        if folder and ranker.ranking:
            export_set(session, ranker.ranking, folder, key)

    add("import", "Import decisions…", ask_import)
    add("export_decisions", "Export decisions…", ask_table)
    formats = QMenu("Export the cleaned set", tab)
    tab.addAction(formats.menuAction())
    for key, kind in FORMATS.items():
        add(f"export_{key}", f"{kind.title}…", partial(ask_folder, key), menu=formats)


def export_decisions(session: Session, ranking: SuspectRanking, path: Path) -> None:
    write = partial(write_review, ranking, session.study.decisions, path, session.study.name)
    session.start_saving("Exporting decisions", lambda _: write(), f"Saved the decisions in {path}.")


def export_set(session: Session, ranking: SuspectRanking, folder: Path, key: str = "folders") -> None:
    study, known = session.study, session.document.pictures

    def work(observer: Observer) -> str:
        if study.classes:
            source = study.classes.source(study.name, known)
        else:
            source = Source.from_labelled(study.name, labelled_set(study, known), study.skipped)
        return export_cleaned(
            ranking.review_set, study.decisions, folder, observer, source=source, format=key
        )

    session.jobs.start("Exporting the cleaned set", work, partial(session.notify, level="success"))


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

    read = partial(read_decisions, path, ranking.review_set, before.decisions, before.name)
    session.jobs.start("Importing decisions", lambda _: read(), arrived)

"""Type a query, and watch a set fill."""

import re
from functools import partial
from pathlib import Path

import platformdirs
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QProgressBar, QSpinBox, QWidget

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Progress
from attrstudio.base.settings import describe
from attrstudio.collect.credits import CREDITS_NAME
from attrstudio.collect.download import MAX_QUERY_LENGTH, Collected, collect, collected_so_far
from attrstudio.collect.settings import CONTACT_REQUEST, OPENVERSE_NOTICE, SERVICE_TITLES, CollectSettings
from attrstudio.gui.common.dialogs import Dialog
from attrstudio.gui.common.grid import ThumbnailGrid
from attrstudio.gui.common.jobs import Job, JobSlot
from attrstudio.gui.common.layout import GAP, holder, row
from attrstudio.gui.common.preferences import ask_folder, preferences
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import Card, W, button, icon_button, label, named, plural, restyle, tip
from attrstudio.images.find import Found
from attrstudio.project.intake import scan, with_found
from attrstudio.project.state import Side

_FIELDS = describe(CollectSettings)


def _described(widget: W, name: str) -> W:
    return named(widget, _FIELDS[name].label, _FIELDS[name].help)


def _number(name: str, suffix: str) -> QSpinBox:
    low, high = map(int, _FIELDS[name].limits or (0, 0))
    box = QSpinBox(minimum=low, maximum=high, suffix=suffix, singleStep=50)
    box.setValue(getattr(CollectSettings, name))
    return _described(box, name)


def _add_when_ended(
    session: Session, job: Job, side: Side, query: str, folder: Path, settings: CollectSettings
) -> None:
    """However the job ends, and also if the dialog has gone, what has arrived joins the set."""
    study_id = session.study.id

    def add(found: Found) -> None:
        if found.pictures and session.project.find(study_id):
            title = f"Collect {plural(len(found.pictures), 'picture')}"
            session.edit_study(title, lambda s: with_found(s, side, found, query), found.pictures, study_id)

    def take_in() -> None:
        session.jobs.start(
            "Adding pictures",
            lambda observer: scan([p.path for p in collected_so_far(query, folder, settings)], observer),
            add,
        )

    job.ended.connect(take_in)


class CollectDialog(Dialog):
    def __init__(self, session: Session, side: Side, parent: QWidget) -> None:
        super().__init__(parent, f"Collect {side} pictures")
        self._session, self._side = session, side
        self._collecting = JobSlot(session.jobs, self)
        self._collecting.progressed.connect(self._progressed)
        self._collecting.ended.connect(self._ended)
        self.finished.connect(self._collecting.cancel)
        self.query = QLineEdit(placeholderText="polka dots", maxLength=MAX_QUERY_LENGTH)
        self.service = _described(QComboBox(), "service")
        for name, title in SERVICE_TITLES.items():
            self.service.addItem(title, name)
        self.count, self.megabytes = _number("count", " pictures"), _number("megabytes", " MB")
        self.contact = _described(QLineEdit(str(preferences().value("contact", ""))), "contact")
        self.contact.setPlaceholderText("Your e-mail or web address, which Wikimedia requires")
        help = "The pictures go here, with their authors and licences in credits.csv."
        self.folder = named(QLineEdit(), "Folder", help)
        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Search for", self.query)
        form.addRow("On", row((self.service, 1), label("up to"), self.count, label("or"), self.megabytes))
        form.addRow("Save in", row((self.folder, 1), icon_button("folder", "Choose a folder", self._browse)))
        form.addRow("Contact", self.contact)
        self._form = holder(form)

        empty = (
            "Openly licensed pictures appear here as they arrive.\nExpect some wrong ones: Review finds them."
        )
        self.grid = ThumbnailGrid(session, "Collected pictures", size=84, empty=empty)
        self.progress = QProgressBar(textVisible=False)
        self.progress.hide()
        self.notice = label(OPENVERSE_NOTICE, "caption", wrap=True)
        self.notice.hide()
        self.service.currentIndexChanged.connect(self._service_changed)
        self.message = label(wrap=True)
        self.go = button("Collect", self._go, primary=True)
        self.go.setDefault(True)
        self.body.setSpacing(GAP)
        self.body.addWidget(self._form)
        self.body.addWidget(Card("", self.grid), 1)
        self.body.addWidget(self.progress)
        self.body.addWidget(self.notice)
        self.add_buttons((self.message, 1), button("Close", self.reject), self.go)
        self.resize(720, 590)
        self.query.textChanged.connect(self._query_changed)
        has_name = side != "negative" and session.study.name.split()[:1] != ["attribute"]
        self.query.setText(session.study.name if has_name else "")
        self.query.selectAll()
        self._query_changed()

    def _query_changed(self) -> None:
        name = re.sub(r"\W+", " ", self.query.text())[:60].strip()
        self.folder.setPlaceholderText(str(platformdirs.user_pictures_path() / "attrstudio" / name))
        self.go.setEnabled(bool(self.query.text().strip()))
        self.go.setText("Collect")

    def _service_changed(self) -> None:
        self.notice.setVisible(self.service.currentData() == "openverse")

    def _browse(self) -> None:
        if folder := ask_folder(self, "Save the pictures in"):
            self.folder.setText(str(folder))

    def _go(self) -> None:
        if self._collecting.job:
            self._collecting.cancel()
            return
        try:
            settings = CollectSettings(
                self.service.currentData(),
                self.count.value(),
                self.megabytes.value(),
                self.contact.text().strip(),
            )
        except AttrstudioError as error:
            self._failed(str(error))
            return
        if settings.lacks_contact:
            self._say(CONTACT_REQUEST, "warning")
            self.contact.setFocus()
            return
        preferences().setValue("contact", settings.contact)
        query = self.query.text().strip()
        folder = Path(self.folder.text().strip() or self.folder.placeholderText()).expanduser().absolute()
        work = partial(collect, query, folder, settings)
        job = self._collecting.start(f"Collecting {query}", work, self._finished, on_error=self._failed)
        _add_when_ended(self._session, job, self._side, query, folder, settings)
        self.go.setFocus()
        self.go.setText("Stop")
        self._form.setEnabled(False)
        self.progress.reset()
        self.progress.show()
        self._say("Searching…")

    def _progressed(self, progress: Progress) -> None:
        self.progress.setValue(round(100 * progress.fraction))
        self._say(f"{progress.stage}: {progress.done} of {progress.total}")
        if progress.snapshot and len(progress.snapshot.pictures) != len(self.grid.tiles):
            self.grid.set_pictures(progress.snapshot.pictures)
            self.grid.scrollToBottom()

    def _finished(self, collected: Collected) -> None:
        self.grid.set_pictures(collected.pictures)
        sentences = (
            f"{plural(len(collected.pictures), 'picture')} for the {self._side} set."
            * bool(collected.pictures),
            f"{plural(len(collected.skipped), 'result')} could not be used."
            * bool(collected.skipped and collected.new),
            collected.shortfall,
            f"The credits are in {collected.table.name}." * (collected.table.name != CREDITS_NAME),
        )
        self._say(" ".join(filter(None, sentences)), "success" if collected.pictures else "warning")
        self.message.setToolTip(tip("\n".join(f"{s.path}: {s.reason}" for s in collected.skipped[:20])))

    def _failed(self, message: str) -> None:
        self._say(message, "error")

    def _ended(self, outcome: str) -> None:
        self._form.setEnabled(True)
        self.progress.hide()
        self.go.setText("Resume" if outcome != "finished" and self.grid.tiles else "Collect")
        if outcome == "cancelled":
            self._say("Stopped. What has arrived is kept.")

    def _say(self, text: str, role: str = "muted") -> None:
        self.message.setText(text)
        self.message.setToolTip("")
        restyle(self.message, role=role)

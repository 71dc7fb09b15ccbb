"""The state that workspaces share, and the only way in which they reach each other."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, Signal

from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.jobs import Observer, Progress
from attrstudio.gui.common.imports import load_learners
from attrstudio.gui.common.jobs import Job, Jobs, JobSlot, Lookup
from attrstudio.images.find import Skipped
from attrstudio.images.overlay import OverlayStyle
from attrstudio.images.picture import Picture
from attrstudio.project.document import Document
from attrstudio.project.history import Change
from attrstudio.project.intake import with_skipped
from attrstudio.project.labelled import LabelledDigests
from attrstudio.project.state import Project, Run, Study, new_study

if TYPE_CHECKING:  # it brings in Numba and SciPy, which the window opens without
    from attrstudio.attributes.attribute import Attribute
    from attrstudio.attributes.contract import Model

Level = Literal["info", "success", "warning", "error"]
UNOPENED_RUN = "This run cannot be opened", "Your pictures and decisions are safe, so you can learn again."
LEARN_AGAIN = "learn again"  # the topic of an offer that lapses with learning, undo or another attribute


@dataclass(frozen=True)
class Notice:
    text: str
    level: Level = "info"
    action: tuple[str, Callable[[], object]] | None = None  # a button's label, and what it does
    topic: str = ""  # a later notice on the same topic takes its place


def _load(document: Document, run: Run) -> Attribute:
    load_learners()
    return document.attribute(run)


class Session(QObject):
    project_changed = Signal()  # any edit, undo or redo, or another project
    study_changed = Signal()  # another attribute became the current one
    attribute_changed = Signal()  # `attribute` is another run's, or None
    model_changed = Signal()  # `model`: follows `attribute_changed`, and also comes with an override
    picture_changed = Signal()
    picture_presented = Signal()  # the user asked to see `picture` large
    style_changed = Signal()
    learning_changed = Signal()  # `learning` began or ended
    snapshot_taken = Signal(object)  # a live Snapshot of the current attribute
    noticed = Signal(object)  # a Notice
    withdrawn = Signal(str)  # a topic
    workspace_requested = Signal(str)  # its identifier

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self.fail)
        self.document = Document.new()
        self.attribute: Attribute | None = None  # of `run`; None until that has loaded
        self.load_failed = False  # whether it never will
        self.override: Model | None = None
        self.picture: Picture | None = None
        self.style = OverlayStyle()
        self._learning = JobSlot(self.jobs, self)
        self._learning.progressed.connect(self._pass_on_snapshot)
        self._learning.ended.connect(self.learning_changed)
        self._learning_study = ""
        self._automatic = False
        self._shown: tuple[str, str | None] = self.study.id, None
        self._loader = Lookup(self.jobs, self)

    @property
    def project(self) -> Project:
        return self.document.project

    @property
    def study(self) -> Study:
        """The current attribute. There always is one."""
        return self.project.study

    @property
    def run(self) -> Run | None:
        return self.study.run

    @property
    def model(self) -> Model | None:
        """What overlays and scores should show: the override, or else the run's model."""
        return self.override or (self.attribute.model if self.attribute else None)

    @property
    def learning(self) -> Job | None:
        """Of any attribute."""
        return self._learning.job

    @property
    def is_learning_current(self) -> bool:
        return self.learning is not None and self._learning_study == self.study.id

    @property
    def is_learning_in_view(self) -> bool:
        """Whether the user asked for it. Automatic learning leaves the last model on show."""
        return self.is_learning_current and not self._automatic

    def pictures(self, digests: Iterable[str]) -> tuple[Picture, ...]:
        """Those of the pictures that the project knows."""
        known = self.document.pictures
        return tuple(known[digest] for digest in digests if digest in known)

    def set_document(self, document: Document) -> None:
        self.jobs.cancel_all()
        self.document = document
        self._shown = "", ""
        self._announce()

    def edit(self, label: str, change: Change, pictures: Iterable[Picture] = ()) -> None:
        """One step of undo. `pictures` are those whose digests the change brings in."""
        if pictures := tuple(pictures):
            self.document.remember(pictures)
        self.document.history.edit(label, change)
        self._announce()

    def edit_study(
        self,
        label: str,
        change: Callable[[Study], Study],
        pictures: Iterable[Picture] = (),
        study_id: str | None = None,
    ) -> None:
        """A job should name its study, since the user may have turned to another meanwhile.

        A set of classes has no positive, negative or test set, so pictures for those start an attribute.
        """

        def changed(project: Project) -> Project:
            study = project.find(study_id or project.study.id)
            if study and study.classes and change(study).has_sets:
                return project.with_new([change(new_study())])
            return project.with_study(study.id, change) if study else project

        self.edit(label, changed, pictures)

    def amend(self, change: Change, *, everywhere: bool = False) -> None:
        """A change that is saved but is no step of undo. What is changed `everywhere` outlives undo."""
        self.document.history.amend(change, everywhere=everywhere)
        self._announce()

    def amend_study(self, change: Callable[[Study], Study], *, everywhere: bool = False) -> None:
        study_id = self.study.id
        self.amend(lambda project: project.with_study(study_id, change), everywhere=everywhere)

    def undo(self) -> None:
        self.document.history.undo()
        self.withdraw(LEARN_AGAIN)
        self._announce()

    def redo(self) -> None:
        self.document.history.redo()
        self._announce()

    def change_settings(self, settings: LearnSettings) -> None:
        self.edit_study("Change settings", lambda study: replace(study, settings=settings))

    def list_skipped(self, study_id: str, skipped: Sequence[Skipped]) -> None:
        """Note files that a job could not use, for the sidebar's list."""
        if skipped:
            self.amend(lambda project: project.with_study(study_id, lambda s: with_skipped(s, skipped)))

    def relocate(self, pictures: Iterable[Picture]) -> None:
        """Pictures of the project were found in other places."""
        pictures = tuple(pictures)
        former = {str(picture.path) for picture in self.pictures(picture.digest for picture in pictures)}
        self.document.remember(pictures)
        self.document.history.amend(
            lambda project: replace(
                project, studies=tuple(s.without_skipped(former) for s in project.studies)
            )
        )
        if self.picture:
            self.picture = self.document.pictures.get(self.picture.digest, self.picture)
        self._announce()

    def select_study(self, study_id: str) -> None:
        self.amend(lambda project: replace(project, current=study_id))

    def select_run(self, run: Run) -> None:
        self.amend_study(lambda study: replace(study, shown_run=run.file), everywhere=True)

    def add_run(
        self,
        study_id: str,
        attribute: Attribute,
        inputs: LabelledDigests | None,
        label: str = "",
        show: bool = True,
        threshold: float | None = None,
        automatic: bool = False,
    ) -> Run:
        run = self.document.add_run(study_id, attribute, inputs, label, show, threshold, automatic)
        self._announce(attribute if self.run is run else None)
        return run

    def set_override(self, model: Model | None) -> None:
        """Show a variant of the run's model everywhere, until the run changes."""
        if model is not self.override:
            self.override = model
            self.model_changed.emit()

    def set_picture(self, picture: Picture | None) -> None:
        if picture != self.picture:
            self.picture = picture
            self.picture_changed.emit()

    def present(self, picture: Picture) -> None:
        self.set_picture(picture)
        self.picture_presented.emit()

    def set_style(self, style: OverlayStyle) -> None:
        if style != self.style:
            self.style = style
            self.style_changed.emit()

    def notify(
        self,
        text: str,
        level: Level = "info",
        action: tuple[str, Callable[[], object]] | None = None,
        *,
        topic: str = "",
    ) -> None:
        """A message beside the work. Warnings, errors and offers stay until they are dismissed."""
        self.noticed.emit(Notice(text, level, action, topic))

    def withdraw(self, topic: str) -> None:
        self.withdrawn.emit(topic)

    def fail(self, message: str) -> None:
        self.notify(message, "error")

    def start_saving(self, title: str, work: Callable[[Observer], object], success: str) -> None:
        """A job whose only result is a file. The user is told `success` once that is written."""
        self.jobs.start(title, work, lambda _: self.notify(success, "success"))

    def learn(
        self, settings: LearnSettings | None = None, *, automatic: bool = False, words_alone: bool = False
    ) -> Job:
        """Learn the current attribute, in place of any learning under way. The old run stays meanwhile."""
        study, inputs = self.study, LabelledDigests() if words_alone else self.study.inputs()
        known = self.document.pictures

        def work(observer: Observer) -> Attribute:
            observer(Progress("Getting ready", 0.0))
            load_learners()
            from attrstudio.attributes.learn import learn

            return learn(inputs.resolved(known), settings or study.settings, observer, name=study.name)

        def done(attribute: Attribute) -> None:
            self.list_skipped(study.id, attribute.skipped)
            self.add_run(study.id, attribute, inputs, automatic=automatic)

        self.withdraw("learning")
        self.withdraw(LEARN_AGAIN)
        failed = partial(self.notify, level="error", topic="learning")
        job = self._learning.start(f"Learning {study.name}", work, done, on_error=failed)
        self._learning_study, self._automatic = study.id, automatic
        self.learning_changed.emit()
        return job

    def _pass_on_snapshot(self, progress: Progress) -> None:
        if progress.snapshot is not None and self.is_learning_in_view:
            self.snapshot_taken.emit(progress.snapshot)

    def _announce(self, attribute: Attribute | None = None) -> None:
        """Everything is brought up to date before the first signal, so that no listener sees a mixture."""
        run, document = self.run, self.document
        before, self._shown = self._shown, (self.study.id, run.file if run else None)
        other_study, other_run = before[0] != self._shown[0], before != self._shown
        if other_study:
            self.picture = None
        if other_run:
            self.attribute, self.override, self.load_failed = attribute, None, False
            self._loader.cancel()
            if run and not attribute:
                self._loader.request(partial(_load, document, run), self._loaded, self._not_loaded)
        if other_study:
            self.withdraw(LEARN_AGAIN)
            self.study_changed.emit()
            self.picture_changed.emit()
        self.project_changed.emit()
        if other_run:
            self.attribute_changed.emit()
            self.model_changed.emit()

    def _not_loaded(self, message: str) -> None:
        self.load_failed = True
        self.fail(message)
        self.attribute_changed.emit()
        self.model_changed.emit()

    def _loaded(self, attribute: Attribute) -> None:
        self.attribute = attribute
        self.attribute_changed.emit()
        self.model_changed.emit()

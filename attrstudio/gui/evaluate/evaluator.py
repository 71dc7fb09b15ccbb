"""Works out the figures of the current attribute's runs in the background, and remembers them."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import Model
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.evaluation.ablation import learn_each, variants
from attrstudio.evaluation.evaluate import Result, assess
from attrstudio.gui.common.jobs import JobSlot
from attrstudio.gui.common.session import Session
from attrstudio.project.labelled import LabelledDigests
from attrstudio.project.state import Run, describe_settings

EDITED = "edited"
CHOSEN_THRESHOLD = "The threshold was chosen on"  # how its note in the report begins


class ComparedModel(NamedTuple):
    key: str  # a run's file, or `EDITED`
    title: str
    run: Run
    override: Model | None = None


class Evaluator(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.results: dict[str, Result] = {}  # by an entry's key
        self.errors: dict[str, str] = {}
        self.paused = False  # by Cancel, or until cross-validation is asked for
        self.ablation, self._scoring = JobSlot(session.jobs, self), JobSlot(session.jobs, self)
        self.ablation.ended.connect(self.changed)
        self._scoring.ended.connect(self._scoring_ended)
        self._basis: object = None
        self._override: Model | None = None
        self._known: object = None
        self._working_on = ""

    @property
    def busy(self) -> bool:
        return self._scoring.job is not None

    @property
    def has_tests(self) -> bool:
        truth = self._session.study.truth
        return bool(truth.positive and truth.negative)

    @property
    def truth(self) -> LabelledDigests | None:
        """The test set, once it has both sides."""
        return self._session.study.truth if self.has_tests else None

    def entries(self) -> list[ComparedModel]:
        """A model edited in Inspect has no folds, so it needs test pictures."""
        session, shown = self._session, self._session.run
        entries = [ComparedModel(run.file, run.title, run) for run in session.study.runs]
        if shown and session.override and self.has_tests:
            title = f"{shown.name or f'Run {shown.number}'}, as edited in Inspect"
            entries.append(ComparedModel(EDITED, title, shown, session.override))
        return entries

    def test_set(self) -> LabelledSet:
        """Only the true masks are ever compared with; what a user has corrected by hand plays no part."""
        return self.resolved(self.truth)

    def resolved(self, digests: LabelledDigests | None) -> LabelledSet:
        return digests.resolved(self._session.document.pictures) if digests else LabelledSet()

    def resume(self) -> None:
        self.paused = False
        self.errors.clear()
        self.changed.emit()

    def update(self, wanted: Callable[[ComparedModel], bool]) -> None:
        """Forget what no longer holds, and start on the first wanted entry that has no figures."""
        session = self._session
        basis = session.document, session.study.id, self.truth
        if basis != self._basis:
            self._basis, self.paused = basis, not self.has_tests
            self._drop(*self.results, *self.errors)
        if session.document.pictures is not self._known:  # those that were missing may have been relinked
            self._known = session.document.pictures
            self._drop(
                *self.errors,
                *(key for key, result in self.results.items() if result.evaluation.skipped),
                stop=False,
            )
        if session.override is not self._override:
            self._override = session.override
            self._drop(EDITED, stop=self._working_on == EDITED)
        for entry in self.entries():  # it may have been renamed
            if (result := self.results.get(entry.key)) and result.title != entry.title:
                self.results[entry.key] = replace(result, title=entry.title)
        due = [
            e for e in self.entries() if wanted(e) and e.key not in self.results and e.key not in self.errors
        ]
        if due and not self.busy and not self.paused:
            self._start(min(due, key=lambda entry: entry.run is not session.run))

    def _drop(self, *keys: str, stop: bool = True) -> None:
        for key in keys:
            self.results.pop(key, None)
            self.errors.pop(key, None)
        if stop:
            self._scoring.discard()

    def _scoring_ended(self, outcome: str) -> None:
        self.paused = outcome == "cancelled"
        self.changed.emit()

    def _start(self, entry: ComparedModel) -> None:
        document, test, training = self._session.document, self.test_set(), self.resolved(entry.run.inputs)

        def work(observer: Observer) -> Result:
            attribute = document.attribute(entry.run)
            attribute = replace(attribute, model=entry.override or attribute.model)
            result = assess(entry.title, attribute, training, test, observer)
            if entry.run.threshold is None:
                return result
            # Cross-validation would put its folds' own threshold in the place of the chosen one.
            return replace(result, evaluation=replace(result.evaluation, threshold=entry.run.threshold))

        self._working_on = entry.key
        self._scoring.start(
            f"Evaluating {entry.title}",
            work,
            lambda result: self.results.update({entry.key: result}),
            on_error=lambda message: self.errors.update({entry.key: message}),
        )

    def keep_threshold(self, result: Result, threshold: float) -> None:
        """The result's model with that threshold becomes a run of its own."""
        session, attribute, run = self._session, result.attribute, self._session.run
        threshold = min(max(threshold, 1e-9), 1 - 1e-9)  # models take its log odds
        model = attribute.model.with_threshold(threshold)
        where = "the test pictures" if self.has_tests else "cross-validated scores"
        note = f"{CHOSEN_THRESHOLD} {where}, so expect a lower accuracy on new pictures."
        notes = (*(old for old in attribute.report.notes if not old.startswith(CHOSEN_THRESHOLD)), note)
        attribute = replace(
            attribute,
            model=model,
            report=replace(attribute.report, notes=notes),
            history=(*attribute.history[:-1], replace(attribute.history[-1], model=model)),
        )
        edited = result is self.results.get(EDITED)
        label = f"{describe_settings(attribute.settings)}, edited" if edited else ""
        new = session.add_run(
            session.study.id, attribute, run.inputs if run else None, label, threshold=threshold
        )
        if not self.has_tests:  # the folds are as they were; on test pictures, the masks change too
            self._drop(stop=self._working_on == new.file)
            self.results[new.file] = Result(
                new.title, attribute, replace(result.evaluation, threshold=threshold)
            )
            self.changed.emit()
        session.notify(f"Run {new.number} says yes above {threshold:.3g}, in every tab.", "success")

    def ablate(self, on_done: Callable[[list[str]], object]) -> None:
        """Learn the variants of the shown run that are not there yet. `on_done` gets all their keys."""
        session, study, run = self._session, self._session.study, self._session.run
        if run is None or self.ablation.job:
            return
        inputs = run.inputs or study.inputs()
        training = self.resolved(inputs)
        try:
            wanted = variants(run.settings, training)
        except AttrstudioError as error:
            session.fail(str(error))
            return
        as_learnt = (old for old in study.runs if old.threshold is None)
        present = {old.settings: old.file for old in as_learnt if old.inputs and old.inputs.same_as(inputs)}
        missing = {title: settings for title, settings in wanted.items() if settings not in present}

        def done(learnt: list[tuple[str, Attribute]]) -> None:
            for _, attribute in learnt:
                present[attribute.settings] = session.add_run(study.id, attribute, inputs, show=False).file
            if session.study.id == study.id:
                self.paused = False
                on_done([present[settings] for settings in wanted.values()])

        self.ablation.start(
            "Ablation", lambda observer: list(learn_each(missing, training, study.name, observer)), done
        )
        self.changed.emit()

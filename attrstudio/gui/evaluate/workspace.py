"""Assembles the table of runs and the curves, and exports them."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QMenu, QPushButton

from attrstudio.evaluation.evaluate import Result
from attrstudio.evaluation.export import export_evaluation
from attrstudio.gui.common import theme
from attrstudio.gui.common.preferences import ask_folder
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import (
    GAP,
    MARGIN,
    Card,
    ElidedLabel,
    EmptyState,
    action_button,
    button,
    column,
    holder,
    label,
    row,
    tip,
)
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.evaluate.bench import EDITED, Bench, Entry
from attrstudio.gui.evaluate.curves import Curves
from attrstudio.gui.evaluate.runs import RunTable
from attrstudio.gui.evaluate.truth import PARTS, choose_tests, forget_tests, left_out, named_parts
from attrstudio.gui.plots.batch import ask_export_folder, export_panels
from attrstudio.gui.plots.live import LivePanels
from attrstudio.images.picture import Picture


class EvaluateWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.bench, self.table, self.curves = Bench(session, self), RunTable(), Curves(session)
        self._ticks: dict[str, bool] = {}
        self._edited_in_focus = True
        self.basis, self.warning = ElidedLabel("", "muted"), label("", "warning", wrap=True)
        tests = QPushButton("Test set")
        tests.setToolTip(tip("Labelled pictures that the model has not seen."))
        tests.setMenu(QMenu(tests))
        self.choose = self.add_action(
            "Choose a test folder…",
            self._choose_folder,
            "T",
            "One that holds the folders positive, negative and, if you have them, masks",
        )
        parts = [
            self.add_action(f"Choose {words}…", partial(self._choose_part, part))
            for part, words in PARTS.items()
        ]
        self.forget = self.add_action("Forget the test set", lambda: forget_tests(session))
        tests.menu().addActions([self.choose, *parts, self.forget])
        self.add_separator()
        self.start = self.add_action("Evaluate", self.bench.resume, "E")
        self.ablate = self.add_action(
            "Ablation",
            lambda: self.bench.ablate(self._compare),
            "A",
            "Learn again without each part of the model, and compare",
        )
        self.add_separator()
        self._threshold_actions = [
            self.add_action("Lower the threshold", lambda: self.curves.step_threshold(-1), "[; Left"),
            self.add_action("Raise the threshold", lambda: self.curves.step_threshold(1), "]; Right"),
            self.add_action("Back to the model's threshold", self.curves.reset_threshold, "R"),
        ]
        self.add_separator()
        self.export = self.add_action(
            "Export…",
            self._export,
            "Ctrl+E",
            "An HTML report, every plot, the tables, a contact sheet and the manifest",
        )
        self._start_button = action_button(self.start, primary=True)
        self._learn = button("Learn", session.learn, primary=True)
        self._choose_button = action_button(self.choose)
        self._resume_button = action_button(self.start)
        self.empty = EmptyState("", "", self._learn, self._choose_button, self._start_button)
        self._runs = Card("", self.table)
        self._runs.body.setContentsMargins(8, 2, 8, 4)
        self._runs.body.setSpacing(0)
        self._bar = holder(
            row(
                (self.basis, 1),
                self._resume_button,
                tests,
                action_button(self.ablate),
                action_button(self.export),
            )
        )
        self.setLayout(
            column(
                self._bar,
                self.warning,
                self._runs,
                (self.curves, 1),
                (self.empty, 1),
                spacing=GAP - 2,
                margin=MARGIN,
            )
        )

        self.table.ticked.connect(self._tick)
        self.table.chosen.connect(self._focus_on)
        self.curves.opened.connect(self._inspect)
        self.follow(
            self._refresh,
            session.project_changed,
            session.model_changed,
            session.learning_changed,
            self.bench.changed,
        )
        theme.watch(self._recolour)

    @property
    def focus(self) -> str:
        """The key of the entry whose threshold and mistakes are shown."""
        if self._edited_in_focus and any(entry.key == EDITED for entry in self.bench.entries()):
            return EDITED
        return self.session.run.file if self.session.run else ""

    def compared(self) -> list[tuple[Result, int]]:
        """The ticked entries that have figures, each with its colour; the one in focus first."""
        colours = self._colours()
        keys = sorted(colours, key=lambda key: key != self.focus)
        return [(self.bench.results[key], colours[key]) for key in keys if key in self.bench.results]

    def _is_ticked(self, entry: Entry) -> bool:
        """Scoring test pictures is cheap, but cross-validating is not, so there it waits for a tick."""
        return entry.key == self.focus or self._ticks.get(
            entry.key, self.bench.has_tests or entry.key in self.bench.results
        )

    def _colours(self) -> dict[str, int]:
        return {
            entry.key: index for index, entry in enumerate(self.bench.entries()) if self._is_ticked(entry)
        }

    def _recolour(self) -> None:
        self.bench.changed.emit()

    def _refresh(self) -> None:
        session, bench = self.session, self.bench
        bench.update(self._is_ticked)
        result, run, colours = bench.results.get(self.focus), session.run, self._colours()
        self.table.show_runs(bench, colours, self.focus)
        if result:
            self.curves.show_results(self.compared())
        else:
            self._explain_absence()
        waiting = bench.paused and any(key not in bench.results for key in colours)
        self.start.setText("Evaluate" if bench.has_tests else "Cross-validate")
        self.start.setEnabled(not bench.busy and (waiting or bool(bench.errors)))
        self.ablate.setEnabled(
            run is not None and bench.ablation is None and bool(run.inputs or session.study.positive)
        )
        self.forget.setEnabled(bool(session.study.truth.digests()))
        for action in (self.export, *self._threshold_actions):
            action.setEnabled(result is not None)
        self.basis.setText(result.evaluation.basis if result else "")
        self.basis.setToolTip(tip(self.basis.text()))
        self.warning.setText(" ".join(self._warnings(result)))
        for widget, visible in (
            (self._bar, run), (self.warning, self.warning.text()), (self._runs, bench.results),
            (self.curves, result), (self.empty, not result), (self._resume_button, result and waiting),
        ):  # fmt: skip
            widget.setVisible(bool(visible))

    def _warnings(self, result: Result | None) -> list[str]:
        truth = self.session.study.truth
        found = []
        if bool(truth.positive) != bool(truth.negative):
            found.append(
                f"The test set is not used until it has {'negatives' if truth.positive else 'positives'} too."
            )
        if result and result.evaluation.warning:
            found.append(result.evaluation.warning)
        if result and (skipped := result.evaluation.skipped):
            found.append(left_out(skipped))
        return found

    def _explain_absence(self) -> None:
        session, bench = self.session, self.bench
        idle = session.run is not None and not bench.busy
        if session.run is None:
            hint = "Learn this attribute, then see here how good it is."
            self.empty.set_text(*(("Learning…",) if session.learning else ("Nothing to evaluate yet", hint)))
        elif error := bench.errors.get(self.focus):
            self.empty.set_text("This run cannot be evaluated", error)
        elif bench.busy:
            self.empty.set_text("Scoring the test pictures…" if bench.has_tests else "Cross-validating…")
        else:
            self.empty.set_text(
                "How good is it?",
                "Drop a test folder here that holds the folders positive, negative and perhaps "
                "masks. Without one, cross-validation learns again several times, each time without a part "
                "of the pictures.",
            )
        self._learn.setVisible(session.run is None and bool(session.study.positive) and not session.learning)
        self._choose_button.setVisible(idle)
        self._start_button.setVisible(idle)

    def _tick(self, key: str, ticked: bool) -> None:
        self._ticks[key] = ticked
        self.bench.paused &= not ticked
        self.bench.changed.emit()

    def _focus_on(self, key: str) -> None:
        self._edited_in_focus = key == EDITED
        entry = next(entry for entry in self.bench.entries() if entry.key == key)
        self.bench.paused = False
        self.session.select_run(entry.run)

    def _compare(self, keys: list[str]) -> None:
        self._ticks |= {entry.key: entry.key in keys for entry in self.bench.entries()}
        self.bench.changed.emit()

    def _inspect(self, picture: Picture) -> None:
        self.session.set_picture(picture)
        self.session.workspace_requested.emit("Inspect")

    def _choose_folder(self) -> None:
        if folder := ask_folder(self, "Choose a test folder"):
            self.take_files([folder])

    def _choose_part(self, part: str) -> None:
        if folder := ask_folder(self, f"Choose the {PARTS[part]}"):
            choose_tests(self.session, {part: [folder]})

    def take_files(self, paths: list[Path]) -> bool:
        """Folders with telling names are taken as such. For anything else, a menu asks what it is."""
        if parts := named_parts(paths):
            choose_tests(self.session, parts)
            return True
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for part, words in PARTS.items():
            menu.addAction(f"Use as {words}", partial(choose_tests, self.session, {part: paths}))
        menu.popup(QCursor.pos())
        return True

    def _export(self) -> None:
        session, bench, run = self.session, self.bench, self.session.run
        results, edited = [result for result, _ in self.compared()], self.focus == EDITED
        if not (run and results and (folder := ask_export_folder(self, f"{session.study.name} evaluation"))):
            return
        # An edited model cannot be learnt again, so it gets no manifest.
        training, test, style = (
            bench.resolved(None if edited else run.inputs),
            bench.test_set(),
            session.style,
        )
        learnt = LivePanels()
        learnt.show_snapshot(replace(results[0].attribute.history[-1], model=results[0].attribute.model))
        export_panels(
            session,
            (*self.curves.panels, *learnt.panels),
            folder,
            lambda observer: export_evaluation(results, training, test, folder, observer, style),
        )

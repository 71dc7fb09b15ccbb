"""Assembles the table of runs and the curves, and exports them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QMenu

from attrstudio.evaluation.baselines import Baseline
from attrstudio.evaluation.evaluate import Result
from attrstudio.evaluation.export import TABLE_FORMATS, export_evaluation, save_table
from attrstudio.evaluation.tables import Row, results_table
from attrstudio.gui.common import theme
from attrstudio.gui.common.choosers import menu_button
from attrstudio.gui.common.deep_dialog import learn_with_weights
from attrstudio.gui.common.layout import GAP, MARGIN, column, holder, row
from attrstudio.gui.common.preferences import ask_folder, ask_new_file
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.truth import PARTS, choose_tests, forget_tests, left_out
from attrstudio.gui.common.widgets import Card, ElidedLabel, EmptyState, button, label
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.evaluate.comparison import ComparisonBar
from attrstudio.gui.evaluate.dialogs import ask_name, ask_seeds
from attrstudio.gui.evaluate.evaluator import CHOSEN_THRESHOLD, EDITED, ComparedModel, Evaluator
from attrstudio.gui.evaluate.references import References
from attrstudio.gui.evaluate.runs import RunTable, TableLine
from attrstudio.gui.evaluate.threshold import ThresholdView
from attrstudio.gui.plots.batch import ask_export_folder, export_panels
from attrstudio.gui.plots.live import LivePanels, last_snapshot
from attrstudio.images.picture import Picture
from attrstudio.project.parts import named_parts
from attrstudio.project.state import Run

_SEEDS = "/seeds"  # after a run's key, for the line of its mean
_INDENT = "\u2003" * 3


class EvaluateWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.evaluator, self.table, self.curves = Evaluator(session, self), RunTable(), ThresholdView(session)
        self.references, self.comparison = References(session, self.evaluator), ComparisonBar(session)
        self._ticks: dict[str, bool] = {}
        self._edited_in_focus = True
        self.basis, self.warning = ElidedLabel("", "muted"), label("", "warning", wrap=True)
        self._add_actions()
        actions = self.action_set
        choices = actions.pick("choose_folder", *(f"choose_{part}" for part in PARTS), "forget_tests")
        tests = menu_button("Test set", choices, "Labelled pictures that the model has not seen.")
        self._start_button = actions.button("evaluate", primary=True)
        self._learn = button("Learn", partial(learn_with_weights, session, self), primary=True)
        self._choose_button, self._resume_button = actions.button("choose_folder"), actions.button("evaluate")
        self.empty = EmptyState("", "", self._learn, self._choose_button, self._start_button)
        self._runs = Card("", self.table, spacing=0, margin=(8, 2, 8, 4))
        self._keep_button = actions.button("keep_threshold", primary=True)
        help = "Add rows to compare the run with."
        compare = menu_button("Compare", actions.pick("ablate", "baselines", "seeds"), help)
        export = menu_button(
            "Export", actions.pick("export", *(f"export{suffix}" for suffix in TABLE_FORMATS))
        )
        buttons = self._keep_button, self._resume_button, tests, compare, export
        self._bar = holder(row((self.basis, 1), *buttons))
        above = self._bar, self.warning, self._runs, self.comparison
        views = (self.curves, 1), (self.comparison.side_by_side, 1), (self.empty, 1)
        self.setLayout(column(*above, *views, spacing=GAP - 2, margin=MARGIN))

        self.table.ticked.connect(self._tick)
        self.table.chosen.connect(self._focus_on)
        self.table.rename_requested.connect(self._rename)
        self.table.customContextMenuRequested.connect(self._open_run_menu)
        self.comparison.side_by_side.grid.opened.connect(self._inspect)
        self.curves.opened.connect(self._inspect)
        self.curves.threshold_changed.connect(self._offer_threshold)
        self.follow(self._refresh, self.evaluator.changed, self.references.changed, self.comparison.changed)
        theme.watch(self._recolour)

    def _add_actions(self) -> None:
        session, evaluator, curves = self.session, self.evaluator, self.curves
        add, add_separator = self.action_set.add, self.action_set.add_separator

        def can_start() -> object:
            return not evaluator.busy and (self._is_waiting() or evaluator.errors)

        def can_ablate() -> object:
            return (
                session.run and not evaluator.ablation.job and (session.run.inputs or session.study.positive)
            )

        def has_result() -> bool:
            return self.focus in evaluator.results

        def has_curves() -> bool:
            return has_result() and not self.comparison.shows_overlays

        def can_fit() -> bool:
            return has_result() and not self.references.fitting.job

        def can_repeat() -> bool:
            return has_result() and not self.references.repeating.job

        help = "One that holds the folders positive, negative and, if you have them, masks"
        add("choose_folder", "Choose a test folder…", self._choose_folder, "T", help=help)
        for part, words in PARTS.items():
            add(f"choose_{part}", f"Choose {words}…", partial(self._choose_part, part))
        forget = partial(forget_tests, session)
        add("forget_tests", "Forget the test set", forget, when=lambda: session.study.truth.digests())
        add_separator()
        add("evaluate", "Evaluate", evaluator.resume, "E", can_start)
        help = "Learn again without each part of the model, and compare"
        add("ablate", "Ablation", partial(evaluator.ablate, self._compare), "A", can_ablate, help=help)
        help = "A colour histogram, and a linear probe on each network that is installed"
        add("baselines", "Add baselines", self._add_baselines, "B", can_fit, help=help)
        help = "Learn the run with several seeds, for the mean and spread of its figures"
        add("seeds", "Repeat over seeds…", self._repeat, when=can_repeat, help=help)
        comparison = self.comparison
        add(
            "side_by_side", "Curves or side by side", comparison.switch_view, "S", lambda: comparison.has_pair
        )
        add("rename_run", "Rename the run…", self._rename, "N", lambda: session.run)
        add_separator()
        add("lower", "Lower the threshold", partial(curves.step_threshold, -1), "[; Left", has_curves)
        add("raise", "Raise the threshold", partial(curves.step_threshold, 1), "]; Right", has_curves)
        add("reset", "Back to the model's threshold", curves.reset_threshold, "R", has_curves)
        help = "Make it the model's own, in a new run"
        add("keep_threshold", "Keep this threshold", self._keep_threshold, "K", self._has_moved, help=help)
        add_separator()
        help = "An HTML report, every plot, the tables, a contact sheet and the manifest"
        add("export", "Export everything…", self._export, "Ctrl+E", has_result, help=help)
        for suffix, name in TABLE_FORMATS.items():
            save = partial(self._export_table, suffix)
            add(f"export{suffix}", f"Export the table as {name}…", save, when=has_result)

    def verdict_on(self, picture: Picture) -> Callable[[], bool] | None:
        """At the threshold that the mistakes are shown for."""
        cases = self.curves.focus.cases if self.curves.focus else ()
        verdicts = [bool(case.score > self.curves.threshold) for case in cases if case.picture == picture]
        return (lambda: verdicts[0]) if verdicts else None

    def _has_moved(self) -> bool:
        result = self.evaluator.results.get(self.focus)
        return result is not None and result.evaluation.threshold != self.curves.threshold

    def _offer_threshold(self) -> None:
        self.action_set.refresh()
        self._keep_button.setVisible(self._has_moved())

    def _keep_threshold(self) -> None:
        self.evaluator.keep_threshold(self.evaluator.results[self.focus], self.curves.threshold)

    def _is_waiting(self) -> bool:
        """Whether a ticked entry gets no figures until the user asks."""
        return self.evaluator.paused and any(line.ticked and not line.row for line in self._lines())

    @property
    def focus(self) -> str:
        """The key of the entry whose threshold and mistakes are shown."""
        if self._edited_in_focus and any(entry.key == EDITED for entry in self.evaluator.entries()):
            return EDITED
        return self.session.run.file if self.session.run else ""

    def compared(self) -> list[tuple[Result | Baseline, int]]:
        """The ticked rows that have curves, each with its colour; the one in focus first."""
        lines = sorted(self._lines(), key=lambda line: line.key != self.focus)
        return [(x.row, x.colour) for x in lines if x.ticked and isinstance(x.row, Result | Baseline)]

    def _ticked_rows(self, first: str = "") -> list[Row]:
        """In the table's order but for the key `first`, each run with its mean over seeds."""
        lines = sorted(self._lines(), key=lambda line: line.key.removesuffix(_SEEDS) != first)
        ticked = {line.key for line in lines if line.ticked and line.row}
        return [line.row for line in lines if line.row and line.key.removesuffix(_SEEDS) in ticked]

    def _lines(self) -> list[TableLine]:
        evaluator, entries, lines = self.evaluator, self.evaluator.entries(), []
        for colour, entry in enumerate(entries):
            result, error = evaluator.results.get(entry.key), evaluator.errors.get(entry.key)
            ticked = self._is_ticked(entry)
            status = "failed" if error else "…" if ticked and evaluator.busy else ""
            help = error or (f"{entry.run.label}: {result.attribute.model.sentence}" if result else "")
            lines.append(TableLine(entry.key, entry.title, result, ticked, colour, status, help))
            if entry.key != EDITED and (seeds := self.references.seeds_of(entry.run)):
                title = f"{_INDENT}mean of {len(seeds.evaluations)} seeds"
                help = "After ±: the standard deviation over the seeds."
                lines.append(TableLine(entry.key + _SEEDS, title, seeds, None, help=help))
        help = "A logistic regression on whole pictures, fitted on the selected run's training pictures."
        for colour, baseline in enumerate(self.references.baselines(), len(entries)):
            key = baseline.title
            lines.append(TableLine(key, key, baseline, self._ticks.get(key, True), colour, help=help))
        return lines

    def _is_ticked(self, entry: ComparedModel) -> bool:
        """Scoring test pictures is cheap, but cross-validating is not, so there it waits for a tick."""
        return entry.key == self.focus or self._ticks.get(
            entry.key, self.evaluator.has_tests or entry.key in self.evaluator.results
        )

    def _recolour(self) -> None:
        self.evaluator.changed.emit()

    def _refresh(self) -> None:
        session, evaluator = self.session, self.evaluator
        evaluator.update(self._is_ticked)
        result, run, lines = evaluator.results.get(self.focus), session.run, self._lines()
        self.table.show_lines(lines, self.focus)
        others = (line for line in lines if line.ticked and line.key != self.focus)
        rivals = {line.key: line.row for line in others if isinstance(line.row, Result | Baseline)}
        self.comparison.show_rows(result, rivals)
        if result:
            self.curves.show_results(self.compared())
        else:
            self._explain_absence()
        self.action_set["evaluate"].setText("Evaluate" if evaluator.has_tests else "Cross-validate")
        self._offer_threshold()
        self.basis.set_text_and_tip(result.evaluation.basis if result else "")
        self.warning.setText(" ".join(self._warnings(result)))
        waiting, overlays = result and self._is_waiting(), self.comparison.shows_overlays
        for widget, visible in (
            (self._bar, run), (self.warning, self.warning.text()), (self._runs, evaluator.results),
            (self.comparison, self.comparison.has_pair), (self.comparison.side_by_side, overlays),
            (self.curves, result and not overlays), (self.empty, not result), (self._resume_button, waiting),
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
        if result and result.evaluation.cross_validated and result.attribute.report.guessed:
            found.append(
                "Only pictures that you labelled are scored. If those were the doubtful ones, expect more."
            )
        if result:
            found += [note for note in result.attribute.report.notes if note.startswith(CHOSEN_THRESHOLD)]
        if result and (skipped := result.evaluation.skipped):
            found.append(left_out(skipped))
        return found

    def _explain_absence(self) -> None:
        session, evaluator = self.session, self.evaluator
        idle = session.run is not None and not evaluator.busy
        if session.run is None:
            hint = "Learn this attribute, then see here how good it is."
            self.empty.set_text(*(("Learning…",) if session.learning else ("Nothing to evaluate yet", hint)))
        elif error := evaluator.errors.get(self.focus):
            self.empty.set_text("This run cannot be evaluated", error)
        elif evaluator.busy:
            self.empty.set_text("Scoring the test pictures…" if evaluator.has_tests else "Cross-validating…")
        else:
            self.empty.set_text(
                "How good is it?",
                "Drop a test folder here that holds the folders positive, negative and perhaps "
                "masks. Without one, cross-validation learns again several times, each time without a part "
                "of the pictures.",
            )
        self._learn.setVisible(session.run is None and session.study.can_learn and not session.learning)
        self._choose_button.setVisible(idle)
        self._start_button.setVisible(idle)

    def _tick(self, key: str, ticked: bool) -> None:
        self._ticks[key] = ticked
        self.evaluator.paused &= not ticked
        self.evaluator.changed.emit()

    def _focus_on(self, key: str) -> None:
        """A baseline has no model to show, so a click on one compares with it."""
        key = key.removesuffix(_SEEDS)
        if (entry := self._entry(key)) is None:
            self.comparison.choose(key)
            return
        self._edited_in_focus = key == EDITED
        self.evaluator.paused = False
        self.session.select_run(entry.run)

    def _entry(self, key: str) -> ComparedModel | None:
        return next((entry for entry in self.evaluator.entries() if entry.key == key), None)

    def _open_run_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self.action_set.pick("rename_run", "ablate", "baselines", "seeds"))
        menu.popup(self.table.viewport().mapToGlobal(point))

    def _rename(self, key: str = "") -> None:
        if entry := self._entry(key or self.focus):
            ask_name(self, self.session, entry.run)

    def _run_with_inputs(self) -> Run | None:
        """The shown run, unless the user has to be told that its training pictures are unknown."""
        if (run := self.session.run) and run.inputs is None:
            self.session.fail(f"{run.title} came without its training pictures. Learn it here first.")
            return None
        return run

    def _add_baselines(self) -> None:
        if run := self._run_with_inputs():
            self.references.add_baselines(run, self.evaluator.results[self.focus].evaluation)

    def _repeat(self) -> None:
        if (run := self._run_with_inputs()) and (self.focus == EDITED or run.threshold is not None):
            self.session.fail(
                "Learning again gives neither edits nor a chosen threshold. Select a run as learnt."
            )
        elif run:
            ask_seeds(self, self.evaluator.has_tests, partial(self.references.repeat, run))

    def _compare(self, keys: list[str]) -> None:
        self._ticks |= {entry.key: entry.key in keys for entry in self.evaluator.entries()}
        self.evaluator.changed.emit()

    def _inspect(self, picture: Picture) -> None:
        self.session.set_picture(picture)
        self.session.workspace_requested.emit("inspect")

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

    def _export_table(self, suffix: str) -> None:
        table, name = results_table(self._ticked_rows()), f"{self.session.study.name} results{suffix}"
        if path := ask_new_file(self, "Export the table", name, f"{TABLE_FORMATS[suffix]} (*{suffix})"):
            self.session.start_saving("Exporting", lambda _: save_table(table, path), f"Exported to {path}")

    def _export(self) -> None:
        session, evaluator, run = self.session, self.evaluator, self.session.run
        first, edited = evaluator.results.get(self.focus), self.focus == EDITED
        results = self._ticked_rows(first=self.focus)
        if not (run and first and (folder := ask_export_folder(self, f"{session.study.name} evaluation"))):
            return
        # Learning again gives neither an edited model nor a chosen threshold, so they get no manifest.
        edited |= run.threshold is not None
        training, test = evaluator.resolved(None if edited else run.inputs), evaluator.test_set()
        learnt, style = LivePanels(session), session.style
        learnt.show_snapshot(replace(last_snapshot(first.attribute), model=first.attribute.model))
        export_panels(
            session,
            (*self.curves.panels, *learnt.panels),
            folder,
            lambda observer: export_evaluation(results, training, test, folder, observer, style),
        )

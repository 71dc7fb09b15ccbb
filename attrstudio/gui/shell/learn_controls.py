"""The method, the networks' switch and the Learn button, with the other settings folded away."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from attrstudio.attributes.settings import METHODS, LearnSettings
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.settings import describe
from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.choosers import ChoiceButtons
from attrstudio.gui.common.deep_dialog import learn_with_weights, with_weights
from attrstudio.gui.common.layout import column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import icon_button, tip
from attrstudio.gui.shell.importer import Importer
from attrstudio.gui.shell.settings_dialog import SettingsDialog

_NETWORKS_HELP = (
    "They see materials, shapes and objects as well as colour and texture. They are downloaded once."
)


class LearnControls(QWidget):
    def __init__(self, session: Session, importer: Importer) -> None:
        super().__init__()
        self._session, self._importer = session, importer
        described = describe(LearnSettings)
        self.method = ChoiceButtons("Method", [name.title() for name in METHODS], described["method"].help)
        self.deep = QCheckBox("Use pretrained networks")
        self.deep.setToolTip(tip(_NETWORKS_HELP))
        actions = ActionSet(self)
        self.learn_action = actions.add(
            "learn", "Learn", self.learn, "Ctrl+L", help="Learn from the two sets"
        )
        self.learn_button = actions.button("learn", primary=True)
        self.learn_button.setProperty("size_class", "large")
        # It is disabled once clicked, and would hand its focus to a neighbour.
        self.learn_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._settings = settings = icon_button("settings", "More settings", self.show_settings)
        self.setLayout(column(row(self.method, None, settings), self.deep, self.learn_button, spacing=6))

        self.method.chosen.connect(self._choose_method)
        self.deep.clicked.connect(self._switch_deep)
        for signal in (session.project_changed, session.learning_changed, importer.changed):
            signal.connect(self._refresh)
        self._refresh()

    def learn(self, then: Callable[[], object] | None = None) -> None:
        """`then` follows unless the user cancels."""
        learn_with_weights(self._session, self, then)

    def learn_all(self) -> None:
        """One after another, each attribute that has no run or one that is out of date."""
        studies = self._session.project.studies
        due = [s.id for s in studies if s.can_learn and (s.run is None or s.is_stale(s.run))]

        def learn_next() -> None:
            if due:
                self._session.select_study(due.pop(0))
                self.learn(learn_next)

        if not due:
            self._session.notify("Every attribute that has pictures is learnt and up to date.")
        learn_next()

    def show_settings(self) -> None:
        SettingsDialog(self._session, self).open()

    def _choose_method(self, index: int) -> None:
        self._set(method=METHODS[index], deep=self._session.study.settings.deep and METHODS[index] != "paper")

    def _switch_deep(self, on: bool) -> None:
        self._refresh()  # it stays off unless the weights arrive
        if on:
            deep = LearnSettings(deep=True)
            names = ["siglip2-text"] * bool(self._session.study.classes)  # Review reads the classes' names
            wanted = (*deep.best_networks, *names)
            with_weights(self._session, self, deep.networks, partial(self._set, deep=True), wanted)
        else:
            self._set(deep=False)

    def _set(self, **changes: object) -> None:
        try:
            self._session.change_settings(replace(self._session.study.settings, **changes))  # type: ignore[arg-type]
        except AttrstudioError as error:
            self._session.fail(str(error))
            self._refresh()

    def _refresh(self) -> None:
        session, study = self._session, self._session.study
        self.method.set_index(METHODS.index(study.settings.method))
        self.deep.setChecked(study.settings.deep)
        self.deep.setEnabled(study.settings.method != "paper" and not study.settings.words)
        for widget in (self.method, self._settings, self.learn_button):
            widget.setVisible(not study.classes)
        learning = session.is_learning_in_view
        self.learn_action.setText("Learning…" if learning else "Learn again" if study.runs else "Learn")
        self.learn_action.setEnabled(study.can_learn and not learning and not self._importer.busy)

"""The workspaces, and the choice of the run that they show."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QSizePolicy, QStackedWidget, QTabBar, QWidget

from attrstudio.gui.common import imports
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import column, label, row, tip
from attrstudio.gui.common.workspace import Workspace

# Each is `attrstudio.gui.<name>.workspace.<Name>Workspace`.
WORKSPACES = {
    "Learn": "Watch the attribute being learnt, and see it on new pictures",
    "Inspect": "See why the model says what it says, and replay the run",
    "Evaluate": "Measure how good the model is, and compare runs",
    "Review": "Find and mend wrong labels",
    "Segment": "Label every region of a picture, from a few strokes",
}


def _import(name: str) -> type[Workspace]:
    return getattr(imports.load(f"gui.{name.lower()}.workspace"), f"{name}Workspace")


class Tabs(QWidget):
    changed = Signal()  # `current` is another one
    loaded = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.workspaces: dict[str, Workspace] = {}
        self._loading: set[str] = set()
        self.bar = QTabBar(expanding=False, usesScrollButtons=False)
        self.bar.setAccessibleName("Workspaces")
        for name, purpose in WORKSPACES.items():
            self.bar.setTabToolTip(self.bar.addTab(name), tip(f"{purpose} (Ctrl+{self.bar.count()})"))
        self.stale = label(
            "Out of date", "warning", help="Pictures or labels have changed since this run. Learn again."
        )
        self.runs = QComboBox()
        self.runs.setAccessibleName("Run")
        self.runs.setToolTip(tip("The run whose model is shown."))
        self.runs.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.runs.setMinimumWidth(90)
        self.runs.setMaximumWidth(280)
        top = QFrame()
        top.setObjectName("tabs")
        top.setLayout(line := row(self.bar, None, self.stale, self.runs, spacing=10))
        line.setContentsMargins(8, 0, 12, 0)
        self._waiting = label("Loading…", "muted")
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedWidget()
        # Opening a crowded workspace must never push the window off a small screen.
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._stack.setMinimumSize(640, 380)
        self._stack.addWidget(self._waiting)
        self.setLayout(column(top, (self._stack, 1), spacing=0))

        self.bar.currentChanged.connect(self._show_current)
        self.runs.activated.connect(lambda index: session.select_run(session.study.runs[index]))
        session.project_changed.connect(self._show_runs)
        self._show_runs()
        self._show_current()

    @property
    def name(self) -> str:
        return list(WORKSPACES)[self.bar.currentIndex()]

    @property
    def current(self) -> Workspace | None:
        return self.workspaces.get(self.name)

    def open(self, name: str) -> None:
        self.bar.setCurrentIndex(list(WORKSPACES).index(name))

    def load(self, name: str) -> None:
        """Its libraries are imported on a worker, since that can take a second."""
        if name not in self.workspaces and name not in self._loading:
            self._loading.add(name)
            self._session.jobs.submit(partial(_import, name), partial(self._build, name))

    def _build(self, name: str, kind: type[Workspace], error: str | None) -> None:
        self._loading.discard(name)
        if error:
            self._session.fail(error)
            return
        self.workspaces[name] = workspace = kind(self._session)
        workspace.setAccessibleName(name)
        self._stack.addWidget(workspace)
        self.loaded.emit()
        if name == self.name:
            self._show_current()

    def _show_current(self) -> None:
        self.load(self.name)
        self._stack.setCurrentWidget(self.current or self._waiting)
        self.changed.emit()

    def _show_runs(self) -> None:
        study, run = self._session.study, self._session.run
        titles = [item.title for item in study.runs]
        if titles != [self.runs.itemText(index) for index in range(self.runs.count())]:
            self.runs.clear()
            self.runs.addItems(titles)
        self.runs.setVisible(run is not None)
        self.runs.setCurrentIndex(study.runs.index(run) if run else -1)
        self.stale.setVisible(run is not None and study.is_stale(run))

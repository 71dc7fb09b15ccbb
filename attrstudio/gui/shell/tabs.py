"""The workspaces, and the choice of the run that they show."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QSizePolicy, QTabBar, QWidget

from attrstudio.gui.common import imports
from attrstudio.gui.common.choosers import combo_box
from attrstudio.gui.common.layout import column, row, stack
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import label, named, tip
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.shell.class_list import ClassPrompt

# By identifier, its title and purpose. Each is `attrstudio.gui.<identifier>.workspace.<Identifier>Workspace`.
WORKSPACES = {
    "learn": ("Learn", "Watch the attribute being learnt, and see it on new pictures"),
    "inspect": ("Inspect", "See why the model says what it says, and replay the run"),
    "evaluate": ("Evaluate", "Measure how good the model is, and compare runs"),
    "review": ("Review", "Find and mend wrong labels"),
    "segment": ("Segment", "Label every region of a picture, from a few strokes"),
    "library": ("Library", "Search folders of any size by words, attributes or an example"),
    "live": ("Live", "See the attribute through a camera or in a video, and teach it there"),
}
_FOR_CLASSES = ("review", "segment", "library")  # the other tabs need an attribute


def _import(name: str) -> type[Workspace]:
    return getattr(imports.load(f"gui.{name}.workspace"), f"{name.title()}Workspace")


class Tabs(QWidget):
    changed = Signal()  # `current` is another one
    loaded = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.workspaces: dict[str, Workspace] = {}
        self._loading: set[str] = set()
        self.bar = named(QTabBar(expanding=False, usesScrollButtons=False), "Workspaces")
        for title, purpose in WORKSPACES.values():
            self.bar.setTabToolTip(self.bar.addTab(title), tip(f"{purpose} (Ctrl+{self.bar.count()})"))
        self.stale = label(
            "Out of date",
            "warning",
            help="Pictures, labels or masks have changed since this run. Learn again.",
        )
        self.runs = combo_box("Run", help="The run whose model is shown.")
        self.runs.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.runs.setMinimumWidth(90)
        self.runs.setMaximumWidth(280)
        top = QFrame()
        top.setObjectName("tabs")
        top.setLayout(row(self.bar, None, self.stale, self.runs, spacing=10, margin=(8, 0, 12, 0)))
        self._waiting = label("Loading…", "muted")
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.prompt = ClassPrompt(session)
        self._stack = stack(self._waiting, self.prompt)
        # Opening a crowded workspace must never push the window off a small screen.
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._stack.setMinimumSize(640, 380)
        self.setLayout(column(top, (self._stack, 1), spacing=0))

        self.bar.currentChanged.connect(self._show_current)
        self.runs.activated.connect(lambda index: session.select_run(session.study.runs[index]))
        session.study_changed.connect(self._show_current)
        session.project_changed.connect(self._show_runs)
        session.learning_changed.connect(self._show_runs)
        self._show_runs()
        self._show_current()

    @property
    def name(self) -> str:
        return list(WORKSPACES)[self.bar.currentIndex()]

    @property
    def current(self) -> Workspace | None:
        return None if self._needs_attribute else self.workspaces.get(self.name)

    @property
    def _needs_attribute(self) -> bool:
        return bool(self._session.study.classes) and self.name not in _FOR_CLASSES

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
        self.workspaces[name] = named(kind(self._session), WORKSPACES[name][0])
        self._stack.addWidget(self.workspaces[name])
        self.loaded.emit()
        if name == self.name:
            self._show_current()

    def _show_current(self) -> None:
        self.load(self.name)
        self._stack.setCurrentWidget(self.prompt if self._needs_attribute else self.current or self._waiting)
        self.changed.emit()

    def _show_runs(self) -> None:
        study, run = self._session.study, self._session.run
        titles = [item.title for item in study.runs]
        if titles != [self.runs.itemText(index) for index in range(self.runs.count())]:
            self.runs.clear()
            self.runs.addItems(titles)
        self.runs.setVisible(run is not None)
        self.runs.setCurrentIndex(study.runs.index(run) if run else -1)
        self.stale.setVisible(
            run is not None and not self._session.is_learning_current and study.is_stale(run)
        )

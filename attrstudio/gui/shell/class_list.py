"""What the sidebar, and the tabs that need an attribute, show for a set of classes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from attrstudio.cleaning.queues import AUDIT, FILTERED
from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.choosers import combo_box, menu_button
from attrstudio.gui.common.layout import column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import EmptyState, button, label, named, plural, tip
from attrstudio.project.intake import MOST_NEGATIVES, class_attributes
from attrstudio.project.state import Study


def make_attributes(session: Session, names: Sequence[str]) -> None:
    study, known = session.study, session.document.pictures

    def done(attributes: list[Study]) -> None:
        session.edit(f"Make {plural(len(names), 'attribute')}", lambda project: project.with_new(attributes))
        sampled = study.classes and len(study.classes.labels) - len(attributes[0].positive) > MOST_NEGATIVES
        rest = f"{MOST_NEGATIVES:,} pictures of the other classes" if sampled else "the other classes"
        text = f"Made {plural(len(names), 'attribute')} with your decisions, and {rest} as negatives."
        session.notify(text, "success")
        session.workspace_requested.emit("learn")

    session.jobs.start("Making attributes", lambda _: class_attributes(study, names, known), done)


class ClassList(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "zone")
        self._session = session
        self._shown: tuple[object, object] = None, None
        self._sizes: dict[str, int] = {}
        self.title, self.count = label(role="heading"), label(role="muted")
        self.list = named(QTreeWidget(columnCount=2), "Classes")
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # typing in it would swallow Review's keys
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        # Fitted to its contents, the column would be measured again for every count that changes.
        self.list.header().resizeSection(1, self.fontMetrics().horizontalAdvance("0,000,000"))
        self.list.itemClicked.connect(self._review)
        self.list.itemActivated.connect(self._review)
        self.action_set = actions = ActionSet(self)
        actions.add("one", "From the selected class", self._make_one, when=self.list.selectedItems)
        actions.add("each", "One from each class", lambda: make_attributes(session, list(self._sizes)))
        self.list.itemSelectionChanged.connect(actions.refresh)
        help = "The class becomes the positives and the others the negatives, with your decisions applied."
        make = menu_button("Make an attribute…", actions.pick("one", "each"), help)
        heading = row(self.title, None, self.count, spacing=6, margin=4)
        self.setLayout(column(heading, (self.list, 1), make, spacing=4, margin=4))
        session.project_changed.connect(self._refresh)
        self._refresh()

    def _make_one(self) -> None:
        make_attributes(self._session, [item.text(0) for item in self.list.selectedItems()])

    def _review(self, item: QTreeWidgetItem) -> None:
        review = replace(self._session.study.review, queue=FILTERED, pair=(item.text(0), ""), position=None)
        self._session.amend_study(lambda study: replace(study, review=review))
        self._session.workspace_requested.emit("review")

    def _refresh(self) -> None:
        study = self._session.study
        if not study.classes or (study.classes is self._shown[0] and study.decisions is self._shown[1]):
            return
        if study.classes is self._shown[0] and study.review.queue == AUDIT and study.review.position:
            return  # a count that moved would give the picture's label away
        self._shown, before = (study.classes, study.decisions), self._sizes
        self._sizes = study.classes.sizes_after(study.decisions)
        if list(before) != list(self._sizes):
            self.list.clear()
            for name in self._sizes:
                item = QTreeWidgetItem(self.list, [name])
                item.setToolTip(0, tip(f"{name}\nClick to review this class alone."))
                item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        for place, size in enumerate(self._sizes.values()):
            if line := self.list.topLevelItem(place):
                line.setText(1, f"{size:,}")
        self.title.setText(f"{len(self._sizes):,} classes")
        self.count.setText(plural(len(study.classes.digests), "picture"))
        self.action_set.refresh()


class ClassPrompt(EmptyState):
    """Stands in for a tab that needs an attribute."""

    def __init__(self, session: Session) -> None:
        self.choice = combo_box("Class", help="The class to make an attribute of.")
        self.choice.setMaximumWidth(220)
        self.make = button("Make an attribute", lambda: make_attributes(session, [self.choice.currentText()]))
        review = button("Review the set", partial(session.workspace_requested.emit, "review"), primary=True)
        super().__init__("", "", review, self.choice, self.make)
        self._session = session
        self._names: list[str] = []
        session.project_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        study = self._session.study
        if study.classes:
            hint = "This tab works on an attribute. Make one from a class, with the others as its negatives."
            self.set_text(f"“{study.name}” is a set of {len(study.classes.sizes):,} classes", hint)
            if self._names != (names := list(study.classes.sizes)):
                self._names = names
                self.choice.clear()
                self.choice.addItems(names)

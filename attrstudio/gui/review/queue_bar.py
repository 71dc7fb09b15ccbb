"""The row above the pictures: the choice of queue, and how much is left."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from attrstudio.cleaning import queues
from attrstudio.cleaning.exports import FORMATS
from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.choosers import combo_box, menu_button
from attrstudio.gui.common.layout import row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import ElidedLabel, button, tip
from attrstudio.gui.review import wording
from attrstudio.gui.review.cursor import Cursor
from attrstudio.gui.review.ranker import Ranker

_UNCOUNTED = (queues.SUSPECTS, queues.EASY)  # they hold everything


class QueueBar(QWidget):
    chosen = Signal(str)

    def __init__(self, session: Session, actions: ActionSet) -> None:
        super().__init__()
        self._session = session
        self.chooser = combo_box("Queue", help="Which pictures to go through.")
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.chooser.setMaxVisibleItems(len(wording.QUEUES))
        self.chooser.activated.connect(lambda: self.chosen.emit(self.chooser.currentData()))
        self.status = ElidedLabel(role="muted")
        formats = [actions[f"export_{key}"] for key in FORMATS]
        exports = menu_button(
            "Export…", formats, "The cleaned set in one of these formats, or the decisions."
        )
        exports.menu().addSeparator()
        exports.menu().addAction(actions["export_decisions"])
        imports = button("Import…", actions["import"].trigger, "Take in a colleague's decisions.")
        views = actions.button("grid"), actions.button("confusion"), actions.button("audit")
        for widget in (*views, imports):
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setLayout(row(self.chooser, *views, (self.status, 1), imports, exports))

    def show_state(self, cursor: Cursor, ranker: Ranker, *, blind: bool) -> None:
        """During an audit the estimate is hidden, or each answer would give the picture's label away."""
        survey, study, chooser = ranker.survey, self._session.study, self.chooser
        assert survey
        titles = {queue: words.title for queue, words in wording.QUEUES.items() if words.title}
        if study.review.pair[0]:
            title = wording.pair_title(*study.review.pair)
            titles[queues.FILTERED] = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, 170)
        while chooser.count() > len(titles):
            chooser.removeItem(chooser.count() - 1)
        for index, (queue, title) in enumerate(titles.items()):
            if index == chooser.count():
                chooser.addItem("", queue)
            left = 0 if queue in _UNCOUNTED else len(cursor.left_in(queue))
            chooser.setItemText(index, title + f" ({left:,})" * bool(left))
        if not chooser.view().isVisible():
            chooser.setCurrentIndex(chooser.findData(cursor.queue))
        places, left_wrong = survey.ranking.review_set.places, None if blind else survey.errors_left
        parts = (
            f"{sum(map(places.__contains__, study.decisions)):,} of {len(places):,} decided",
            wording.errors_left(left_wrong) if left_wrong else "",
            "learning…" * bool(ranker.slot.job),
            f"No model: {ranker.error}" * bool(ranker.error),
        )
        self.status.setText(" · ".join(filter(None, parts)))
        self.status.setToolTip(tip(ranker.error or (left_wrong.sentence if left_wrong else "")))

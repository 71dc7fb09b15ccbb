"""When to stop: the errors found against the pictures seen, and the audit's verdict on the rest."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from attrstudio.cleaning.audit import estimate
from attrstudio.gui.common.layout import GAP, column
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import Card, label, plural
from attrstudio.gui.plots.lines import LinePlot, Lines, Series
from attrstudio.gui.plots.panel import Panel
from attrstudio.gui.review.ranker import Survey

_RECENT = 20
_INVITATION = "Once the curve goes flat, press Audit: a blind random sample tells how many errors are left."


class ReviewProgress(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._counts: list[int] | None = None
        help = "Pictures that you moved or excluded, against those that you have decided."
        self.panel = Panel(session, "Errors found", help, LinePlot(), "Your decisions will be counted here.")
        self.verdict = label(_INVITATION, "muted", wrap=True)
        self.verdict.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        card = Card("When to stop", self.verdict)
        self.setLayout(column((self.panel, 1), card, spacing=GAP))

    def show_progress(self, survey: Survey, *, auditing: bool) -> None:
        """During an audit nothing moves, or each answer would give the picture's label away."""
        study = self._session.study
        if auditing:
            done = sum(digest in study.decisions for digest in study.review.audit)
            self.verdict.setText(
                f"{done} of {len(study.review.audit)} answered. The estimate comes at the end."
            )
            return
        counts = [0, *survey.errors_found]
        seen, errors = len(counts) - 1, counts[-1]
        if counts != self._counts:
            self._counts = counts
            series = Series("errors", np.arange(len(counts)), np.array(counts), filled=True)
            ranges = (0, max(10, seen)), (0, max(10, errors * 1.1))
            lines = Lines(("pictures seen", "errors"), (series,), True, *ranges, point=(seen, errors))
            self.panel.show_data(lines if seen else None, f"{errors:,} in {seen:,} seen" * bool(seen))
        audited = estimate(survey.ranking.review_set, study.decisions, study.review.audit)
        lately = errors - counts[max(0, seen - _RECENT)]
        recent = f"{plural(lately, 'error')} in the last {_RECENT}. " * (seen >= _RECENT)
        self.verdict.setText(audited.sentence if audited else recent + _INVITATION)

"""One picture in its true colours, with the reason for doubting its label."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from attrstudio.cleaning.ranking import SuspectRanking
from attrstudio.cleaning.review_set import ReviewEntry
from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.grid import Detector
from attrstudio.gui.common.overlay_bar import OverlayBar
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.viewer import Viewer
from attrstudio.gui.common.widgets import Card, label, restyle, tip
from attrstudio.gui.review import wording
from attrstudio.gui.review.proposal import is_judged


def overlay_box(actions: ActionSet) -> QCheckBox:
    action, box = actions["overlay"], QCheckBox("Overlay")
    box.setToolTip(action.toolTip())
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.clicked.connect(action.trigger)
    action.toggled.connect(box.setChecked)
    return box


class SingleView(Card):
    def __init__(self, session: Session, actions: ActionSet) -> None:
        self.viewer = Viewer(session, "Picture under review")
        super().__init__("Picture", self.viewer)
        self._session, self._overlay = session, actions["overlay"]
        self._shown: object = None
        self.overlay = overlay_box(actions)
        self.side = label(role="positive", help="The set that the picture is in.")
        self.suspicion = label(role="chip", help="How likely its label is to be wrong.")
        self.reason = label(wrap=True)
        # Always two lines high, so that the picture does not jump from one to the next.
        self.reason.setMinimumSize(100, 2 * self.fontMetrics().lineSpacing() + 4)
        self.reason.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.bar = OverlayBar(session, self.viewer)
        for widget in (self.overlay, self.side, self.suspicion):
            self.header.addWidget(widget)
        self.body.addWidget(self.bar)
        self.body.addWidget(self.reason)

    def show_entry(
        self, ranking: SuspectRanking, entry: ReviewEntry, ahead: list[ReviewEntry], *, blind: bool
    ) -> None:
        """A blind view gives away neither the label, the file's name nor the model's opinion."""
        study, is_attribute = self._session.study, ranking.review_set.is_attribute
        overlaid = is_attribute and not blind and self._overlay.isChecked()

        def detector(each: ReviewEntry) -> Detector | None:
            judged = ranking.judgement.held_out.get(each.digest) if overlaid else None
            return judged.model.detect if judged else None

        if (shown := (entry, overlaid and ranking.judgement)) != self._shown:
            self._shown = shown
            self.viewer.show_picture(entry.picture, detector(entry))
            for other in ahead:
                self.viewer.preload(other.picture, detector(other))
        ours, theirs = study.decisions.get(entry.digest), study.review.disagreements.get(entry.digest)
        self.bar.setVisible(overlaid)
        self.overlay.setVisible(is_attribute and not blind)
        self.side.setVisible(is_attribute and not blind)
        self.suspicion.setVisible(
            not blind and not ours and is_judged(ranking, entry) and len(entry.labels) == 1
        )
        self.title.setToolTip("" if blind else tip(str(entry.picture.path)))
        if blind:
            self.title.setText(f"Does it show “{study.name}”?" if is_attribute else "Which class is it?")
            self.reason.setText(
                "A random picture from the undecided rest. Its label and the model's view are hidden."
            )
            return
        self.title.setText(entry.picture.name if is_attribute else wording.headline(ranking, entry))
        if is_attribute:
            self.side.setText("In both sets" if len(entry.labels) > 1 else f"Labelled {entry.label}")
            restyle(self.side, role="warning" if len(entry.labels) > 1 else entry.label)
        self.suspicion.setText(f"{min(max(ranking.of(entry), 0.01), 0.99):.0%} likely wrong")
        reason = wording.decided(entry, ours, theirs) if ours else ranking.reason(entry, verdict=is_attribute)
        self.reason.setText(reason if is_attribute else f"{entry.picture.name}\n{reason}")

"""One picture with its evidence, and the pictures that resemble it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.grid import Detector, ThumbnailGrid, Tile
from attrstudio.gui.common.layout import row
from attrstudio.gui.common.overlay_bar import OverlayBar
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.viewer import Viewer
from attrstudio.gui.common.widgets import Card, label, restyle, tip
from attrstudio.review.decisions import FLIP, action_taken
from attrstudio.review.ranking import SuspectRanking
from attrstudio.review.review_set import ReviewEntry

_DONE = {"keep": "kept", "flip": "flipped", "exclude": "excluded", "unsure": "were unsure about"}


def _detector(ranking: SuspectRanking, entry: ReviewEntry) -> Detector | None:
    judged = ranking.judgement.held_out.get(entry.digest)
    return judged.model.detect if judged else None


def _did(decision: str, entry: ReviewEntry) -> str:
    action = action_taken(decision, entry.label)
    return f"{_DONE[action]} it" + f" to {decision}" * (action == FLIP)


class SingleView(Card):
    def __init__(self, session: Session) -> None:
        self.viewer = Viewer(session, "Picture under review")
        super().__init__("Picture", self.viewer)
        self._session = session
        self._shown: object = None
        self.side = label(role="positive", help="The set that the picture is in.")
        self.suspicion = label(role="chip", help="How likely its label is to be wrong.")
        self.reason = label(wrap=True)
        # Always two lines high, so that the picture does not jump from one to the next.
        self.reason.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 4)
        self.reason.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.bar = OverlayBar(session, self.viewer)
        self.header.addWidget(self.side)
        self.header.addWidget(self.suspicion)
        self.body.addWidget(self.bar)
        self.body.addWidget(self.reason)

    def show_entry(
        self, ranking: SuspectRanking, entry: ReviewEntry, ahead: list[ReviewEntry], *, blind: bool
    ) -> None:
        """A blind view gives away neither the label, the file's name nor the model's opinion."""
        study = self._session.study
        shown = entry, None if blind else ranking.judgement
        if shown != self._shown:
            self._shown = shown
            self.viewer.show_picture(entry.picture, None if blind else _detector(ranking, entry))
            for other in ahead:
                self.viewer.preload(other.picture, None if blind else _detector(ranking, other))
        for widget in (self.side, self.suspicion, self.bar):
            widget.setVisible(not blind)
        self.title.setText(f"Does it show “{study.name}”?" if blind else entry.picture.name)
        self.title.setToolTip("" if blind else tip(str(entry.picture.path)))
        if blind:
            self.reason.setText("A random picture from the undecided rest. Its label and overlay are hidden.")
            return
        self.side.setText(f"Labelled {entry.label}")
        restyle(self.side, role=entry.label)
        ours, theirs = study.decisions.get(entry.digest), study.review.disagreements.get(entry.digest)
        self.suspicion.setText(f"{min(max(ranking.of(entry), 0.01), 0.99):.0%} likely wrong")
        self.suspicion.setVisible(not ours and entry.digest in ranking.judgement.held_out)
        if ours:
            colleague = f" Your colleague {_did(theirs, entry).replace('were', 'was')}." if theirs else ""
            self.reason.setText(f"You {_did(ours, entry)}.{colleague} {entry.problem}".strip())
        else:
            self.reason.setText(ranking.reason(entry))


class LookAlikes(Card):
    """A glance at the copies and look-alikes of the picture under review."""

    def __init__(self, session: Session, actions: ActionSet) -> None:
        self.grid = ThumbnailGrid(session, "Look-alikes", size=66)
        self.grid.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.grid.setSelectionMode(ThumbnailGrid.SelectionMode.NoSelection)
        self.grid.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.grid.clicked.connect(actions["look_alikes"].trigger)
        help = (
            "Undecided pictures of the same set that look like this one, and probably need the same decision."
        )
        super().__init__("Look-alikes", self.grid, help)
        self.count = label(role="chip")
        self.header.addWidget(self.count)
        self.body.addLayout(row(actions.button("look_alikes"), actions.button("more_like_this"), spacing=6))

    def show_entries(self, copies: list[ReviewEntry], alike: list[ReviewEntry], empty: str) -> None:
        tiles = [Tile(copy.picture, badge="copy", tone=copy.label, framed=True) for copy in copies]
        tiles += [Tile(entry.picture) for entry in alike if entry not in copies]
        self.grid.empty = empty
        self.grid.set_tiles(tiles)
        self.count.setText(str(len(tiles)))
        self.count.setVisible(bool(tiles))

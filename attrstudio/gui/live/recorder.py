"""Record frames into a set while a key or a button is held, and learn on letting go."""

from functools import partial
from typing import Literal

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from attrstudio.attributes.training import FEWEST_POSITIVES
from attrstudio.gui.common.deep_dialog import with_weights
from attrstudio.gui.common.session import Session
from attrstudio.images.picture import Picture
from attrstudio.video.player import Player
from attrstudio.video.stills import Recording

Label = Literal["positive", "negative"]
_TOPIC = "recording"
# After the first two, the release of the key would go to some other window.
_ENDINGS = QEvent.Type.FocusOut, QEvent.Type.Hide, QEvent.Type.MouseButtonRelease


class Recorder(QObject):
    changed = Signal()  # a recording began or ended

    def __init__(self, session: Session, owner: QWidget) -> None:
        super().__init__(owner)
        self._session, self._owner = session, owner
        self._held: tuple[Player, Recording, str] | None = None  # with its study's id
        self.side: Label = "positive"

    @property
    def count(self) -> int | None:
        """Of the frames so far; None unless it is recording."""
        return len(self._held[1].frames) if self._held else None

    def begin(self, player: Player, side: Label) -> None:
        if not self._held:
            self.side, self._held = side, (player, player.start_recording(), self._session.study.id)
            # The window hears every release, whichever widget has the focus by then.
            self._owner.window().windowHandle().installEventFilter(self)
            self.changed.emit()

    def end(self) -> None:
        if not self._held:
            return
        (player, recording, study_id), self._held = self._held, None
        player.stop_recording()
        if window := self._owner.window().windowHandle():
            window.removeEventFilter(self)
        if recording.frames:
            save = partial(recording.save, self._session.document.own_pictures())
            self._session.jobs.start("Keeping frames", save, partial(self._add, study_id, self.side))
        self.changed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Any key ends it, since under another alphabet the one that began it is released by another name.
        if event.type() in _ENDINGS or (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyRelease
            and not event.isAutoRepeat()
            and event.key() != Qt.Key.Key_Space
        ):
            self.end()
        return False

    def _add(self, study_id: str, side: Label, pictures: tuple[Picture, ...]) -> None:
        session, digests = self._session, [picture.digest for picture in pictures]
        other: Label = "negative" if side == "positive" else "positive"
        session.withdraw(_TOPIC)
        session.edit_study(
            f"Record {side} frames", lambda study: study.moved(other, side, digests), pictures, study_id
        )
        if session.study.id != study_id:
            return
        if len(session.study.positive) >= FEWEST_POSITIVES or session.study.settings.words:
            self._learn()
        elif side == "positive":
            text = f"Learning needs {FEWEST_POSITIVES} different frames. Hold for a few seconds as it plays."
            session.notify(text, topic=_TOPIC)

    def _learn(self) -> None:
        """The networks take many seconds over new frames, so a first model comes without them."""
        session, study = self._session, self._session.study

        def learn_fully(outcome: str = "finished") -> None:
            if outcome == "finished" and session.study.id == study.id:
                again = partial(session.learn, automatic=True)
                with_weights(session, self._owner, session.study.settings.networks, again)

        if (
            study.settings.deep
            and not study.settings.words
            and not (session.model and session.model.networks)
        ):
            session.learn(study.settings.without_networks(), automatic=True).ended.connect(learn_fully)
        else:
            learn_fully()

"""With words and unsorted pictures, every change of the words or the sets is learnt from unasked."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QWidget

from attrstudio.features.networks import weights
from attrstudio.gui.common.deep_dialog import with_weights
from attrstudio.gui.common.session import Session
from attrstudio.project.labelled import LabelledDigests
from attrstudio.project.state import Study


def _given(study: Study) -> tuple[str, LabelledDigests | None]:
    return study.settings.words, study.inputs() if study.settings.words else None


class AutomaticLearning(QObject):
    """Changes that come while it learns are learnt together afterwards. Opening a project is no change."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._given = _given(session.study)
        self._had_unsorted = False
        self._due: set[str] = set()  # ids of studies
        self._asked: tuple[str, str] | None = None  # a study's id and words, once a download was offered
        session.study_changed.connect(self._turn)
        session.project_changed.connect(self._notice_change)
        # Queued, so that whoever else awaits the end of learning hears of it before the next begins.
        session.learning_changed.connect(self._learn_if_due, Qt.ConnectionType.QueuedConnection)

    def _turn(self) -> None:
        study = self._session.study
        self._given, self._had_unsorted = _given(study), study.learns_from_unsorted

    def _notice_change(self) -> None:
        session, study = self._session, self._session.study
        before, self._given = self._given, _given(study)
        had, self._had_unsorted = self._had_unsorted, study.learns_from_unsorted
        if self._given != before:
            if session.learning and session.is_learning_current and before[0] != study.settings.words:
                session.learning.cancel()
            # The last answer empties the set, and counts like the others.
            if study.learns_from_unsorted or (had and study.settings.words and study.positive):
                self._due.add(study.id)
            else:
                self._due.discard(study.id)
        self._learn_if_due()

    def _learn_if_due(self) -> None:
        session, study = self._session, self._session.study
        run, words = study.run, study.settings.words
        if study.id not in self._due or session.learning:
            return
        if weights.missing(study.settings.networks):
            if self._asked != (study.id, words):
                self._asked = study.id, words
                with_weights(session, self._window, study.settings.networks, self._learn_if_due)
            return
        self._due.discard(study.id)
        if run is None or run.settings.words != words:
            # It takes no time, and ranks the pictures as they are measured.
            job = session.learn(automatic=True, words_alone=True)
            job.ended.connect(lambda outcome: self._due.add(study.id) if outcome == "finished" else None)
        elif run.inputs is None or study.is_stale(run):
            session.learn(automatic=True)

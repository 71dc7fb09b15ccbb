"""Say what the model in view lacks, and offer the pretrained networks, for as long as it does."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from attrstudio.attributes.settings import LearnSettings
from attrstudio.features.cues.own import missing_sentence
from attrstudio.features.networks import weights
from attrstudio.gui.common.deep_dialog import with_weights
from attrstudio.gui.common.session import Notice, Session

if TYPE_CHECKING:  # it brings in Numba and SciPy, which the window opens without
    from attrstudio.attributes.attribute import Attribute

TOPIC = "networks"
_DEEP = LearnSettings(deep=True)


def _lacks_siglip(attribute: Attribute) -> bool:
    """A model that had SigLIP 2 to learn with, and left it out, does not lack it."""
    networks, noted = attribute.model.networks, any("SigLIP 2" in note for note in attribute.report.notes)
    return bool(networks and "siglip2" not in networks and (noted or weights.missing(["siglip2"])))


class NetworkOffers(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._offered: tuple[str, str] | None = None  # so that one that was dismissed stays away
        self._topic = TOPIC
        for signal in (session.model_changed, session.learning_changed, session.project_changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        notice = self._offer()
        offered = (self._session.study.id, notice.text) if notice else None
        if offered != self._offered:
            self._offered = offered
            self._session.withdraw(self._topic)
            if notice:
                self._topic = notice.topic
                self._session.noticed.emit(notice)

    def _offer(self) -> Notice | None:
        session, attribute = self._session, self._session.attribute
        if attribute is None:
            return None
        if attribute.missing_cues:
            text = missing_sentence(attribute.missing_cues)
            return Notice(text, "warning", None, text)  # a job that fails for it then adds no second banner
        if missing := weights.missing(networks := attribute.model.networks):
            titles = " and ".join(backbone.title for backbone in missing)
            fetch = partial(with_weights, session, self._window, networks, session.model_changed.emit)
            text = f"This model needs {titles}, which this computer does not have yet."
            return Notice(text, "warning", ("Download…", fetch), TOPIC)
        if not session.study.can_learn:
            return None
        if attribute.report.is_weak and not attribute.settings.deep and not session.is_learning_current:
            text = "This model is weak. Pretrained networks see far more than colour and texture."
            return Notice(text, "warning", self._action("Learn with networks", _DEEP.networks), TOPIC)
        if _lacks_siglip(attribute) and not (
            session.is_learning_current and not weights.missing(["siglip2"])
        ):
            text = "This model was learnt with one network. A second, SigLIP 2, usually makes it stronger."
            return Notice(text, "info", self._action("Learn with both", _DEEP.best_networks), TOPIC)
        return None

    def _action(self, words: str, needed: tuple[str, ...]) -> tuple[str, Callable[[], object]]:
        session = self._session

        def learn() -> None:
            session.change_settings(replace(session.study.settings, method="refined", deep=True))
            session.learn()

        asks = bool(weights.missing(_DEEP.best_networks))
        return words + "…" * asks, partial(
            with_weights, session, self._window, needed, learn, _DEEP.best_networks
        )

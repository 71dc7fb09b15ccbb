"""Offer the pretrained networks to a set of classes that is judged without them."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from attrstudio.cleaning.review_set import networks_for
from attrstudio.features.networks import weights
from attrstudio.gui.common.deep_dialog import with_weights
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.review.ranker import Ranker

_TOPIC = "review networks"
_TEXT = "Pretrained networks know objects and the classes' names, and find many more wrong labels."


class NetworkOffer:
    """It is made once for each set."""

    def __init__(self, tab: Workspace, ranker: Ranker) -> None:
        self._tab, self._ranker = tab, ranker
        self._offered: set[str] = set()
        self._checked: object = None

    def update(self, classes: Collection[str]) -> None:
        session, study = self._tab.session, self._tab.session.study
        if (study.id, study.settings.deep) == self._checked:
            return
        self._checked, wanted = (study.id, study.settings.deep), networks_for(classes, True)
        self.withdraw()
        lacking = not study.settings.deep or weights.missing(wanted)
        if study.classes and lacking and study.id not in self._offered:
            self._offered.add(study.id)
            use = partial(with_weights, session, self._tab, wanted, self._use)
            session.notify(_TEXT, action=("Use them", use), topic=_TOPIC)

    def withdraw(self) -> None:
        self._tab.session.withdraw(_TOPIC)

    def _use(self) -> None:
        session = self._tab.session
        session.change_settings(replace(session.study.settings, deep=True))
        self._ranker.restart()

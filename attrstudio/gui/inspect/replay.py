"""A recorded run, to scrub through or play."""

from itertools import chain, zip_longest

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from attrstudio.attributes.contract import Snapshot
from attrstudio.gui.common.choosers import combo_box, slider
from attrstudio.gui.common.icons import icon
from attrstudio.gui.common.layout import GAP, column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import ElidedLabel, icon_button, label, throttled
from attrstudio.gui.inspect.strip import ScoredGrid, sets_of
from attrstudio.gui.plots.live import LivePanels, last_snapshot
from attrstudio.gui.plots.sentence import Sentence, with_resemblance

SPEEDS = {"Very slow": 2500, "Slow": 1000, "Normal": 400, "Fast": 120}  # milliseconds a step
_PICTURES = 24


class ReplayView(QWidget):
    stepped = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.history: tuple[Snapshot, ...] = ()
        self.sentence, self.stage = Sentence(), ElidedLabel("", "muted")
        self.stage.setFixedWidth(330)
        self.live = LivePanels(session)
        self.grid = ScoredGrid(session, "Overlays at this step", "Add pictures to see the overlays change.")
        self.play_button = icon_button("play", "Play or pause (Space)", self.toggle)
        self.slider = slider("Step of the run")
        self.count = label("", "muted")
        self.speed = combo_box("Speed", SPEEDS)
        self.timer = QTimer(self)
        self.controls = row(self.play_button, (self.slider, 1), self.count, self.stage, self.speed)
        self.setLayout(
            column(self.sentence, (self.live, 72), (self.grid, 28), self.controls, spacing=GAP - 2)
        )
        self.speed.currentTextChanged.connect(lambda speed: self.timer.setInterval(SPEEDS[speed]))
        self.speed.setCurrentText("Normal")
        self.timer.timeout.connect(self._advance)
        self.slider.valueChanged.connect(throttled(self, 30, self._draw))
        self.slider.sliderPressed.connect(self.pause)

    def refresh(self) -> None:
        attribute = self._session.attribute
        study = self._session.study
        tests, positives, negatives, unsorted = sets_of(self._session)
        # Mostly pictures that have the attribute, since there is little to watch in the others.
        likely = study.truth.positive or tests or positives or unsorted
        unlikely = study.truth.negative or negatives
        mixed = chain.from_iterable(
            zip_longest(*(likely[start:_PICTURES:3] for start in range(3)), unlikely[:8])
        )
        self.grid.show_pictures(self._session.pictures(dict.fromkeys(filter(None, mixed))))
        history = attribute.history if attribute else ()
        if history is not self.history:
            self.pause()
            self.history = history
            self.slider.setRange(0, max(0, len(history) - 1))
            self.slider.setValue(self.slider.maximum())
            self._draw()

    def toggle(self) -> None:
        if self.timer.isActive():
            self.pause()
        elif self.history:
            if self.slider.value() == self.slider.maximum():
                self.slider.setValue(0)
            self.play_button.setIcon(icon("pause"))
            self.timer.start()

    def pause(self) -> None:
        self.timer.stop()
        self.play_button.setIcon(icon("play"))

    def step(self, by: int) -> None:
        self.pause()
        self.slider.setValue(self.slider.value() + by)

    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()

    def _advance(self) -> None:
        self.slider.setValue(self.slider.value() + 1)
        if self.slider.value() == self.slider.maximum():
            self.pause()

    def _draw(self) -> None:
        attribute, step = self._session.attribute, self.slider.value()
        snapshot = self.history[step] if self.history else None
        stage = snapshot.stage if snapshot else ""
        if not snapshot or not attribute:
            self.sentence.clear()
        elif step < len(self.history) - 1:
            self.sentence.show_guess(snapshot.model.sentence)
            if self.history[step + 1].model.networks and not snapshot.model.networks:
                stage = "Running the networks"
        else:
            snapshot = last_snapshot(attribute)
            self.sentence.show_title(with_resemblance(snapshot.model.sentence, attribute.resembles))
        self.live.show_snapshot(snapshot)
        self.grid.show_model(snapshot.model if snapshot else None)
        self.stage.set_text_and_tip(stage)
        self.count.setText(f"{self.slider.value() + 1} of {len(self.history)}" if snapshot else "")
        self.count.setMinimumWidth(
            self.fontMetrics().horizontalAdvance(f"{len(self.history)} of {len(self.history)}")
        )
        self.stepped.emit()

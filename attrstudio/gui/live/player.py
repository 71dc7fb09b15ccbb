"""A camera or a video with the overlay, the meters and the controls. Both Live and Present show one."""

from collections import deque
from functools import partial
from pathlib import Path
from typing import ClassVar
from weakref import WeakSet

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QImage, QShowEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from attrstudio.base.jobs import Progress
from attrstudio.base.names import as_text
from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.icons import icon
from attrstudio.gui.common.jobs import JobSlot, explain
from attrstudio.gui.common.layout import GAP, column, holder, row, stack
from attrstudio.gui.common.pixels import to_image
from attrstudio.gui.common.preferences import ask_file
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import ElidedLabel, EmptyState, icon_button, label, named, plural
from attrstudio.gui.live.meters import Meters
from attrstudio.gui.live.models import ProjectModels
from attrstudio.gui.live.recorder import Label, Recorder
from attrstudio.gui.live.screen import Screen
from attrstudio.gui.live.timeline import Timeline
from attrstudio.images.frames import frame_origin
from attrstudio.video.player import Player, Shown, View
from attrstudio.video.sources import clock_text
from attrstudio.video.timeline import score_timeline

_POLL_MS = 8
_SKIP_SECONDS = 5
_INVITATION = "Show it live", "Hold something up to the camera, or play a video. Nothing is recorded unasked."
_KEYS: dict[Label, str] = {"positive": "P", "negative": "N"}


class LivePlayer(QWidget):
    """It opens nothing unasked. Hidden, it releases the camera, and a video waits where it was.

    Its keys work while it shows. `controls` join the row above the picture.
    """

    _all: ClassVar[WeakSet["LivePlayer"]] = WeakSet()

    def __init__(self, session: Session, *controls: QWidget) -> None:
        super().__init__()
        self._all.add(self)
        self._session = session
        self.player: Player | None = None
        self.video: Path | None = None  # also while it waits
        self._camera = 0
        # The player's threads touch no widget. They leave things here, and a timer collects them.
        self._frames: deque[tuple[Shown, QImage]] = deque(maxlen=1)
        self._errors: deque[Exception] = deque()
        self._timer = QTimer(self, interval=_POLL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._models, self._scoring = ProjectModels(session, self), JobSlot(session.jobs, self)
        self._scored: tuple[object, ...] = (None, None)  # the video and the model of a whole timeline
        self.recorder = Recorder(session, self)
        self.action_set = actions = ActionSet(self)
        self._add_actions()

        self.picture, self.meters, self.timeline = Screen(), Meters(session), Timeline()
        starts = actions.button("camera", primary=True), actions.button("open")
        self.empty = EmptyState(*_INVITATION, *starts)
        self.title, self.clock = ElidedLabel(role="muted"), label(role="muted")
        self.remark = label(role="warning", wrap=True)
        self.play_button = icon_button("pause", "Play or pause (Space)", self.toggle_pause)
        self._transport = holder(row(self.play_button, (self.timeline, 1), self.clock))
        self.hold_buttons = {side: self._hold_button(side) for side in _KEYS}
        self.hint = label(role="muted", wrap=True)
        top = row(actions.button("camera"), actions.button("open"), (self.title, 1), *controls)
        main = column((self.picture, 1), self.remark, self._transport, spacing=GAP)
        side = holder(column((self.meters, 1), self.hint, *self.hold_buttons.values()))
        side.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        side.setMinimumWidth(200)
        self._playing = holder(column(top, (row((main, 3), (side, 1), spacing=GAP), 1), spacing=GAP))
        self._pages = stack(self.empty, self._playing)
        self.setLayout(column(self._pages))

        self._timer.timeout.connect(self._collect)
        self._models.changed.connect(self._use_models)
        self._scoring.progressed.connect(self._show_scores)
        self.timeline.jumped.connect(self.seek)
        self.recorder.changed.connect(self._show_recording)
        for signal in (session.project_changed, session.model_changed, session.learning_changed):
            signal.connect(self._refresh)
        for signal in (session.style_changed, self.picture.changed):
            signal.connect(self._use_style)
        self._refresh()

    @property
    def camera_is_on(self) -> bool:
        return self.player is not None and self.video is None

    def open_camera(self) -> None:
        for other in list(self._all):
            if other.camera_is_on:
                other.close_source()
        self._open(self._camera)

    def open_video(self, path: Path) -> None:
        self._open(path)

    def close_source(self) -> None:
        self._stop()
        self.video = None
        self.empty.set_text(*_INVITATION)
        self._refresh()

    def toggle_pause(self) -> None:
        if self.player:
            self.player.set_paused(not self.player.paused)

    def seek(self, seconds: float) -> None:
        if self.player:
            self.player.seek(seconds)

    def showEvent(self, event: QShowEvent) -> None:
        if self.video and not self.player:
            self._start(self.video, self.timeline.time or None)
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._stop()
        self._refresh()

    def _add_actions(self) -> None:
        add = self.action_set.add
        help = "Start or stop the camera"
        add("camera", "Start the camera", self._toggle_camera, "C", help=help)
        add("next_camera", "Next camera", self._next_camera, "Shift+C", lambda: self.camera_is_on)
        add("open", "Open a video…", self._browse, "V")
        self.action_set.add_separator()
        add("play", "Play or pause", self.toggle_pause, "Space", lambda: self.video)
        for name, key, step in (("back", ",", -_SKIP_SECONDS), ("forward", ".", _SKIP_SECONDS)):
            skip = partial(self._skip, step)
            add(name, f"{name.title()} {_SKIP_SECONDS} seconds", skip, key, lambda: self.video)
        self.action_set.add_separator()
        for side, key in _KEYS.items():
            text, record = f"Record into {side.title()} while held", partial(self._record, side)
            add(side, text, record, key, lambda: self.player)
        for name in ("camera", "next_camera", "play", *_KEYS):
            self.action_set[name].setAutoRepeat(False)

    def _hold_button(self, side: Label) -> QPushButton:
        text = f"Hold for {side.title()} ({_KEYS[side]})"
        button = named(QPushButton(icon("ring", side), text), text, f"Record frames into {side.title()}.")
        button.setProperty("size_class", "large")
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.pressed.connect(partial(self._record, side))
        button.released.connect(self.recorder.end)
        return button

    def _toggle_camera(self) -> None:
        (self.close_source if self.camera_is_on else self.open_camera)()

    def _next_camera(self) -> None:
        if self.player and isinstance(self.player.source, int):
            self._camera = self.player.source + 1
            self.open_camera()

    def _browse(self) -> None:
        if path := ask_file(self, "Open a video"):
            self.open_video(path)

    def _skip(self, seconds: float) -> None:
        self.seek(self.timeline.time + seconds)

    def _record(self, side: Label) -> None:
        if self.player:
            self.recorder.begin(self.player, side)

    def _open(self, source: Path | int) -> None:
        self._stop()
        self.video, self._scored = source if isinstance(source, Path) else None, (None, None)
        self.title.set_text_and_tip(as_text(self.video.name) if self.video else "")
        self.remark.clear()
        self.clock.clear()
        self.timeline.show_time(0, 0)
        self.timeline.clear(None)
        if self.isVisible():
            self._start(source)
        self._refresh()

    def _start(self, source: Path | int, paused_at: float | None = None) -> None:
        self._frames, self._errors = deque(maxlen=1), deque()  # the last player may still add to its own
        frames = self._frames

        def keep(shown: Shown) -> None:
            frames.append((shown, to_image(shown.rgb)))

        self.player = Player(source, View(), keep, self._errors.append, paused_at)
        self._use_style()
        self._use_models()
        self._timer.start()

    def _stop(self) -> None:
        self.recorder.end()
        self._scoring.discard()
        self._timer.stop()
        if self.player:
            self.player.stop()
        self.player = None
        self.picture.show_image(None)
        self.meters.show_readings({})

    def _use_style(self) -> None:
        if self.player:
            style = None if self.picture.overlay_hidden else self._session.style
            self.player.change_view(style=style, size=self.picture.room)

    def _use_models(self) -> None:
        loaded = self._models.loaded
        self.meters.list_studies(loaded.obstacles)
        if self.player:
            self.player.change_view(models=loaded.models, located=loaded.current)
            self._score_video()

    def _score_video(self) -> None:
        loaded = self._models.loaded
        video, model = self.video, None if loaded.current is None else loaded.models[loaded.current]
        if self._scored[0] is video and self._scored[1] is model:
            return
        self._scoring.discard()
        self._scored = None, None
        self.timeline.clear(model.threshold if model else None)
        if video and model:
            self._scoring.start(
                "Scoring the video",
                partial(score_timeline, video, model),
                lambda _: setattr(self, "_scored", (video, model)),
                on_error=lambda _: None,  # the player meets the same fault, and tells of it
                quiet=True,
            )

    def _show_scores(self, progress: Progress) -> None:
        self.timeline.show_time(self.timeline.time, self.player.duration if self.player else 0)
        self.timeline.add(progress.snapshot or ())

    def _collect(self) -> None:
        if self.player and self._frames:
            self._show_frame(self.player, *self._frames.pop())
        if self.player and self._errors:
            message = explain(self._errors.popleft())
            if self.player.stopped:
                title = "The video cannot be played" if self.video else "The camera is off"
                self.close_source()
                self.empty.set_text(title, message)
            else:
                self.remark.setText(message)
                self._refresh()

    def _show_frame(self, player: Player, shown: Shown, image: QImage) -> None:
        self.picture.show_image(image)
        self._show_recording()
        if self.video:
            self.timeline.show_time(shown.time, player.duration)
            self.clock.setText(f"{clock_text(shown.time)} / {clock_text(player.duration)}")
            self.play_button.setIcon(icon("play" if player.paused else "pause", "text"))
        loaded = self._models.loaded
        verdicts = shown.verdicts if shown.models is loaded.models else ()
        rows = zip(loaded.ids, verdicts, loaded.models, strict=False)
        readings = {key: (*verdict, model.threshold) for key, verdict, model in rows}
        self.meters.show_readings(readings, awaited=bool(shown.models) and not readings)
        if self.video and verdicts and loaded.current is not None:
            self.timeline.add([(shown.time, verdicts[loaded.current][0])])

    def _show_recording(self) -> None:
        count, side = self.recorder.count, self.recorder.side
        text = "" if count is None else f"Recording {side.title()}: {plural(count, 'frame')}"
        self.picture.show_badge(text, side)

    def _refresh(self) -> None:
        self.action_set["camera"].setText("Stop the camera" if self.camera_is_on else "Start the camera")
        self.action_set.refresh()
        self._pages.setCurrentWidget(self._playing if self.player or self.video else self.empty)
        self._transport.setVisible(self.video is not None)
        self.remark.setVisible(bool(self.remark.text()))
        if self.player:
            self._models.refresh()
            self.meters.list_studies(self._models.loaded.obstacles)
            self.player.change_view(analysers=1 if self._session.learning else View.analysers)
            self.hint.setText(_next_step(self._session))


def _next_step(session: Session) -> str:
    def ends_in_recording(digests: tuple[str, ...]) -> bool:
        return any(map(frame_origin, session.pictures(digests[-1:])))

    study = session.study
    if not study.positive and not study.run:
        return "Hold P for a few seconds while you show the thing and move it about."
    # Until it has seen the scene without the thing, it may take the scene for the attribute.
    scene_is_unseen = ends_in_recording(study.positive) and not ends_in_recording(study.negative)
    if scene_is_unseen or (study.positive and not study.negative):
        return "Now hold N while you show the scene without it, and other things."
    return "Where it is wrong, hold P or N. It learns again as you let go."

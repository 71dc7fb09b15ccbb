"""Play a source at its own rate, while other threads analyse its newest frame and drop the rest."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2

from attrstudio.attributes.contract import Model
from attrstudio.base.arrays import Array
from attrstudio.base.executor import core_count
from attrstudio.images.overlay import OverlayStyle
from attrstudio.video.analysis import Analysis, analyse
from attrstudio.video.sources import Camera, Frame, UnreadableVideo, VideoFile, shrunk
from attrstudio.video.steady import SteadyOverlay, SteadyVerdict
from attrstudio.video.stills import Recording, measured_duration

_MOST_ANALYSERS = 2
_LATE_SECONDS = 0.05  # a frame that is later than this is passed over
_LONGEST_GAP = 0.25  # seconds without a picture, after which the video slows down instead
_LONGEST_PAINTED = 960  # pixels; painting more would cost frames


@dataclass(frozen=True)
class View:
    """What is to be shown."""

    models: Sequence[Model] = ()
    located: int | None = None  # the index of the model whose overlay it is
    style: OverlayStyle | None = None  # None hides the overlay
    size: tuple[int, int] = (1280, 720)  # of the room for it, in pixels
    analysers: int = _MOST_ANALYSERS  # threads; fewer leave the processor to other work


@dataclass(frozen=True)
class Shown:
    time: float  # seconds
    rgb: Array  # painted
    models: Sequence[Model]
    verdicts: tuple[tuple[float, bool], ...]  # each model's steady score and verdict; none before the first


class Player:
    """`source` is a file, or a camera's number. No method waits, and the callbacks come on other threads.

    `on_error` may be followed by more frames, unless the player has `stopped`.
    """

    def __init__(
        self,
        source: Path | int,
        view: View,
        on_frame: Callable[[Shown], object],
        on_error: Callable[[Exception], object],
        paused_at: float | None = None,
    ) -> None:
        self.source = source  # a camera's becomes the number of the one that opened
        self.duration = 0.0  # of a file, in seconds, once it is open
        self.paused, self.stopped = paused_at is not None, False
        self.analysed = 0  # frames so far
        self._view, self._on_frame, self._on_error = view, on_frame, on_error
        self._changed = threading.Condition()  # guards all that follows
        self._video: VideoFile | None = None
        self._recording: Recording | None = None
        self._jump = paused_at
        self._frame: Frame | None = None  # the newest
        self._unanalysed = self._repaint = False
        self._epoch = 0  # counts jumps and changes of model, which make analyses under way useless
        self._latest: tuple[float, Analysis] | None = None  # with its frame's time
        # These belong to the thread that plays.
        self._shown_epoch, self._shown_time = -1, 0.0
        self._used: tuple[float, Analysis] | None = None
        self._overlay, self._verdicts = SteadyOverlay(), list[SteadyVerdict]()
        work: list[Callable[[], None]] = [self._play]
        work += [partial(self._analyse, number) for number in range(min(core_count(), _MOST_ANALYSERS))]
        # Not daemons: the interpreter must not end while one is inside OpenCV.
        self._threads = [threading.Thread(target=each, name="attrstudio-video") for each in work]
        for thread in self._threads:
            thread.start()

    def change_view(self, **changes: Any) -> None:
        with self._changed:
            before, self._view = self._view, replace(self._view, **changes)
            if self._view.models is not before.models or self._view.located != before.located:
                self._start_afresh()
            self._repaint = True
            self._changed.notify_all()

    def set_paused(self, paused: bool) -> None:
        """A file that has ended starts again."""
        with self._changed:
            if not paused and self._video and self._video.ended and self._jump is None:
                self._jump = 0.0
            self.paused, self._repaint = paused and isinstance(self.source, Path), True
            self._changed.notify_all()

    def seek(self, seconds: float) -> None:
        with self._changed:
            self._jump = max(seconds, 0.0)
            self._changed.notify_all()

    def start_recording(self) -> Recording:
        """It begins with the frame on show, and grows until `stop_recording`."""
        with self._changed:
            self._recording = Recording(self._video)
            if self._frame:
                self._recording.offer(self._frame)
            return self._recording

    def stop_recording(self) -> None:
        with self._changed:
            self._recording = None

    def stop(self) -> None:
        """The source is released as soon as the read under way returns."""
        with self._changed:
            self.stopped = True
            self._changed.notify_all()

    def join(self) -> None:
        for thread in self._threads:
            thread.join()

    def _start_afresh(self) -> None:
        self._epoch, self._latest, self._unanalysed = self._epoch + 1, None, self._frame is not None

    def _is_over(self) -> bool:
        return self.stopped or not threading.main_thread().is_alive()

    def _play(self) -> None:
        try:
            if isinstance(self.source, Path):
                with VideoFile(self.source) as self._video:
                    self._play_file(self._video)
            else:
                with Camera(self.source) as camera:
                    self.source = camera.number
                    while not self._is_over():
                        self._show(camera.frame())
        except Exception as error:
            self.stop()
            self._on_error(error)
        finally:
            self.stop()

    def _play_file(self, video: VideoFile) -> None:
        if not video.duration:
            video.duration = measured_duration(video)
            video.seek(0)
        self.duration = video.duration
        origin = last_shown = time.monotonic()  # when the video would have begun
        waiting = True  # the video is at a frame that has not been shown
        while not self._is_over():
            with self._changed:
                jump, self._jump = self._jump, None
                early = origin + video.time - time.monotonic()
                repaint, self._repaint = self._repaint, False
                # A still stretch of a video is like a pause.
                resting = jump is None and self._frame and (self.paused or early > _LONGEST_GAP)
                if jump is None and not (resting and repaint) and (resting or (waiting and early > 0)):
                    self._changed.wait(_LONGEST_GAP if self.paused else min(early, _LONGEST_GAP))
                    if self.paused and self._frame:
                        origin = time.monotonic() - self._frame.time
                    continue
            if resting:
                self._show(None)
            elif jump is not None:
                if not video.seek(jump):
                    video.seek(video.time)  # the last frame
                self._show(video.frame(), jumped=True)
                origin, waiting = time.monotonic() - video.time, False
            elif not waiting:
                if not (waiting := video.advance()):
                    self._end(video)
            elif early > -_LATE_SECONDS or time.monotonic() - last_shown > _LONGEST_GAP or not self._frame:
                origin -= early if early < -_LONGEST_GAP else 0
                self._show(video.frame())
                last_shown, waiting = time.monotonic(), False
            else:
                waiting = False

    def _end(self, video: VideoFile) -> None:
        self.set_paused(True)
        if video.damage:
            self._on_error(UnreadableVideo(video.path, video.damage))

    def _show(self, new: Frame | None, *, jumped: bool = False) -> None:
        """A new frame, or the last one again."""
        with self._changed:
            if new:
                self._frame, self._unanalysed = new, True
                if jumped:
                    self._start_afresh()
                if self._recording:
                    self._recording.offer(new)
                self._changed.notify_all()
            frame, view, latest, epoch = self._frame, self._view, self._latest, self._epoch
        assert frame
        if epoch != self._shown_epoch:
            self._shown_epoch, self._overlay, self._verdicts = epoch, SteadyOverlay(), []
        if view.located is not None:
            maps = latest[1].maps if latest and latest is not self._used else None
            self._overlay.advance(frame, (latest[0], maps) if latest and maps is not None else None)
        if latest and new and self._verdicts:
            for verdict, score in zip(self._verdicts, latest[1].scores, strict=True):
                verdict.update(score, frame.time - self._shown_time)
        elif latest:
            pairs = zip(view.models, latest[1].scores, strict=True)
            self._verdicts = [SteadyVerdict(model.threshold, score) for model, score in pairs]
        self._used, self._shown_time = latest, frame.time
        rgb = _fitted_into(frame.rgb, view.size)
        if view.style and view.located is not None and self._verdicts:
            rgb = self._overlay.paint(rgb, view.style, self._verdicts[view.located].present)
        verdicts = tuple((verdict.score, verdict.present) for verdict in self._verdicts)
        self._on_frame(Shown(frame.time, rgb, view.models, verdicts))

    def _analyse(self, number: int) -> None:
        def is_due() -> object:
            return self._unanalysed and self._view.models and number < self._view.analysers

        while True:
            with self._changed:
                self._changed.wait_for(lambda: self.stopped or is_due())
                if self.stopped:
                    return
                frame, view, epoch, self._unanalysed = self._frame, self._view, self._epoch, False
            assert frame
            try:
                analysis = analyse(frame, view.models, view.located)
            except Exception as error:
                with self._changed:
                    if self._view.models is view.models:  # the picture plays on, and the user is told once
                        self.change_view(models=(), located=None)
                        self._on_error(error)
                continue
            with self._changed:
                self.analysed += 1
                if epoch == self._epoch and (not self._latest or self._latest[0] < frame.time):
                    self._latest, self._repaint = (frame.time, analysis), True
                    self._changed.notify_all()


def _fitted_into(rgb: Array, room: tuple[int, int]) -> Array:
    height, width = rgb.shape[:2]
    scale = min(room[0] / width, room[1] / height, _LONGEST_PAINTED / max(width, height))
    if scale <= 1:
        return shrunk(rgb, max(round(scale * max(width, height)), 1))
    return cv2.resize(rgb, (round(scale * width), round(scale * height)))

"""Where frames come from. A source belongs to one thread, and opening or reading it may take seconds."""

import hashlib
import os
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2

from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.names import as_text
from attrstudio.images.containers import is_cut_off, is_video
from attrstudio.images.decode import fitted

# What goes wrong is told in our own words. FFmpeg reads its setting when it is first used.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)

LONGEST_SIDE = 1920  # pixels; larger frames are shrunk as they are read
CAMERAS = 8  # that are looked for
_USUAL_RATE = 25.0  # frames a second, where a file does not say
_DAMAGED_FRAMES = 300  # in a row, that are passed over before a file counts as ended
_NEAR_SECONDS = 1.0  # decoding this far ahead is quicker than seeking
_CAMERA_SIZE = 1280, 720
_CAMERA_PATIENCE = 2.0  # seconds without a frame
_NO_CAMERA = (
    "No camera could be opened. Check that one is plugged in, that no other program is using it, "
    "and that attrstudio is allowed to."
)
_BUSY = "The camera gives no picture. Another program may be using it."
_UNPLUGGED = "The camera has stopped. It may have been unplugged."


class UnreadableVideo(AttrstudioError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{as_text(path.name)}: {reason}.")
        self.reason = reason


@dataclass(frozen=True)
class Frame:
    time: float  # seconds from the start
    rgb: Array  # height × width × 3, upright


def shrunk(pixels: Array, long_side: int) -> Array:
    """At most that long. Halving is many times quicker than averaging by any other factor."""
    if max(pixels.shape[:2]) <= long_side:
        return pixels
    size = fitted((pixels.shape[1], pixels.shape[0]), long_side)
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
    return cv2.resize(pixels, size)


def clock_text(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def _frame(seconds: float, bgr: Array) -> Frame:
    return Frame(seconds, cv2.cvtColor(shrunk(bgr, LONGEST_SIDE), cv2.COLOR_BGR2RGB))


class VideoFile:
    """`advance` moves to the next frame, and `frame` gives its pixels. Times are the file's own."""

    def __init__(self, path: Path) -> None:
        self.path = path = path.absolute()
        try:
            with path.open("rb") as file:
                start = file.read(2**20) + str(path.stat().st_size).encode()
            self._cut_off = is_cut_off(path)
        except OSError as error:
            raise UnreadableVideo(path, str(error.strerror).lower()) from error
        if not is_video(path):
            raise UnreadableVideo(path, "not a video in a known format")
        self.digest = hashlib.sha256(start).hexdigest()  # of enough to tell it from other videos
        self._open()
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.rate = rate if 0 < rate <= 1000 else _USUAL_RATE  # the mean, if it varies
        self.duration = max(self._capture.get(cv2.CAP_PROP_FRAME_COUNT), 0) / self.rate  # 0 if unknown
        self.ended = False
        if not self.advance():
            self.close()
            reason = "cut off" if self._cut_off else "damaged, or of a kind that cannot be played"
            raise UnreadableVideo(path, f"the video is {reason}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._capture.release()

    @property
    def damage(self) -> str:
        """Once it has ended: why that was early, or nothing."""
        if self.ended and (self._cut_off or self.time + 2 < self.duration / 2):
            return f"the video is cut off or damaged after {self.time:.1f} seconds"
        return ""

    def advance(self) -> bool:
        """False at the end."""
        self.ended = not any(self._capture.grab() for _ in range(_DAMAGED_FRAMES))
        if not self.ended:
            stated = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            self.time: float = stated if stated > self.time else self.time + 1 / self.rate
        return not self.ended

    def frame(self) -> Frame:
        read, bgr = self._capture.retrieve()
        if not read:
            raise UnreadableVideo(self.path, f"the video is damaged at {self.time:.1f} seconds")
        return _frame(self.time, bgr)

    def frames(self) -> Iterator[Frame]:
        """From the present one to the end."""
        while not self.ended:
            yield self.frame()
            self.advance()

    def seek(self, seconds: float) -> bool:
        """Move to the first frame at or after that time. False if there is none."""
        seconds -= 1e-4
        if self.ended or not self.time - 1 / self.rate < seconds < self.time + _NEAR_SECONDS:
            self._land_before(seconds)
        while not self.ended and self.time < seconds:
            self.advance()
        return not self.ended

    def _land_before(self, seconds: float) -> None:
        """OpenCV seeks by counting frames at the mean rate, so where the rate varies it overshoots."""
        margin = 1 / self.rate
        while self.duration and seconds > margin:
            self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * (seconds - margin))
            self.time = -1.0
            if self.advance() and 0 <= self.time <= seconds:
                return
            margin = max(4 * margin, 0.5)
        self.close()
        self._open()
        self.advance()

    def _open(self) -> None:
        # As bytes, since OpenCV crashes on a name that is not valid Unicode.
        self._capture = cv2.VideoCapture(os.fsencode(self.path), cv2.CAP_FFMPEG)  # type: ignore[call-overload]
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        self.time = -1e-9


class Camera:
    """The first camera that opens, counting round from `number`."""

    _in_use = threading.Lock()  # one that is being closed would seem busy to the next

    def __init__(self, number: int = 0) -> None:
        if not self._in_use.acquire(timeout=_CAMERA_PATIENCE):
            raise AttrstudioError(_BUSY)
        for step in range(CAMERAS):
            self.number = (number + step) % CAMERAS
            self._capture = cv2.VideoCapture(self.number)
            if self._capture.isOpened():
                break
        else:
            self.close()
            raise AttrstudioError(_NO_CAMERA)
        # Uncompressed frames of this size come at ten a second over USB 2.
        self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, _CAMERA_SIZE[0])
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, _CAMERA_SIZE[1])
        self._capture.set(cv2.CAP_PROP_BUFFERSIZE, 2)  # queued frames are late frames
        self._started: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._capture.release()
        self._in_use.release()

    def frame(self) -> Frame:
        """Waits for the next."""
        given_up = time.monotonic() + _CAMERA_PATIENCE
        while not (read := self._capture.read())[0]:
            if time.monotonic() > given_up:
                raise AttrstudioError(_BUSY if self._started is None else _UNPLUGGED)
            time.sleep(0.02)
        self._started = self._started or time.monotonic()
        return _frame(time.monotonic() - self._started, read[1])

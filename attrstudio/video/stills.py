"""Keep some frames as pictures to learn from."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from attrstudio.base.jobs import Observer, Progress, counted, ignore
from attrstudio.images.containers import is_video
from attrstudio.images.find import Skipped, identify
from attrstudio.images.frames import frame_name
from attrstudio.images.output import readable_stem, save_pixels
from attrstudio.images.picture import Picture
from attrstudio.video.sources import Frame, UnreadableVideo, VideoFile, shrunk

MOST_FRAMES = 40  # of one recording or video; more would add time and little else
_GAP_SECONDS = 0.125
_SPREAD_SIDE, _RECORDED_SIDE = 1280, 640  # pixels; recorded frames wait in memory


class Recording:
    """Frames at even intervals, which double whenever there are too many."""

    def __init__(self, video: VideoFile | None = None) -> None:
        self._title = readable_stem(video.path) if video else "camera"
        self._identifier = video.digest if video else secrets.token_hex(4)
        self._gap = _GAP_SECONDS
        self.frames: list[Frame] = []

    def offer(self, frame: Frame) -> None:
        if not self.frames or abs(frame.time - self.frames[-1].time) > 0.95 * self._gap:
            self.frames = [*self.frames, Frame(frame.time, shrunk(frame.rgb, _RECORDED_SIDE))]
        if len(self.frames) > MOST_FRAMES:
            self.frames, self._gap = self.frames[::2], 2 * self._gap

    def save(self, folder: Path, observer: Observer = ignore) -> tuple[Picture, ...]:
        frames = counted(self.frames, len(self.frames), "Keeping frames", observer)
        paths = [_saved(frame, folder, self._title, self._identifier) for frame in frames]
        return tuple(dict.fromkeys(map(Picture.from_file, paths)))


def spread(video: VideoFile, count: int) -> Iterator[Frame]:
    """At most `count` frames, from the middles of equal parts of the video."""
    duration, last = video.duration or measured_duration(video), -1.0
    count = max(min(count, round(duration / _GAP_SECONDS)), 1)
    for seconds in (np.arange(count) + 0.5) * duration / count - 0.5 / video.rate:
        if video.time < seconds or last < 0:
            if not video.seek(seconds):
                break
            yield video.frame()
            last = video.time


def measured_duration(video: VideoFile) -> float:
    """For a file that does not state it, as browsers record them."""
    while video.advance():
        pass
    return video.time + 1 / video.rate


def with_videos_as_frames(
    files: Sequence[Path | Skipped], folder: Path, observer: Observer = ignore
) -> list[Path | Skipped]:
    """Each video gives way to a spread of its frames, which are written into `folder`."""
    videos = {file for file in _paths(files, observer) if is_video(file)}
    others = {file.with_suffix(""): file for file in files if isinstance(file, Path) and file not in videos}
    result: list[Path | Skipped] = []
    for file in files:
        if not isinstance(file, Path) or file not in videos:
            result.append(file)
        elif (twin := others.get(file.with_suffix(""))) and isinstance(identify(twin), Picture):
            result.append(Skipped(str(file), f"the moving version of {twin.name}, which is used"))
        else:
            result += _spread_files(file, folder, observer)
    return result


def _paths(files: Iterable[Path | Skipped], observer: Observer) -> Iterator[Path]:
    for file in files:
        observer(Progress("Finding pictures", 0.0))
        if isinstance(file, Path):
            yield file


def _spread_files(path: Path, folder: Path, observer: Observer) -> Iterator[Path | Skipped]:
    try:
        with VideoFile(path) as video:
            for done, frame in enumerate(spread(video, MOST_FRAMES), 1):
                observer(Progress("Taking frames from a video", 0.0, done, MOST_FRAMES))
                yield _saved(frame, folder, readable_stem(path), video.digest)
            if video.damage:
                yield Skipped(str(path), video.damage)
    except UnreadableVideo as error:
        yield Skipped(str(path), error.reason)


def _saved(frame: Frame, folder: Path, title: str, recording: str) -> Path:
    """A frame that is there already stays as it is, since the project knows it by its content."""
    path = folder / frame_name(title, recording, frame.time)
    if not path.exists():
        save_pixels(shrunk(frame.rgb, _SPREAD_SIDE), path)
    return path

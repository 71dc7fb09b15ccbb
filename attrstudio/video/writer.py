"""Write a video whole, or not at all."""

import os
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np

from attrstudio.base.atomic import atomic_path
from attrstudio.base.errors import AttrstudioError
from attrstudio.images.containers import is_cut_off
from attrstudio.video.sources import Frame, UnreadableVideo, VideoFile

_CODEC = "mp4v"  # OpenCV's wheels have no H.264 encoder
_FASTEST = 120.0  # frames a second


def write_video(frames: Iterable[Frame], path: Path, rate: float) -> None:
    """An MP4 file. Its rate is even, so frames are repeated or dropped to keep each at its own time."""
    frames = iter(frames)
    first = list(islice(frames, 6))
    # Where the rate varies, its mean would lose frames of the quick parts.
    quick = 1 / float(np.median(np.diff([frame.time for frame in first]))) if len(first) > 1 else rate
    rate = float(np.clip(round(quick) if quick > 1.2 * rate else round(rate, 3), 1, _FASTEST))
    size = max(first[0].rgb.shape[1] & ~1, 2), max(first[0].rgb.shape[0] & ~1, 2)  # the codec wants it even
    with atomic_path(path, ".mp4") as partial:
        partial.touch()  # OpenCV would not say why it cannot
        codec = cv2.VideoWriter.fourcc(*_CODEC)
        writer = cv2.VideoWriter(os.fsencode(partial.absolute()), cv2.CAP_FFMPEG, codec, rate, size)  # type: ignore[call-overload]
        written, previous = 0, None
        try:
            for frame in chain(first, frames):
                bgr, place = (
                    cv2.cvtColor(cv2.resize(frame.rgb, size), cv2.COLOR_RGB2BGR),
                    round(frame.time * rate),
                )
                for slot in range(written, place + 1):
                    writer.write(bgr if slot == place or previous is None else previous)
                written, previous = max(written, place + 1), bgr
        finally:
            writer.release()
        if not _is_whole(partial, written):
            raise AttrstudioError(f"Cannot write {path}: the disk may be full, or the file over a limit.")


def _is_whole(path: Path, count: int) -> bool:
    """OpenCV's writer reports no failure, so its work is read back."""
    try:
        with VideoFile(path) as video:
            return not is_cut_off(path) and round(video.duration * video.rate) == count
    except UnreadableVideo:
        return False

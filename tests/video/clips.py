"""Tiny videos with known answers, and a camera that plays one."""

import struct
import time

import cv2
import numpy as np

from attrstudio.video.sources import Frame
from attrstudio.video.steady import SteadyOverlay

SIZE, RATE = (160, 96), 20
RED = 215, 30, 35
_CAPTURE = cv2.VideoCapture


def scene(index, present=True, size=SIZE, speed=3.0, colours=(RED, RED)):
    """A disc that circles over a mottled ground, `speed` pixels a frame at SIZE, and its mask."""
    width, height = size
    ground = np.random.default_rng(0).uniform((40, 90, 90), (110, 190, 200), (12, 20, 3)).astype(np.uint8)
    rgb, (y, x) = cv2.resize(ground, size, interpolation=cv2.INTER_CUBIC), np.mgrid[:height, :width]
    angle = index * speed / 40
    x, y = x - width * (0.5 + 0.25 * np.sin(angle)), y - height * (0.5 + 0.2 * np.cos(angle))
    mask = (np.hypot(x, y) < 0.25 * height) & present
    rgb[mask] = np.where((x[mask] // (height / 24) % 2 == 0)[:, None], *colours)
    return rgb, mask


def followed(late, steadied, striped, count, size=SIZE):
    """Every `late` frames comes a noisy analysis of the frame `late` before. Of the mask that is shown:

    its IoU with the true one; by how many frames its centre is behind; and its flicker, the mean change of
    its area from frame to frame, as a share of the true area, which is constant.
    """
    rng, overlay, shown, rows = np.random.default_rng(0), SteadyOverlay(), None, []
    scenes = [
        scene(n, size=size, colours=((250,) * 3, (9,) * 3) if striped else (RED, RED)) for n in range(count)
    ]
    centres = np.array([np.argwhere(mask).mean(axis=0) for _, mask in scenes])
    for index, (rgb, mask) in enumerate(scenes):
        news = None
        if index >= late and index % late == 0:
            noise = cv2.resize(rng.normal(0, 1.2, (6, 10)), size, interpolation=cv2.INTER_CUBIC)
            log_odds = (
                cv2.GaussianBlur(np.where(scenes[index - late][1], 3.0, -3.0), (0, 0), size[0] / 60) + noise
            )
            shown = np.dstack([1 / (1 + np.exp(-log_odds)), log_odds]).astype(np.float32)
            news = (index - late) / 30, shown
        overlay.advance(Frame(index / 30, rgb), news)
        if shown is not None:
            found, step = (
                (overlay.maps if steadied else shown)[..., 0] > 0.5,
                centres[index] - centres[index - 1],
            )
            behind = (centres[index] - np.argwhere(found).mean(axis=0)) @ step / (step @ step)
            rows.append(((found & mask).sum() / (found | mask).sum(), behind, found.sum() / mask.sum()))
    overlaps, lags, areas = np.transpose(rows)
    return overlaps.mean(), lags.mean(), np.abs(np.diff(areas)).mean()


def write_clip(path, shown=range(10, 20), count=30, codec="mp4v"):
    """The disc is in the frames `shown`. Each frame's number is its top left corner's grey, over 6."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), RATE, SIZE)
    for index in range(count):
        rgb = scene(index, index in shown)[0]
        rgb[:16, :16] = 6 * index
        writer.write(rgb[..., ::-1])
    writer.release()
    return path


def number_of(frame):
    return round(frame.rgb[4:12, 4:12].mean() / 6 + 0.25)


def turn(path):
    """Mark an MP4 to be shown a quarter turn clockwise, as a phone does that is held upright."""
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, 0, 65536, 0, -65536, 0)
    path.write_bytes(data)


def slow_down(path, start, factor):
    """Make an MP4's frames last longer from the one of that number on."""
    data = bytearray(path.read_bytes())
    table = data.rindex(b"stts")
    count, ticks = struct.unpack_from(">2I", data, table + 12)
    data[table + 8 : table + 20] = struct.pack(">5I", 2, start, ticks, count - start, factor * ticks)
    for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stts"):
        place = data.rindex(box) - 4
        struct.pack_into(">I", data, place, struct.unpack_from(">I", data, place)[0] + 8)
    struct.pack_into(">I", data, data.rindex(b"mdhd") + 20, ticks * (start + factor * (count - start)))
    path.write_bytes(data.replace(b"edts", b"free"))  # its edit list would end it at the former length


def cut(path, share=0.7):
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    return path


class StandInCamera:
    """Takes the place of OpenCV's cameras. Number 1 plays `clip` round and round, while there is one."""

    def __init__(self, monkeypatch, clip):
        self.clip, self.is_open, self.is_plugged, self._playing = clip, False, True, (None, None)
        monkeypatch.setattr(cv2, "VideoCapture", self._capture)
        monkeypatch.setattr("attrstudio.video.sources._CAMERA_PATIENCE", 0.3)

    def _capture(self, source, *options):
        if not isinstance(source, int):
            return _CAPTURE(source, *options)
        self.is_open = self.is_plugged and source == 1
        return self

    def isOpened(self):
        return self.is_open

    def set(self, *_):
        pass

    def release(self):
        self.is_open = False

    def read(self):
        time.sleep(1 / RATE)
        if (clip := self.clip) is None:
            return False, None
        if self._playing[0] != clip or not (read := self._playing[1].read())[0]:
            self._playing = clip, _CAPTURE(str(clip))
            read = self._playing[1].read()
        return read

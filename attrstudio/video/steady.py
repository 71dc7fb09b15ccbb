"""From analyses that are noisy, late and few, to an overlay and a verdict for every frame."""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.images.overlay import OverlayStyle, paint_likelihood
from attrstudio.video.motion import Motion, OpticalFlow, thumbnail
from attrstudio.video.sources import Frame

_SMOOTHING_SECONDS = 0.12  # the time constant of scores and maps
_CLEAR_LEAD = 0.15  # of a score over the threshold, from −1 to 1, that changes the verdict at once
_PATIENCE_SECONDS = 0.5  # after which any lead does
_REMEMBERED_FRAMES = 150  # an analysis of an older frame is of no use


def _smoothing_share(seconds: float) -> float:
    return 1 - math.exp(-seconds / _SMOOTHING_SECONDS)


class SteadyVerdict:
    """A smoothed score, and a yes or no with hysteresis."""

    def __init__(self, threshold: float, score: float) -> None:
        self.threshold, self.score, self.present = threshold, score, score > threshold
        self._lead, self._disputed = self._lead_of(score), 0.0

    def update(self, score: float, seconds: float) -> None:
        """`seconds` have passed since the last."""
        share = _smoothing_share(seconds)
        self.score += share * (score - self.score)
        self._lead += share * (self._lead_of(score) - self._lead)
        against = (self._lead > 0) != self.present
        self._disputed = self._disputed + seconds if against else 0.0
        if against and (abs(self._lead) > _CLEAR_LEAD or self._disputed >= _PATIENCE_SECONDS):
            self.present, self._disputed = not self.present, 0.0

    def _lead_of(self, score: float) -> float:
        """By the ratio of their odds, so that a threshold near 0 or 1 has as much room on either side."""
        above, below = score * (1 - self.threshold), self.threshold * (1 - score)
        return (above - below) / (above + below) if above + below else -1.0


def steady_verdicts(times: Sequence[float], scores: Sequence[float], threshold: float) -> list[bool]:
    """For a whole video. With hindsight, each change is dated to when the score crossed the threshold."""
    verdict, present = SteadyVerdict(threshold, scores[0]), [scores[0] > threshold]
    for index in range(1, len(times)):
        verdict.update(scores[index], times[index] - times[index - 1])
        present.append(verdict.present)
        while index and present[index - 1] != verdict.present == (scores[index - 1] > threshold):
            index -= 1
            present[index] = verdict.present
    return present


def spans(times: Sequence[float], present: Sequence[bool], end: float) -> list[tuple[float, float]]:
    """Each runs from a first frame with the attribute to the next without, or to the video's `end`."""
    changes = np.flatnonzero(np.diff([False, *present, False]))
    edges = np.array([*times, end])[changes].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


class SteadyOverlay:
    """Is given every frame that is shown, and the maps of some. They are moved first and smoothed after."""

    def __init__(self) -> None:
        self._flow = OpticalFlow()
        self._steps: deque[tuple[float, Motion]] = deque(maxlen=_REMEMBERED_FRAMES)  # each from that time on
        self._now: tuple[float, Array] | None = None  # the latest frame's time and thumbnail
        self._analysed: tuple[Array, Motion] | None = None  # the latest maps, and the motion since
        self.maps: Array | None = None  # as an `Analysis` has them, for the latest frame

    def advance(self, frame: Frame, analysed: tuple[float, Array] | None = None) -> None:
        """`analysed` is a new result: the time of this frame or of an earlier one, and its maps.

        Given the same frame again, as in a pause, it settles at once.
        """
        small, step, share = thumbnail(frame.rgb), None, 1.0
        if self._now and frame.time > self._now[0] and small.shape == self._now[1].shape:
            step, share = self._flow.between(self._now[1], small), _smoothing_share(frame.time - self._now[0])
            self._steps.append((self._now[0], step))
        elif not self._now or frame.time != self._now[0]:
            self._steps.clear()
            self._analysed = self.maps = None
        self._now = frame.time, small
        if analysed and (motion := self._motion_since(analysed[0])):
            self._analysed = analysed[1], motion
        elif self._analysed and step:
            self._analysed = self._analysed[0], self._analysed[1].then(step)
        if self._analysed:
            self.maps = self._smoothed(*self._analysed, small, step, share)

    def paint(self, rgb: Array, style: OverlayStyle, present: bool) -> Array:
        """Over the latest frame's pixels, at any size."""
        if self.maps is None:
            return rgb
        likelihood, evidence = cv2.split(self.maps)
        # The faint tint of a near miss would flash whenever the verdict changes.
        return paint_likelihood(rgb, likelihood * present, style, present=present, evidence=evidence)

    def _motion_since(self, time: float) -> Motion | None:
        assert self._now
        if time == self._now[0]:
            self._steps.clear()
            return Motion.none(self._now[1])
        while self._steps and self._steps[0][0] < time:
            self._steps.popleft()
        if not self._steps or self._steps[0][0] != time:
            return None
        motion = Motion.none(self._steps[0][1].before)
        for _, step in self._steps:
            motion = motion.then(step)
        return motion

    def _smoothed(self, maps: Array, since: Motion, small: Array, step: Motion | None, share: float) -> Array:
        size = maps.shape[1], maps.shape[0]
        latest = since.carry(maps)
        latest[..., 0] *= since.agreement(small, size)
        if self.maps is None or step is None or self.maps.shape != maps.shape:
            return latest
        kept = (1 - share) * step.agreement(small, size)
        return latest + cv2.merge([kept, kept]) * (step.carry(self.maps) - latest)

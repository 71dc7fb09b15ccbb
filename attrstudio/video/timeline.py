"""Scores along a whole video, before it has been played."""

from collections.abc import Sequence
from pathlib import Path

from attrstudio.attributes.contract import Model
from attrstudio.base.jobs import Observer, Progress
from attrstudio.video.analysis import analyse
from attrstudio.video.sources import VideoFile
from attrstudio.video.stills import spread

_PASSES, _PASSES_WITH_NETWORKS = (15, 150), (8, 48)  # frames in each; the first gives an early outline

Scores = Sequence[tuple[float, float]]  # seconds and a score, in order


def score_timeline(path: Path, model: Model, observer: Observer) -> Scores:
    """Each snapshot is the timeline so far."""
    scores: dict[float, float] = {}
    passes = _PASSES_WITH_NETWORKS if model.networks else _PASSES
    with VideoFile(path) as video:
        for count in passes:
            for frame in spread(video, count):
                if frame.time not in scores:
                    scores[frame.time] = analyse(frame, [model]).scores[0]
                observer(
                    Progress("Scoring the video", len(scores) / sum(passes), snapshot=sorted(scores.items()))
                )
    return sorted(scores.items())

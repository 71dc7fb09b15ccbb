import threading

import numpy as np
import pytest

from attrstudio.video import player
from attrstudio.video.analysis import Analysis
from attrstudio.video.sources import Frame
from attrstudio.video.steady import SteadyOverlay, SteadyVerdict, spans, steady_verdicts
from tests.video.clips import followed, number_of, scene, write_clip


def test_a_late_and_noisy_overlay_neither_trails_nor_flickers():
    (_, plain_lag, plain_flicker), (overlap, lag, flicker) = (
        followed(2, on, False, 40) for on in (False, True)
    )
    assert plain_lag > 2 and abs(lag) < 0.5 and overlap > 0.9 and flicker < plain_flicker / 2
    overlap, lag, _ = followed(8, True, True, 40)
    assert abs(lag) < 2 and overlap > 0.65


def test_a_thing_that_vanishes_takes_its_overlay_with_it():
    overlay, (rgb, mask) = SteadyOverlay(), scene(0)
    overlay.advance(Frame(0, rgb), (0, np.dstack([mask, mask]).astype(np.float32)))
    assert ((overlay.maps[..., 0] > 0.5) == mask).all()
    overlay.advance(Frame(0.03, scene(0, False)[0]))
    assert (overlay.maps[..., 0] > 0.5).sum() < 0.2 * mask.sum()


@pytest.mark.parametrize("threshold", [0.5, 0.02])
def test_verdicts_ignore_blips_and_jitter_and_spans_keep_the_true_times(threshold):
    odds = np.array([0.1] * 20 + [9] + [0.1] * 9 + [9] * 10 + [0.1] + [9] * 9 + [0.8, 1.25] * 15 + [0.1] * 20)
    odds *= threshold / (1 - threshold)
    times = (np.arange(100) / 30).tolist()
    present = steady_verdicts(times, (odds / (1 + odds)).tolist(), threshold)
    assert spans(times, present, 9) == [(1, 80 / 30)]
    assert spans([0, 1, 2], [True, False, True], 3) == [(0, 1), (2, 3)]


def test_a_score_just_over_the_threshold_wins_in_the_end():
    verdict = SteadyVerdict(0.5, 0.1)
    for _ in range(40):
        verdict.update(0.52, 1 / 30)
    assert verdict.present


def test_playback_does_not_wait_for_analysis_which_then_takes_the_newest_frame(tmp_path, monkeypatch):
    ended, finished, analysed = threading.Event(), threading.Event(), []

    def held_up(frame, models, located):
        analysed.append(frame)
        assert ended.wait(60)
        return Analysis((number_of(frame) / 10,), None)

    def watch(shown):
        if shown.time > 0.44:
            ended.set()
        if shown.verdicts == ((0.9, True),):
            finished.set()

    monkeypatch.setattr(player, "analyse", held_up)
    view = player.View([type("Model", (), {"threshold": 0.5})])
    playing = player.Player(write_clip(tmp_path / "clip.mp4", count=10), view, watch, print)
    try:
        assert finished.wait(60)
    finally:
        playing.stop()
        playing.join()
    assert len(analysed) <= 3

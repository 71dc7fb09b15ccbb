import numpy as np
import pytest

from attrstudio.base.errors import AttrstudioError
from attrstudio.images.containers import is_video
from attrstudio.images.frames import frame_origin
from attrstudio.project.intake import scan
from attrstudio.video.sources import Camera, Frame, VideoFile
from attrstudio.video.stills import MOST_FRAMES, Recording
from tests.video.clips import RATE, StandInCamera, cut, number_of, slow_down, turn, write_clip


def test_a_phones_clip_is_upright_under_any_name(tmp_path):
    turn(clip := write_clip(tmp_path / "clip.mp4"))
    (tmp_path / "和平").mkdir()
    with VideoFile(clip.rename(tmp_path / "和平/größe #1 100%d.MOV")) as video:
        video.seek(1.4)
        rgb = video.frame().rgb
    assert rgb.shape == (160, 96, 3)
    assert rgb[4:12, -12:-4].mean() == pytest.approx(6 * 28, abs=6)


def test_a_varying_rate_gives_true_times_and_exact_jumps(tmp_path):
    slow_down(clip := write_clip(tmp_path / "clip.mp4"), 10, 5)
    times = np.r_[np.arange(10), 10 + 5 * np.arange(20)] / RATE
    with VideoFile(clip) as video:
        assert [frame.time for frame in video.frames()] == pytest.approx(times)
        assert not video.damage
        for number in (25, 3, 14, 15, 29, 0, 9):
            assert video.seek(times[number] - 0.01)
            assert (video.time, number_of(video.frame())) == (pytest.approx(times[number]), number)
        assert not video.seek(99)


@pytest.mark.parametrize("name", ["clip.avi", "clip.mkv"])
def test_a_cut_off_file_is_read_as_far_as_it_goes_and_says_so(tmp_path, name):
    clip = write_clip(tmp_path / name, codec="MJPG")
    with VideoFile(clip) as video:
        assert len(list(video.frames())) == 30 and not video.damage
    with VideoFile(cut(clip)) as video:
        assert 15 < len(list(video.frames())) < 25 and "cut off" in video.damage


@pytest.mark.parametrize("content", [b"", b"#EXTM3U\n", b"\0\0\0\x18ftypheic" + bytes(99), b"GIF89a" * 300])
def test_other_files_are_no_videos(tmp_path, content):
    (path := tmp_path / "clip.mp4").write_bytes(content)
    assert not is_video(path)
    with pytest.raises(AttrstudioError, match="not a video"):
        VideoFile(path)


def test_no_camera_and_a_busy_one_are_told_apart(monkeypatch):
    camera = StandInCamera(monkeypatch, None)
    with pytest.raises(AttrstudioError, match="no picture"), Camera() as busy:
        busy.frame()
    assert not camera.is_open
    camera.is_plugged = False
    for _ in range(2):  # a failure leaves nothing held
        with pytest.raises(AttrstudioError, match="No camera"):
            Camera()


def test_a_dropped_video_gives_a_spread_of_frames_once(tmp_path):
    (tmp_path / "in").mkdir()
    write_clip(tmp_path / "in/a.mp4")
    cut(write_clip(tmp_path / "in/b.mp4"))
    found = scan([tmp_path / "in"], frames=tmp_path / "frames")
    times = [frame_origin(picture).milliseconds for picture in found.pictures]
    assert len(times) == 12 and times[0] < 125 and times[-1] > 1350 and max(np.diff(times)) <= 150
    assert [item.reason for item in found.skipped] == ["the video is cut off"]
    assert scan([tmp_path / "in"], frames=tmp_path / "frames") == found
    assert sorted(path.name for path in (tmp_path / "in").iterdir()) == ["a.mp4", "b.mp4"]


def test_a_long_recording_thins_out_evenly():
    recording = Recording()
    for index in range(30 * 60):
        recording.offer(Frame(index / 30, np.zeros((2, 2, 3), np.uint8)))
    gaps = np.diff([frame.time for frame in recording.frames])
    assert MOST_FRAMES / 2 <= len(gaps) < MOST_FRAMES and gaps.sum() > 57 and gaps.max() < 1.2 * gaps.min()

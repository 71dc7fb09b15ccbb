import threading

import cv2
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from attrstudio.attributes.settings import LearnSettings
from attrstudio.gui.live.workspace import LiveWorkspace
from attrstudio.images.picture import Picture
from attrstudio.project.state import new_study
from tests.attributes.shapes import learnt
from tests.gui.user_input import PATIENCE
from tests.video.clips import StandInCamera, cut, scene, write_clip


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)


@pytest.fixture
def tab(show, session):
    return show(LiveWorkspace(session), (640, 400))


@pytest.fixture
def camera(monkeypatch, tmp_path):
    return StandInCamera(monkeypatch, write_clip(tmp_path / "with.mp4", range(30)))


def verdicts(live):
    return [meter.reading and meter.reading[1] for meter in live.meters.by_study.values()]


def test_a_video_has_a_meter_for_each_attribute_and_a_timeline_that_jumps(
    tab, session, until, qtbot, tmp_path
):
    live, red = tab.live, learnt("red", "refined")
    session.add_run(session.study.id, red, None)
    session.edit("Add", lambda project: project.with_new([new_study("also red")]))
    session.add_run(session.study.id, red, None)
    assert tab.take_files([write_clip(tmp_path / "clip.mp4")])
    live.toggle_pause()
    until(lambda: verdicts(live) == [False, False] and len(live.timeline.scores) > 8 and session.jobs.idle)
    high = [place / 400 for place, score in live.timeline.scores.items() if score > 0.5]
    assert 0.3 < min(high) < 0.45 and 0.55 < max(high) < 0.67
    qtbot.mouseClick(live.timeline, Qt.MouseButton.LeftButton, pos=QPoint(live.timeline.width() // 2, 9))
    until(lambda: verdicts(live) == [True, True])
    assert live.timeline.time == pytest.approx(0.75, abs=0.06)
    painted = live.picture.image
    live.picture.set_overlay_hidden(True)
    until(lambda: live.picture.image != painted)
    tab.hide()
    tab.show()
    until(lambda: verdicts(live) == [True, True])
    assert live.player.paused and not session.study.positive


def test_a_cut_off_video_plays_as_far_as_it_goes_or_says_why_not(tab, until, tmp_path):
    tab.live.open_video(cut(write_clip(tmp_path / "short.avi", count=6, codec="MJPG")))
    until(tab.live.remark.isVisible)
    assert "cut off" in tab.live.remark.text() and tab.live.picture.image
    tab.live.open_video(cut(write_clip(tmp_path / "short.mp4")))
    until(tab.live.empty.isVisible)
    assert tab.live.empty.hint.text() == "short.mp4: the video is cut off."


def test_the_camera_opens_when_asked_off_the_windows_thread_and_is_released(tab, camera, until, monkeypatch):
    threads, opened = set(), cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda n: threads.add(threading.current_thread()) or opened(n))
    assert tab.live.player is None
    QTest.keyClick(tab.windowHandle(), Qt.Key.Key_C)
    until(lambda: tab.live.picture.image)
    assert camera.is_open and threading.main_thread() not in threads
    tab.hide()
    until(lambda: not camera.is_open)
    tab.show()
    assert tab.live.player is None and tab.live.empty.isVisible()


def test_losing_the_focus_or_the_camera_ends_a_recording_and_keeps_it(tab, camera, session, until, show):
    live = tab.live
    live.open_camera()
    until(lambda: live.picture.image)
    QTest.keyPress(tab.windowHandle(), Qt.Key.Key_N)
    assert live.recorder.count
    show(other := QWidget())
    until(lambda: other and session.study.negative)
    assert live.recorder.count is None
    before = session.study.negative
    QTest.mousePress(live.hold_buttons["negative"], Qt.MouseButton.LeftButton)
    until(lambda: live.recorder.count > 2)
    camera.clip = None
    until(lambda: session.study.negative != before)
    assert "unplugged" in live.empty.hint.text() and not camera.is_open


def test_one_recording_a_side_teaches_it_and_claims_no_accuracy(tab, camera, session, until, tmp_path):
    live, window, with_it = tab.live, tab.windowHandle(), camera.clip
    session.change_settings(LearnSettings(clutter=False, augment=False))
    camera.clip = write_clip(tmp_path / "without.mp4", ())
    live.open_camera()
    until(lambda: live.picture.image)
    QTest.keyPress(window, Qt.Key.Key_N)
    for kind in (QEvent.Type.KeyRelease, QEvent.Type.KeyPress):  # as a held key repeats
        QApplication.sendEvent(
            window, QKeyEvent(kind, Qt.Key.Key_N, Qt.KeyboardModifier.NoModifier, "n", True)
        )
    until(lambda: live.recorder.count >= 6)
    assert "Recording Negative" in live.picture.badge
    QTest.keyRelease(window, Qt.Key.Key_N)
    live.close_source()
    camera.clip = with_it
    live.open_camera()
    until(lambda: live.picture.image)
    QTest.keyPress(window, Qt.Key.Key_P)
    until(lambda: live.recorder.count >= 6)
    QTest.keyRelease(window, Qt.Key.Key_P)
    until(lambda: verdicts(live) == [True])
    assert not session.model.detect(Picture.from_pixels(scene(0, False)[0], "empty")).present
    assert session.attribute.report.auc is None and not session.attribute.report.shortcuts
    folders = {picture.path.parent for picture in session.pictures(session.study.positive)}
    assert folders == {session.document.own_pictures()}
    session.undo()
    assert not session.study.positive and len(session.study.negative) >= 6

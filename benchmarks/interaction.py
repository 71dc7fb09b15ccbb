"""How soon Inspect answers: from a key or click until the result is painted. The target is 100 ms.

    python -m benchmarks.interaction DATA [--method paper|refined] [--task NAME]

DATA/attributes/NAME holds train/ and test/. Without a display, set QT_QPA_PLATFORM=offscreen.
"""

import argparse
import gc
import sys
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from attrstudio.attributes.apply import detections
from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import METHODS, LearnSettings
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.gui.common import theme
from attrstudio.gui.common.session import Session
from attrstudio.gui.inspect.workspace import REPLAY, InspectWorkspace
from attrstudio.images.find import find_pictures
from attrstudio.project.state import Study

TRIALS = 30


def rest(session):
    """As a user does between two actions."""
    for _ in range(2):
        loop = QEventLoop()
        QTimer.singleShot(60, loop.quit)
        loop.exec()
        while not session.jobs.idle:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def timed(session, action, answered):
    """Milliseconds from the action until the signal has come and the window is painted."""
    rest(session)
    loop = QEventLoop()
    answered.connect(loop.quit, Qt.ConnectionType.QueuedConnection)
    started = time.perf_counter()
    action()
    loop.exec()
    QApplication.processEvents()
    answered.disconnect(loop.quit)
    return 1000 * (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--method", choices=METHODS, default="refined")
    parser.add_argument("--task", default="stripes")
    options = parser.parse_args()
    task = options.data / "attributes" / options.task
    positives, negatives, tests = (
        find_pictures([task / folder]).pictures
        for folder in ("train/positive", "train/negative", "test/positive")
    )
    attribute = learn(LabelledSet.binary(positives, negatives), LearnSettings(options.method))
    list(detections(attribute.model, tests[: TRIALS + 1]))

    application = QApplication([])
    sys.setswitchinterval(0.0005)  # as the window does
    gc.disable()
    theme.apply("light")
    session = Session()
    study = Study(options.task, test=tuple(picture.digest for picture in tests))
    session.edit("Add", lambda project: project.with_new([study]), tests)
    session.add_run(study.id, attribute, None)
    workspace = InspectWorkspace(session)
    workspace.resize(1000, 630)
    workspace.show()
    view, replay, random = workspace.explain, workspace.replay, np.random.default_rng(0)
    key = next(cue.key for cue in attribute.model.cues if cue.active)

    def click():
        point = view.viewer.to_widget(*random.uniform(0.1, 0.9, 2)).toPoint()
        QTest.mouseClick(view.viewer, Qt.MouseButton.LeftButton, pos=point)

    trials = {
        "show another scored picture": (lambda: workspace.strip.step(1), view.viewer.shown),
        "explain a click": (click, view.explained),
        "switch a cue": (lambda: workspace.toggle_cue(key), view.viewer.shown),
    }
    times = {name: [] for name in trials}
    for _ in range(TRIALS):
        for name, trial in trials.items():
            times[name].append(timed(session, *trial))
    workspace.show_view(REPLAY)
    steps = min(TRIALS, len(attribute.history) - 1)
    times["step the replay's plots"] = [
        timed(session, lambda: replay.step(-1), replay.stepped) for _ in range(steps)
    ]
    for name, found in times.items():
        print(f"{name:28} median {np.median(found):4.0f} ms   90% {np.percentile(found, 90):4.0f} ms")
    session.jobs.close()
    application.quit()


if __name__ == "__main__":
    main()

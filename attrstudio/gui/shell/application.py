"""What a process sets up once: Qt, the log, and the collection of garbage."""

import gc
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

import platformdirs
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from attrstudio.base.folders import resource
from attrstudio.gui.common import theme
from attrstudio.gui.common.imports import load_learners
from attrstudio.gui.common.jobs import explain
from attrstudio.gui.common.preferences import preferences
from attrstudio.gui.common.session import Session
from attrstudio.gui.shell.window import MainWindow

_SETTLE_MS = 300  # the window is drawn before the learners begin to load


def run(begin: Callable[[MainWindow], object]) -> None:
    application = QApplication(["attrstudio"])
    application.setApplicationName("attrstudio")
    application.setDesktopFileName("attrstudio")
    application.setWindowIcon(QIcon(str(resource("icon.svg"))))
    # The window's thread must get the interpreter back quickly from a busy worker.
    sys.setswitchinterval(0.0005)
    _follow_system_theme()
    application.styleHints().colorSchemeChanged.connect(_follow_system_theme)
    session = Session()
    _collect_garbage_here(application, session)
    window = MainWindow(session, start_log())
    sys.excepthook = lambda kind, error, trace: session.fail(explain(error))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    window.show()
    begin(window)
    QTimer.singleShot(_SETTLE_MS, lambda: session.jobs.submit(load_learners, lambda *_: None))
    application.exec()


def start_log() -> Path:
    path = platformdirs.user_log_path("attrstudio", appauthor=False) / "window.log"
    with suppress(OSError):  # then errors go to standard error
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(path, maxBytes=2**20, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        logging.getLogger("attrstudio").addHandler(handler)
    return path


def _follow_system_theme() -> None:
    theme.apply(str(preferences().value("theme", "system")))


def _collect_garbage_here(application: QApplication, session: Session) -> None:
    """Python collects on whichever thread happens to allocate, and a widget must die on its own thread."""
    gc.disable()

    def collect() -> None:
        # A full collection walks every imported library, which stalls, so it waits until nobody watches.
        young, middle, old = gc.get_count()
        away = application.applicationState() != Qt.ApplicationState.ApplicationActive
        if old > 20 and away and not session.jobs.running:
            gc.collect()
        elif young > 2000:
            gc.collect(1 if middle >= 3 else 0)

    timer = QTimer(application, interval=200)
    timer.timeout.connect(collect)
    timer.start()

import gc

import pytest
from PySide6.QtCore import QEvent, Qt

from attrstudio.gui.common import theme
from attrstudio.gui.common.preferences import preferences
from attrstudio.gui.common.session import Session
from tests.gui.user_input import PATIENCE


@pytest.fixture(autouse=True)
def _clean_window_state(qapp):
    """As in the application, garbage is collected on the window's thread alone, where widgets may die."""
    theme.apply("light")
    preferences().clear()
    gc.disable()
    yield
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    gc.enable()


@pytest.fixture
def session(qtbot):
    """An empty project. `session.notices` lists what the user was told."""
    session = Session()
    session.notices = []
    session.noticed.connect(session.notices.append)
    yield session
    session.jobs.close()
    session.document.close(discard=True)
    assert not [notice for notice in session.notices if "unexpected" in notice.text and not expects(session)]


def expects(session):
    return getattr(session, "expects_a_fault", False)


@pytest.fixture
def settle(qtbot, session):
    """Wait until no job, look-up or thumbnail is under way, also none that a repaint would start."""

    def wait():
        quiet = 0
        while quiet < 2:
            quiet = quiet + 1 if session.jobs.idle else 0
            qtbot.waitUntil(lambda: session.jobs.idle, timeout=PATIENCE)
            qtbot.wait(20)

    return wait


@pytest.fixture
def show(qtbot, session):
    """Show a widget as the active window, so that its keys work."""

    def show(widget, size=(1000, 640)):
        qtbot.addWidget(widget)
        widget.setWindowState(Qt.WindowState.WindowNoState)
        widget.resize(*size)
        with qtbot.waitActive(widget, timeout=PATIENCE):
            widget.show()
            widget.activateWindow()
        return widget

    return show


@pytest.fixture
def fill(session):
    """Put pictures into the current attribute's sets: `fill(positive=[...], negative=[...], test=[...])`."""

    def fill(**sides):
        for side, pictures in sides.items():
            digests = [picture.digest for picture in pictures]
            session.edit_study("Add", lambda study, s=side, d=digests: study.added(s, d), pictures)

    return fill


@pytest.fixture
def window(show, session):
    from attrstudio.gui.shell.window import MainWindow

    return show(MainWindow(session), (1280, 720))

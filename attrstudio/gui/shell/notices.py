"""How the window tells things without getting in the way."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar, QWidget

from attrstudio.base.jobs import COMPILING
from attrstudio.gui.common.jobs import Job
from attrstudio.gui.common.layout import column, holder, row
from attrstudio.gui.common.session import Notice, Session
from attrstudio.gui.common.widgets import ElidedLabel, button, icon_button, label, named
from attrstudio.gui.shell.tabs import Tabs

SAVING = "saving"  # the topic of the notice that changes are not saved
_MOST_KEPT = 3  # on each tab
_REMARK_MS = 12_000


def _stays(notice: Notice) -> bool:
    return notice.level in ("warning", "error") or notice.action is not None


class _Banner(QFrame):
    def __init__(self, notice: Notice, dismiss: Callable[[], object]) -> None:
        super().__init__()
        self.setAccessibleName(notice.text)
        self.tab: str | None = None  # the one that it shows on; None for all
        self.setProperty("role", "notice")
        self.setProperty("level", notice.level)
        text = label(notice.text, wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        text.setMinimumWidth(100)  # a long path must not widen the window
        self.earlier = label(role="caption", help="Dismiss this notice to see them.")
        line = row((text, 1), self.earlier, margin=(14, 5, 8, 5))
        if notice.action:
            words, act = notice.action
            line.addWidget(button(words, lambda: (dismiss(), act())))
        line.addWidget(icon_button("close", "Dismiss", dismiss))
        self.setLayout(line)


class Notices(QWidget):
    """Banners for what must be read or answered. A tab shows the latest of those that came up on it.

    The one about unsaved changes shows on every tab, whatever else comes.
    """

    def __init__(self, session: Session, tabs: Tabs) -> None:
        super().__init__(accessibleName="Notices")
        self._tabs = tabs
        self.banners: dict[str, _Banner] = {}  # by topic, the latest last
        self._column = column(spacing=0)
        self.setLayout(self._column)
        session.noticed.connect(self._add)
        session.withdrawn.connect(self.dismiss)
        tabs.changed.connect(self._show)

    def dismiss(self, topic: str) -> None:
        if banner := self.banners.pop(topic, None):
            banner.hide()
            banner.deleteLater()
            self._show()

    def clear(self) -> None:
        for topic in list(self.banners):
            self.dismiss(topic)

    def _add(self, notice: Notice) -> None:
        if not _stays(notice):
            return
        topic = notice.topic or notice.text
        # A fault in drawing would otherwise raise a new banner, be redrawn, and so on for ever.
        if topic == notice.text and topic in self.banners:
            banner = self.banners.pop(topic)
        else:
            self.dismiss(topic)
            banner = _Banner(notice, partial(self.dismiss, topic))
            self._column.addWidget(banner)
        self.banners[topic], banner.tab = banner, None
        if topic != SAVING:
            # Whatever raised it may be about to open another tab.
            QTimer.singleShot(0, banner, lambda: setattr(banner, "tab", self._tabs.name))
        for old in self._on_this_tab()[:-_MOST_KEPT]:
            self.dismiss(old)
        self._show()

    def _on_this_tab(self) -> list[str]:
        here = None, self._tabs.name
        return [topic for topic, banner in self.banners.items() if topic != SAVING and banner.tab in here]

    def _show(self) -> None:
        topics = self._on_this_tab()
        for topic, banner in self.banners.items():
            banner.setVisible(topic in (SAVING, *topics[-1:]))
            banner.earlier.setText(f"{len(topics) - 1} earlier" * (topic != SAVING and len(topics) > 1))


class StatusBar(QStatusBar):
    """Passing remarks, and the progress of the latest job."""

    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self.remark, self.stage = ElidedLabel(role="muted"), ElidedLabel()
        self.bar = named(QProgressBar(maximum=1000, textVisible=False), "Progress")
        self.bar.setFixedWidth(200)
        self.cancel_button = button("Cancel", self.cancel, "Stop this, and keep things as they were (Esc)")
        self.cancel_button.setProperty("role", "quiet")
        line = row(
            (self.remark, 1), self.stage, self.bar, self.cancel_button, spacing=12, margin=(10, 0, 6, 0)
        )
        self.addWidget(holder(line), 1)
        self.setFixedHeight(self.fontMetrics().height() + 14)
        self._standing = ""
        self._expiry = QTimer(self, singleShot=True, interval=_REMARK_MS)
        self._expiry.timeout.connect(lambda: self.remark.setText(self._standing))
        session.noticed.connect(self._remark)
        session.jobs.changed.connect(self._show_job)
        self._show_job()

    @property
    def job(self) -> Job | None:
        jobs = [job for job in self._session.jobs.running if not job.quiet]
        return next((job for job in reversed(jobs) if not job.cancelling), jobs[-1] if jobs else None)

    def set_standing(self, text: str) -> None:
        """What shows between passing remarks."""
        self._standing = text
        if not self._expiry.isActive():
            self.remark.setText(text)

    def cancel(self) -> None:
        if job := self.job:
            job.cancel()
            self._show_job()

    def _remark(self, notice: Notice) -> None:
        if not _stays(notice):
            self.remark.setText(notice.text)
            self._expiry.start()

    def _show_job(self) -> None:
        job = self.job
        for widget in (self.stage, self.bar, self.cancel_button):
            widget.setVisible(job is not None)
        if job:
            progress = job.progress
            count = f"  {progress.done:,} of {progress.total:,}" if progress.total else "…"
            stage = "Compiling, only this once…" if COMPILING.is_set() else progress.stage + count
            self.stage.setText("Cancelling…" if job.cancelling else stage)
            self.bar.setUpdatesEnabled(False)  # or Qt would paint all that is due now, and again afterwards
            self.bar.setValue(round(1000 * progress.fraction))
            self.bar.setUpdatesEnabled(True)
            self.cancel_button.setEnabled(not job.cancelling)

"""The warning that something other than the attribute tells the two sets apart."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from attrstudio.attributes.contract import Report
from attrstudio.attributes.shortcuts.kinds import KIND_WORDS, Shortcut
from attrstudio.attributes.summary import shortcut_remedy_text
from attrstudio.gui.common.deep_dialog import with_weights
from attrstudio.gui.common.grid import ThumbnailGrid, Tile
from attrstudio.gui.common.layout import column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import button, label

_EXAMPLES, _EXAMPLE_SIDE = 3, 76
ACCEPT_HELP = "This difference is what you mean to teach. Learn again, and let the model use it."


class ShortcutBanner(QFrame):
    """One shortcut at a time, the gravest first."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._report: Report | None = None
        self._index = 0
        self.setProperty("role", "alert")
        self.setAccessibleName("Shortcut")
        self.title, self.sentence = label(role="alert_title"), label(wrap=True)
        self.remedy = label(role="muted", wrap=True)
        # Uncropped, since borders and marks lie at the edges.
        self.examples = ThumbnailGrid(session, "Pictures that show the shortcut", strip=True, crop=False)
        self.examples.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.examples.setFixedSize(_EXAMPLES * _EXAMPLE_SIDE + 2, _EXAMPLE_SIDE + 10)
        self.accept_button = button("That is the attribute", self.accept, ACCEPT_HELP)
        self.next_button = button("Next shortcut", self._next)
        words = column(None, self.title, self.sentence, self.remedy, None, spacing=1, margin=(0, 0, 0, 5))
        buttons = column(None, self.accept_button, self.next_button, None, spacing=4, margin=(0, 0, 0, 5))
        self.setLayout(row(self.examples, (words, 1), buttons, spacing=12, margin=(8, 6, 12, 0)))
        self.hide()

    @property
    def shortcut(self) -> Shortcut | None:
        return self._report.shortcuts[self._index] if self._report and self._report.shortcuts else None

    @property
    def can_accept(self) -> bool:
        """A model from a file may have no pictures to learn from."""
        return self.shortcut is not None and bool(self._session.study.positive)

    def show_report(self, report: Report | None) -> None:
        if report is not self._report:
            self._report, self._index = report, 0
        shortcut = self.shortcut
        self.setVisible(shortcut is not None)
        if report is None or shortcut is None:
            return
        count = len(report.shortcuts)
        place = f" {self._index + 1} of {count}" * (count > 1)
        self.title.setText(f"Shortcut{place}: {KIND_WORDS.get(shortcut.kind, shortcut.kind)}")
        self.sentence.setText(shortcut.sentence)
        self.remedy.setText(shortcut_remedy_text(report))
        pictures = self._session.pictures(shortcut.examples)[:_EXAMPLES]
        # Without a frame, a white border would vanish into the banner.
        self.examples.set_tiles([Tile(picture, tone="muted", framed=True) for picture in pictures])
        self.examples.setVisible(bool(self.examples.tiles))
        self.accept_button.setEnabled(self.can_accept)
        self.next_button.setVisible(count > 1)

    def accept(self) -> None:
        session, settings = self._session, self._session.study.settings
        if shortcut := self.shortcut:
            session.change_settings(
                replace(settings, accept=tuple(dict.fromkeys((*settings.accept, shortcut.kind))))
            )
            with_weights(session, self, settings.networks, session.learn)

    def _next(self) -> None:
        if self._report:
            self._index = (self._index + 1) % len(self._report.shortcuts)
            self.show_report(self._report)

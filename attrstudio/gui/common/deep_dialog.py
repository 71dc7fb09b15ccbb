"""Ask before pretrained networks are downloaded."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QProgressBar, QWidget

from attrstudio.attributes.networks import obtain_networks
from attrstudio.base.jobs import Observer, Progress
from attrstudio.features.networks import weights
from attrstudio.features.networks.backbone import FILE
from attrstudio.gui.common.dialogs import Dialog
from attrstudio.gui.common.jobs import JobSlot
from attrstudio.gui.common.layout import column
from attrstudio.gui.common.preferences import ask_folder
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import button, label, named, restyle


def with_weights(
    session: Session,
    parent: QWidget,
    networks: Sequence[str],
    then: Callable[[], object],
    wanted: Sequence[str] = (),
) -> None:
    """Call `then` once the `networks` are here. The `wanted` ones are offered too, and may be declined."""
    if not weights.missing((*networks, *wanted)):
        then()
        return
    dialog = DeepDialog(session, parent, networks, wanted)
    dialog.finished.connect(lambda: weights.missing(networks) or then())
    dialog.open()


def learn_with_weights(session: Session, parent: QWidget, then: Callable[[], object] | None = None) -> None:
    """Learn the current attribute, and ask only if it cannot do without a download.

    `then` follows unless the user cancels.
    """

    def begin() -> None:
        session.learn().ended.connect(lambda outcome: outcome != "cancelled" and then and then())

    settings = session.study.settings
    wanted = settings.best_networks if weights.missing(settings.networks) else ()
    with_weights(session, parent, settings.networks, begin, wanted)


def _use_folder(folder: Path, networks: Sequence[str], observer: Observer) -> str:
    weights.use_folder(folder, observer)
    weights.require(networks)
    return ""


class DeepDialog(Dialog):
    def __init__(
        self, session: Session, parent: QWidget, networks: Sequence[str], wanted: Sequence[str] = ()
    ) -> None:
        super().__init__(parent, "Download pretrained networks")
        self._session, self._networks = session, networks
        self._download = JobSlot(session.jobs, self)
        self._download.progressed.connect(self._progressed)
        self.rejected.connect(self._download.cancel)
        self.choices: dict[str, QCheckBox] = {}  # of those that can be done without
        needed = weights.missing(networks)
        for backbone in weights.missing((*networks, *wanted)):
            title = f"{backbone.title}, {backbone.download_bytes // 10**6:,} MB"
            heading: QWidget = label(title, "heading")
            if backbone not in needed and needed:
                heading = self.choices[backbone.name] = box = QCheckBox(f"Also {title}, for the best results")
                box.setChecked(True)
                box.toggled.connect(self._show_size)
            self.body.addLayout(column(heading, label(backbone.measures, "muted", wrap=True), spacing=3))
        self._wanted = wanted
        text = (
            "Networks are downloaded once from Hugging Face and run on this computer. None of your pictures "
            "is sent anywhere. A download that stops goes on from there next time."
        )
        self.bar = named(QProgressBar(maximum=1000, textVisible=False), "Download")
        self.bar.setVisible(False)
        self.state = label(role="muted", wrap=True)
        for widget in (label(text, wrap=True), self.bar, self.state):
            self.body.addWidget(widget)
        self.folder_button = button("Use a folder…", self._browse, f"A folder that holds each one's {FILE}.")
        self.download_button = button("", self._obtain, primary=True)
        self.cancel_button = button("Cancel" if needed else "Go on without", self.reject)
        self.add_buttons(self.folder_button, None, self.cancel_button, self.download_button)
        self._show_size()

    def _chosen(self) -> list[str]:
        return [name for name in self._wanted if name not in self.choices or self.choices[name].isChecked()]

    def _show_size(self) -> None:
        size = sum(each.download_bytes for each in weights.missing((*self._networks, *self._chosen())))
        self.download_button.setText(f"Download {size // 10**6:,} MB")

    def _obtain(self) -> None:
        self._run(partial(obtain_networks, self._networks, self._chosen()))

    def _browse(self) -> None:
        if folder := ask_folder(self, f"Choose the folder that holds {FILE}"):
            self._run(partial(_use_folder, folder, self._networks))

    def _run(self, work: Callable[[Observer], str]) -> None:
        self._download.start("Fetching the networks", work, self._done, on_error=self._failed, quiet=True)
        self._show("Starting…", busy=True)

    def _progressed(self, progress: Progress) -> None:
        self.bar.setValue(round(1000 * progress.fraction))
        stage = progress.stage.removesuffix(", MB")
        self.state.setText(f"{stage}: {progress.done:,} of {progress.total:,} MB")
        if not weights.missing(self._networks):
            self.cancel_button.setText("Go on without")

    def _done(self, shortfall: str) -> None:
        if shortfall:
            self._session.notify(shortfall, "warning")
        self.accept()

    def _failed(self, message: str) -> None:
        self._show(message, busy=False)

    def _show(self, text: str, busy: bool) -> None:
        self.state.setText(text)
        restyle(self.state, role="muted" if busy else "error")
        self.bar.setVisible(busy)
        for widget in (self.folder_button, self.download_button, *self.choices.values()):
            widget.setEnabled(not busy)

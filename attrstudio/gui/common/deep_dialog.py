"""Ask before the pretrained network is downloaded."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QProgressBar, QWidget

from attrstudio.base.jobs import Observer, Progress
from attrstudio.features.networks import weights
from attrstudio.features.networks.backbone import FILE
from attrstudio.gui.common.dialogs import Dialog
from attrstudio.gui.common.jobs import JobSlot
from attrstudio.gui.common.preferences import ask_folder
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import button, label, named, restyle


def with_weights(
    session: Session, parent: QWidget, networks: Sequence[str], then: Callable[[], object]
) -> None:
    """Call `then` once the networks are here; never, if the user declines."""
    if not weights.missing(networks):
        then()
        return
    dialog = DeepDialog(session, parent, networks)
    dialog.accepted.connect(then)
    dialog.open()


def _use_folder(folder: Path, networks: Sequence[str], observer: Observer) -> None:
    weights.use_folder(folder, observer)
    weights.require(networks)


class DeepDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, networks: Sequence[str]) -> None:
        super().__init__(parent, "Deep cues need a pretrained network")
        self._networks, missing = networks, weights.missing(networks)
        self._download = JobSlot(session.jobs, self)
        self._download.progressed.connect(self._progressed)
        self.rejected.connect(self._download.cancel)
        self._megabytes = sum(backbone.download_bytes for backbone in missing) // 10**6
        text = "\n\n".join(f"{b.title} ({b.download_bytes // 10**6:,} MB). {b.measures}" for b in missing) + (
            "\n\nIt is downloaded once from Hugging Face and runs on this computer. "
            "None of your pictures is sent anywhere."
        )
        self.bar = named(QProgressBar(maximum=1000, textVisible=False), "Download")
        self.bar.setVisible(False)
        self.state = label(role="muted", wrap=True)
        for widget in (label(text, wrap=True), self.bar, self.state):
            self.body.addWidget(widget)
        self.folder_button = button("Use a folder…", self._browse, f"A folder that holds its {FILE}.")
        self.download_button = button(
            f"Download {self._megabytes:,} MB",
            partial(self._run, partial(weights.obtain, networks)),
            primary=True,
        )
        self.add_buttons(self.folder_button, None, button("Cancel", self.reject), self.download_button)

    def _browse(self) -> None:
        if folder := ask_folder(self, f"Choose the folder that holds {FILE}"):
            self._run(partial(_use_folder, folder, self._networks))

    def _run(self, work: Callable[[Observer], object]) -> None:
        self._download.start(
            "Fetching the network", work, lambda _: self.accept(), on_error=self._failed, quiet=True
        )
        self._show("Starting…", busy=True)

    def _progressed(self, progress: Progress) -> None:
        self.bar.setValue(round(1000 * progress.fraction))
        self.state.setText(f"{round(progress.fraction * self._megabytes):,} of {self._megabytes:,} MB")

    def _failed(self, message: str) -> None:
        self._show(message, busy=False)

    def _show(self, text: str, busy: bool) -> None:
        self.state.setText(text)
        restyle(self.state, role="muted" if busy else "error")
        self.bar.setVisible(busy)
        self.folder_button.setEnabled(not busy)
        self.download_button.setEnabled(not busy)

"""A pretrained network, and where its file of weights lies."""

import hashlib
import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.folders import data_folder

FILE = "model.safetensors"


def installed(*packages: str) -> bool:
    """Whether the packages that every network needs are there, and these too."""
    return all(map(find_spec, ("onnx", "onnxruntime", "safetensors", "huggingface_hub", *packages)))


@dataclass(frozen=True)
class Backbone:
    name: str
    title: str
    measures: str  # a sentence for the user
    version: int  # raised whenever its features change
    repository: str  # on Hugging Face
    revision: str
    sha256: str  # saved models and stored features mean something only with these very weights
    download_bytes: int
    filename: str = FILE  # in the repository
    needs: tuple[str, ...] = ()  # names of the backbones whose files it also reads
    packages: tuple[str, ...] = ()  # that it needs and the other networks do not

    def places(self) -> list[Path]:
        """Where the weights may lie. New ones go to the first."""
        from huggingface_hub.constants import HF_HUB_CACHE

        hub = Path(HF_HUB_CACHE, "models--" + self.repository.replace("/", "--"), "snapshots", self.revision)
        chosen = os.environ.get("ATTRSTUDIO_WEIGHTS")
        own = Path(chosen or data_folder(), self.repository.split("/")[1])
        folders = (
            [own, Path(chosen), hub] if chosen else [hub, own] if os.environ.get("HF_HOME") else [own, hub]
        )
        return [folder / self.filename for folder in folders]

    def has_size(self, path: Path) -> bool:
        return os.path.isfile(path) and path.stat().st_size == self.download_bytes  # noqa: PTH113 (never raises)

    def has_hash(self, path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256

    def file(self) -> Path:
        """The weights on this disk, judged by their size alone."""
        if not installed(*self.packages):
            raise AttrstudioError(
                'Deep cues need more packages. In the source folder, run: pip install ".[deep]"'
            )
        for path in filter(self.has_size, self.places()):
            return path
        raise AttrstudioError(
            f"Deep cues need the weights of {self.title}, which have not been downloaded yet."
        )

    def verified_file(self) -> Path:
        if not self.has_hash(path := self.file()):
            raise AttrstudioError(
                f"{path} is damaged, or is not {self.repository}. Delete it to download it again."
            )
        return path

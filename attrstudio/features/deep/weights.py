"""Get the network's weights, once: from Hugging Face, or from a folder."""

import hashlib
import os
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.folders import data_folder
from attrstudio.base.jobs import Observer, Progress, ignore
from attrstudio.base.storage import atomic_file

REPOSITORY, FILE = "facebook/dinov2-small", "model.safetensors"
DOWNLOAD_BYTES = 88_249_960
# Saved models and cached features mean something only with these very weights.
_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
_CHUNK = 2**18


def installed() -> bool:
    return all(map(find_spec, ("onnx", "onnxruntime", "safetensors")))


def path() -> Path:
    return Path(os.environ.get("ATTRSTUDIO_WEIGHTS") or data_folder() / "dinov2-small") / FILE


def ready() -> bool:
    return installed() and path().is_file()


def require() -> None:
    if not installed():
        raise AttrstudioError(
            'Deep cues need more packages. In the source folder, run: pip install ".[deep]"'
        )
    if not ready():
        raise AttrstudioError("Deep cues need the network's weights, which have not been downloaded yet.")


def verify() -> None:
    require()
    with path().open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != _SHA256:
            raise AttrstudioError(
                f"{path()} is damaged, or is not {REPOSITORY}. Delete it to download it again."
            )


def ensure(observer: Observer = ignore) -> None:
    """Download the weights unless they are here."""
    if installed() and not ready():
        import httpx

        url = f"{os.environ.get('HF_ENDPOINT', 'https://huggingface.co')}/{REPOSITORY}/resolve/main/{FILE}"
        observer(Progress("Downloading the network", 0.0))
        try:
            with httpx.stream("GET", url, follow_redirects=True, timeout=30) as reply:
                _store(reply.raise_for_status().iter_bytes(_CHUNK), "The download", observer)
        except httpx.HTTPError as error:
            cause = (
                f"HTTP {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else error
            )
            raise AttrstudioError(
                f"Cannot download {REPOSITORY} from Hugging Face ({cause}). Check the connection, or put its "
                f"{FILE} in {path().parent}. Everything but deep cues works without it."
            ) from error
    require()


def use_folder(folder: Path, observer: Observer = ignore) -> None:
    """Copy the weights from a folder that holds the repository's files."""
    try:
        with (folder / FILE).open("rb") as file:
            _store(iter(lambda: file.read(_CHUNK), b""), str(folder / FILE), observer)
    except OSError as error:
        raise AttrstudioError(f"Cannot read {FILE} of {REPOSITORY} in {folder}: {error.strerror}.") from error


def _store(chunks: Iterable[bytes], source: str, observer: Observer) -> None:
    digest, size = hashlib.sha256(), 0
    with atomic_file(path()) as file:
        for chunk in chunks:
            size += file.write(chunk)
            digest.update(chunk)
            if size > DOWNLOAD_BYTES:
                break
            megabytes = size // 10**6, DOWNLOAD_BYTES // 10**6
            observer(Progress("Fetching the network, MB", size / DOWNLOAD_BYTES, *megabytes))
        if digest.hexdigest() != _SHA256:
            raise AttrstudioError(f"{source} is damaged, or is not the weights of {REPOSITORY}.")

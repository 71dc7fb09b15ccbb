"""Obtain the networks' weights, once: from Hugging Face, or from a folder."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import IO

from attrstudio.base.atomic import atomic_file
from attrstudio.base.connection import why_no_client, why_no_connection
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, Progress, ignore, span
from attrstudio.features.networks.backbone import FILE, Backbone, installed
from attrstudio.features.networks.registry import BACKBONES

_CHUNK = 2**18


class _WrongWeights(AttrstudioError):
    """A file's hash is not the network's."""


def _backbones(names: Iterable[str]) -> list[Backbone]:
    try:
        needed = (each for name in names for each in (*BACKBONES[name].needs, name))
        return [BACKBONES[name] for name in dict.fromkeys(needed)]
    except KeyError as error:
        raise AttrstudioError(f"This attrstudio has no network named {error}. Please upgrade.") from error


def missing(names: Iterable[str]) -> tuple[Backbone, ...]:
    """Those that cannot run yet, for lack of weights or packages. Opens no file and no connection."""
    return tuple(
        b for b in _backbones(names) if not (installed(*b.packages) and any(map(b.has_size, b.places())))
    )


def require(names: Iterable[str]) -> None:
    for backbone in _backbones(names):
        backbone.file()


def obtain(names: Iterable[str], observer: Observer = ignore) -> None:
    """Download what is missing. A download that was cancelled or cut off goes on where it stopped."""
    for backbone, part in _shares(missing(names), observer):
        if installed(*backbone.packages):
            _download(backbone, part)
        backbone.file()


def use_folder(folder: Path, observer: Observer = ignore) -> tuple[Backbone, ...]:
    """Copy whichever networks' weights lie in the folder or below it, and return those networks."""
    if not installed():
        require(BACKBONES)
    try:
        files = sorted([*folder.rglob("*.safetensors"), *folder.rglob("*.json")])
        candidates = {b: paths for b in BACKBONES.values() if (paths := list(filter(b.has_size, files)))}
        taken = tuple(
            backbone
            for backbone, part in _shares(tuple(candidates), observer)
            if _copy_first_right(backbone, candidates[backbone], part)
        )
    except OSError as error:
        raise AttrstudioError(f"Cannot read {error.filename or folder}: {error.strerror}.") from error
    if taken:
        return taken
    for backbone, paths in candidates.items():
        raise _wrong(paths[0], backbone)
    repositories = " or ".join(dict.fromkeys(backbone.repository for backbone in BACKBONES.values()))
    raise AttrstudioError(f"{folder} has no {FILE} of {repositories}.")


def _shares(backbones: tuple[Backbone, ...], observer: Observer) -> Iterator[tuple[Backbone, Observer]]:
    done, total = 0, sum(backbone.download_bytes for backbone in backbones)
    for backbone in backbones:
        yield backbone, span(observer, done / total, (done := done + backbone.download_bytes) / total)


def _progress(verb: str, backbone: Backbone, size: int) -> Progress:
    total = backbone.download_bytes
    return Progress(f"{verb} {backbone.title}, MB", min(size / total, 1), size // 10**6, total // 10**6)


def _wrong(source: Path | str, backbone: Backbone) -> _WrongWeights:
    return _WrongWeights(f"{source} is damaged, or is not the weights of {backbone.repository}.")


def _copy_first_right(backbone: Backbone, paths: list[Path], observer: Observer) -> bool:
    """A fine-tuned network has the very same size, so only the hash tells."""
    for index, path in enumerate(paths):
        digest, part = hashlib.sha256(), span(observer, index / len(paths), (index + 1) / len(paths))
        with suppress(_WrongWeights), path.open("rb") as source, atomic_file(backbone.places()[0]) as file:
            while chunk := source.read(16 * _CHUNK):
                file.write(chunk)
                digest.update(chunk)
                part(_progress("Copying", backbone, file.tell()))
            if digest.hexdigest() != backbone.sha256:
                raise _wrong(path, backbone)
            return True
    return False


def _download(backbone: Backbone, observer: Observer) -> None:
    from huggingface_hub import constants
    from huggingface_hub.utils import WeakFileLock

    if constants.HF_HUB_OFFLINE:
        raise _no_download(backbone, "HF_HUB_OFFLINE has switched on offline mode.")
    target = backbone.places()[0]
    partial = target.with_suffix(".partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with WeakFileLock(target.with_suffix(".lock"), timeout=0.2):
            with partial.open("ab") as file:
                observer(_progress("Downloading", backbone, start := file.tell()))
                for size in _append_rest(backbone, file) if start < backbone.download_bytes else ():
                    observer(_progress("Downloading", backbone, max(size, start)))
            if not backbone.has_hash(partial):
                partial.unlink()
                raise _wrong("The download", backbone)
            partial.replace(target)
    except TimeoutError as error:
        raise AttrstudioError(
            f"Another attrstudio is downloading {backbone.title}. Let it finish."
        ) from error
    except OSError as error:
        raise AttrstudioError(f"Cannot write {target}: {error.strerror}.") from error


def _append_rest(backbone: Backbone, file: IO[bytes]) -> Iterator[int]:
    """Yields the file's size as it grows. `hf_hub_download` cannot serve: it deletes an unfinished file."""
    from huggingface_hub import get_session, hf_hub_url

    try:
        client = get_session()
    except Exception as error:  # the client's errors differ between versions of huggingface_hub
        raise _no_download(backbone, why_no_client(error)) from error
    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None  # the library reads it only on import
    url = hf_hub_url(backbone.repository, backbone.filename, revision=backbone.revision, endpoint=endpoint)
    size, total = file.tell(), backbone.download_bytes
    headers = {"Range": f"bytes={size}-", "Accept-Encoding": "identity"}
    try:
        with client.stream("GET", url, headers=headers, timeout=30) as reply:
            if not reply.is_success:
                raise _no_download(backbone, f"It answers HTTP {reply.status_code}.")
            if reply.status_code != HTTPStatus.PARTIAL_CONTENT:
                if int(reply.headers.get("Content-Length", total)) != total:
                    raise _no_download(
                        backbone, "The reply is some other file. Does this network need a login?"
                    )
                size = file.truncate(0)
            for chunk in reply.iter_bytes(_CHUNK):
                yield (size := size + file.write(chunk))
                if size > total:
                    return
    except (AttrstudioError, OSError):  # the client wraps the network's own, so an OSError is the disk's
        raise
    except Exception as error:
        raise _no_download(backbone, why_no_connection(error)) from error


def _no_download(backbone: Backbone, why: str) -> AttrstudioError:
    return AttrstudioError(
        f"Cannot download {backbone.repository} from Hugging Face. {why} Try again, "
        f"or put its {backbone.filename} in {backbone.places()[0].parent}. "
        "Everything but deep cues works without it."
    )

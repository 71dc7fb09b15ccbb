"""Obtain the networks' weights, once: from Hugging Face, or from a folder."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, Progress, ignore, span
from attrstudio.base.storage import atomic_file
from attrstudio.features.networks.backbone import FILE, Backbone, installed
from attrstudio.features.networks.registry import BACKBONES

_CHUNK = 2**18


def _backbones(names: Iterable[str]) -> list[Backbone]:
    try:
        return [BACKBONES[name] for name in dict.fromkeys(names)]
    except KeyError as error:
        raise AttrstudioError(f"This attrstudio has no network named {error}. Please upgrade.") from error


def missing(names: Iterable[str]) -> tuple[Backbone, ...]:
    """Those that cannot run yet, for lack of weights or packages. Opens no file and no connection."""
    return tuple(b for b in _backbones(names) if not (installed() and any(map(b.has_size, b.places()))))


def require(names: Iterable[str]) -> None:
    for backbone in _backbones(names):
        backbone.file()


def obtain(names: Iterable[str], observer: Observer = ignore) -> None:
    """Download what is missing. A download that was cancelled or cut off goes on where it stopped."""
    for backbone, part in _shares(missing(names), observer):
        if installed():
            _download(backbone, part)
        backbone.file()


def use_folder(folder: Path, observer: Observer = ignore) -> tuple[Backbone, ...]:
    """Copy whichever networks' weights lie in the folder or below it, and return those networks."""
    if not installed():
        require(BACKBONES)
    try:
        files = sorted(folder.rglob("*.safetensors"))
        found = {b: path for b in BACKBONES.values() for path in files if b.has_size(path)}
        for backbone, part in _shares(tuple(found), observer):
            _copy(backbone, found[backbone], part)
    except OSError as error:
        raise AttrstudioError(f"Cannot read {error.filename or folder}: {error.strerror}.") from error
    if not found:
        raise AttrstudioError(
            f"{folder} has no {FILE} of {' or '.join(b.repository for b in BACKBONES.values())}."
        )
    return tuple(found)


def _shares(backbones: tuple[Backbone, ...], observer: Observer) -> Iterator[tuple[Backbone, Observer]]:
    done, total = 0, sum(backbone.download_bytes for backbone in backbones)
    for backbone in backbones:
        yield backbone, span(observer, done / total, (done := done + backbone.download_bytes) / total)


def _progress(verb: str, backbone: Backbone, size: int) -> Progress:
    total = backbone.download_bytes
    return Progress(f"{verb} {backbone.title}, MB", min(size / total, 1), size // 10**6, total // 10**6)


def _copy(backbone: Backbone, path: Path, observer: Observer) -> None:
    digest = hashlib.sha256()
    with path.open("rb") as source, atomic_file(backbone.places()[0]) as file:
        while chunk := source.read(16 * _CHUNK):
            file.write(chunk)
            digest.update(chunk)
            observer(_progress("Copying", backbone, file.tell()))
        if digest.hexdigest() != backbone.sha256:
            raise AttrstudioError(f"{path} is damaged, or is not the weights of {backbone.repository}.")


def _download(backbone: Backbone, observer: Observer) -> None:
    target = backbone.places()[0]
    partial = target.with_suffix(".partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("ab") as file:
            observer(_progress("Downloading", backbone, start := file.tell()))
            for size in _append_rest(backbone, file) if start < backbone.download_bytes else ():
                observer(_progress("Downloading", backbone, max(size, start)))
        if not backbone.has_hash(partial):
            partial.unlink()
            raise AttrstudioError(f"The download is damaged, or is not the weights of {backbone.repository}.")
        partial.replace(target)
    except OSError as error:
        raise AttrstudioError(f"Cannot write {target}: {error.strerror}.") from error


def _append_rest(backbone: Backbone, file: IO[bytes]) -> Iterator[int]:
    """Yields the file's size as it grows. `hf_hub_download` cannot serve: it deletes an unfinished file."""
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.utils import build_hf_headers

    url = hf_hub_url(backbone.repository, FILE, revision=backbone.revision)
    headers = build_hf_headers() | {"Range": f"bytes={file.tell()}-"}
    try:
        with get_session().stream("GET", url, headers=headers, timeout=30) as reply:
            if not reply.is_success:
                raise ConnectionError(f"HTTP {reply.status_code}")
            size = file.tell() if reply.status_code == 206 else file.truncate(0)
            for chunk in reply.iter_bytes(_CHUNK):
                yield (size := size + file.write(chunk))
                if size > backbone.download_bytes:
                    return
    except Exception as error:  # the client's errors differ between versions of huggingface_hub
        raise AttrstudioError(
            f"Cannot download {backbone.repository} from Hugging Face ({error}). Try again, or put its "
            f"{FILE} in {backbone.places()[0].parent}. Everything but deep cues works without it."
        ) from error

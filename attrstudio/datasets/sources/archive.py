"""Unpack a zip, within limits and only inside its own folder."""

import hashlib
import lzma
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from attrstudio.base.atomic import atomic_file, clear_partial_files
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, Progress
from attrstudio.datasets.sources.files import Parts
from attrstudio.images.find import is_hidden

MAX_BYTES = 20 * 10**9  # unpacked
MAX_FILES = 200_000
_MAX_RATIO, _RATIO_FROM_BYTES = 100, 500 * 10**6  # pictures hardly shrink in a zip
_CURE = "If you trust it, unpack it yourself and open the folder."
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError)


@contextmanager
def unpacked(path: Path, parent: Path, observer: Observer) -> Iterator[Path]:
    """A folder in `parent` with the zip's files. It lasts, unless it is new and the block fails.

    The same contents always get the same folder, where only missing files are written again.
    """
    with _opened(path) as archive:
        members = _members(archive, path)
        listing = repr([(parts, member.CRC, member.file_size) for parts, member in members.items()])
        folder = parent.absolute() / hashlib.sha256(listing.encode()).hexdigest()[:16]
        new = not folder.exists()
    try:
        with _opened(path) as archive:
            _unpack(archive, {folder.joinpath(*p): m for p, m in members.items()}, folder, observer)
        yield folder
    except BaseException:
        if new:
            shutil.rmtree(folder, ignore_errors=True)
        raise


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except _DAMAGE as error:
        raise AttrstudioError(f"{path} is damaged, cut off or not a zip: {error}.") from error
    except OSError as error:
        raise AttrstudioError(f"Cannot unpack {path}: {error.strerror or error}.") from error


def _members(archive: zipfile.ZipFile, path: Path) -> dict[Parts, zipfile.ZipInfo]:
    """The files to unpack, once the list of contents has shown the whole archive to be harmless."""
    members: dict[Parts, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        name = _name(member).replace("\\", "/")
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if name.startswith("/") or ".." in parts or any(re.match("[A-Za-z]:", part) for part in parts):
            raise AttrstudioError(f"{path} is refused: the path {name!r} in it leaves its folder.")
        if stat.S_ISLNK(member.external_attr >> 16):
            raise AttrstudioError(f"{path} is refused: {name!r} in it is a link. {_CURE}")
        if member.flag_bits & 1:
            raise AttrstudioError(f"{path} needs a password. Unpack it yourself and open the folder.")
        wanted = parts and not name.endswith("/") and not any(map(is_hidden, parts))
        if wanted and members.setdefault(parts, member) is not member:
            raise AttrstudioError(f"{path} is refused: it holds two files named {name!r}.")
    size = sum(member.file_size for member in members.values())
    if len(members) > MAX_FILES:
        raise AttrstudioError(f"{path} holds {len(members):,} files; the limit is {MAX_FILES:,}. {_CURE}")
    limit = min(MAX_BYTES, max(_RATIO_FROM_BYTES, _MAX_RATIO * path.stat().st_size))
    if size > limit:
        raise AttrstudioError(
            f"{path} would unpack to {size // 10**6:,} MB; the limit for it is {limit // 10**6:,} MB. {_CURE}"
        )
    return members


def _name(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 without the flag that says so."""
    if not member.flag_bits & 0x800:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _unpack(
    archive: zipfile.ZipFile, members: dict[Path, zipfile.ZipInfo], folder: Path, observer: Observer
) -> None:
    """`zipfile` stops each file at its listed size, and then fails its checksum, so the limits hold."""
    folder.mkdir(parents=True, exist_ok=True)
    for place in {target.parent for target in members}:
        clear_partial_files(place)
    missing = {target: member for target, member in members.items() if not target.exists()}
    total, done = sum(member.file_size for member in missing.values()), 0
    if total > shutil.disk_usage(folder).free:
        raise AttrstudioError(f"Unpacking needs {total // 10**6:,} MB, and {folder.parent} has less room.")
    for number, (target, member) in enumerate(missing.items()):
        if target.exists():
            raise AttrstudioError(f"The zip has two files that this disk cannot tell apart: {target.name}.")
        with archive.open(member) as packed, atomic_file(target, durable=False) as file:
            while block := packed.read(2**20):
                done += file.write(block)
                observer(Progress("Unpacking", done / total, number, len(missing)))

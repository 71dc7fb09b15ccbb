"""The container of our own files: a ZIP of versioned JSON and NumPy arrays."""

import io
import math
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import IO, Annotated, Any, Generic, TypeVar

import msgspec
import numpy as np

from attrstudio.base.atomic import atomic_file, holds_nothing
from attrstudio.base.errors import AttrstudioError, DamagedFile

T = TypeVar("T")


@dataclass(frozen=True)
class _Header:
    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


@dataclass(frozen=True)
class FileFormat(Generic[T]):
    """Saves and loads a tree of dataclasses and arrays, checked against its annotations.

    Each upgrade takes the plain JSON tree of one version and returns that of the next, from version 1 on.
    In that tree an array is the name of its entry. After the upgrades, no field may be missing or unknown.
    """

    name: str  # as messages say it: "attribute model"
    content: type[T]
    upgrades: tuple[Callable[[Any], Any], ...] = ()
    limit: int = 256 * 2**20  # bytes, unpacked

    @property
    def version(self) -> int:
        return 1 + len(self.upgrades)

    def save(self, value: T, path: Path) -> None:
        with atomic_file(path) as file:
            self.write(value, file)

    def is_kind_of(self, path: Path) -> bool:
        """Whether the file says that it is one of these, of any version."""
        with suppress(AttrstudioError), self.opened(path) as file, zipfile.ZipFile(file) as archive:
            self._check_size(archive.getinfo("format.json").file_size, path)
            header = msgspec.json.decode(archive.read("format.json"), type=_Header)
            return header.format == f"attrstudio {self.name}"
        return False

    def check_replaceable(self, path: Path) -> None:
        """A mistyped name must not cost a picture, a table or a model of another kind."""
        if not (holds_nothing(path) or (path.is_file() and self.is_kind_of(path))):
            raise AttrstudioError(f"{path} exists, and is no attrstudio {self.name}. Choose another name.")

    def write(self, value: T, file: IO[bytes]) -> None:
        entries: dict[str, bytes] = {}
        # An array that the tree holds many times is stored once. Keeping it keeps its id from being reused.
        stored: dict[int, tuple[str, np.ndarray]] = {}

        def encode(item: object) -> object:
            if isinstance(item, np.generic):
                return item.item()
            if not isinstance(item, np.ndarray):
                raise NotImplementedError(f"cannot store a {type(item).__name__}")
            if id(item) not in stored:
                stored[id(item)] = f"arrays/{len(stored)}.npy", item
                buffer = io.BytesIO()
                np.save(buffer, item, allow_pickle=False)
                entries[stored[id(item)][0]] = buffer.getvalue()
            return stored[id(item)][0]

        content = msgspec.json.encode(value, enc_hook=encode)
        header = msgspec.json.encode(_Header(f"attrstudio {self.name}", self.version))
        entries = {"format.json": header, "content.json": content} | entries
        if sum(map(len, entries.values())) > self.limit:
            raise AttrstudioError(f"The {self.name} would be over the limit of {self.limit >> 20} MB.")
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in entries.items():
                # A ZipInfo has a fixed date, so equal contents give equal files.
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)

    def load(self, path: Path) -> T:
        with self.opened(path) as file, zipfile.ZipFile(file) as archive:
            self._check_size(sum(entry.file_size for entry in archive.infolist()), path)
            array = cache(lambda _, name: _parse_array(archive.read(name)))
            return self.decode(archive.read("format.json"), archive.read("content.json"), path, array)

    @contextmanager
    def opened(self, path: Path) -> Iterator[IO[bytes]]:
        """The file, if it is within the limit. Any failure while it is open is reported as damage."""
        try:
            file = path.open("rb")
        except OSError as error:
            raise AttrstudioError(f"Cannot open {path}: {error.strerror}.") from error
        try:
            with file:
                self._check_size(os.fstat(file.fileno()).st_size, path)
                yield file
        except AttrstudioError:
            raise
        except MemoryError as error:
            raise AttrstudioError(f"There is not enough memory to open {path}.") from error
        except Exception as error:  # ZIP, JSON and NumPy each have many ways to report damage
            cause = f": {error}" if isinstance(error, msgspec.MsgspecError) else ""
            raise DamagedFile(f"{path} is damaged, or is no attrstudio {self.name}{cause}.") from error

    def decode(self, header: bytes, content: bytes, path: Path, array: Callable | None = None) -> T:
        """The value in JSON of any version so far. `array` gives the array for a type and an entry's name."""
        saved = msgspec.json.decode(header, type=_Header)
        if saved.format != f"attrstudio {self.name}":
            raise AttrstudioError(f"{path} is an {saved.format}, not an attrstudio {self.name}.")
        if saved.version > self.version:
            raise AttrstudioError(f"{path} was saved by a newer attrstudio. Please upgrade to open it.")
        for upgrade in self.upgrades[saved.version - 1 :]:
            content = msgspec.json.encode(upgrade(msgspec.json.decode(content)))
        value = msgspec.json.decode(content, type=self.content, dec_hook=array)
        _check_fields(msgspec.json.decode(content), value, "$")
        return value

    def _check_size(self, size: int, path: Path) -> None:
        if size > self.limit:
            raise AttrstudioError(f"{path} is over the limit of {self.limit >> 20} MB for this kind of file.")


def _check_fields(tree: Any, value: Any, where: str) -> None:
    """msgspec would fill in defaults and drop unknown fields without a word."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
        if odd := sorted(tree.keys() ^ value.keys()):
            faults = (f"the field {name!r} is {'unknown' if name in tree else 'missing'}" for name in odd)
            raise msgspec.ValidationError(f"{' and '.join(faults)} at {where!r}")
    for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
        # Searching the JSON for an object is far quicker than walking through digests and points.
        if isinstance(item, dict) or (isinstance(item, list) and b"{" in msgspec.json.encode(item)):
            _check_fields(item, value[key], f"{where}.{key}")


def _parse_array(data: bytes) -> np.ndarray:
    file = io.BytesIO(data)
    np.lib.format.read_magic(file)
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    # NumPy allocates what the header claims before it reads.
    if math.prod(shape) * dtype.itemsize > len(data):
        raise ValueError("an array is shorter than its header says")
    return np.load(io.BytesIO(data), allow_pickle=False)

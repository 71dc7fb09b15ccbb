"""A picture is known by its content, wherever it lies."""

import hashlib
import io
import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from attrstudio.base.arrays import Array
from attrstudio.base.errors import UnreadableImage
from attrstudio.base.feature_store import FeatureStore, MemoryStore, user_store
from attrstudio.images import decode

MAX_FILE_BYTES = 2**30


@dataclass(frozen=True)
class Picture:
    """A cheap handle, equal to another of the same content. Its methods may raise `UnreadableImage`."""

    digest: str  # SHA-256 of the file
    path: Path = field(compare=False)  # just a name where `content` is set
    content: bytes | Array | None = field(default=None, compare=False, repr=False)  # a file or RGB pixels
    store: FeatureStore = field(default_factory=user_store, compare=False, repr=False)  # of its measurements

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "Picture":
        path = Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would rename links)
        try:
            status = path.stat()
            if status.st_size > MAX_FILE_BYTES:
                raise UnreadableImage(path, f"over the limit of {MAX_FILE_BYTES >> 20} MB")
            return cls(_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns), path)
        except OSError as error:
            raise UnreadableImage(path, str(error.strerror).lower()) from error

    @classmethod
    def from_pixels(cls, rgb: Array, name: str, store: FeatureStore | None = None) -> "Picture":
        """Without a store, its measurements last only as long as it does."""
        rgb = np.ascontiguousarray(rgb, np.uint8)
        digest = hashlib.sha256(str(rgb.shape).encode())
        digest.update(rgb.data)
        return cls(digest.hexdigest(), Path(name), rgb, store or MemoryStore())

    @property
    def name(self) -> str:
        return self.path.name

    def pixels(self, long_side: int | None = None) -> Array:
        """Upright 8-bit sRGB, at full size or shrunk to at most `long_side`."""
        if not isinstance(self.content, np.ndarray):
            return decode.decode(self._source(), long_side)
        if not long_side or max(self.content.shape[:2]) <= long_side:
            return self.content
        size = decode.fitted(self.size(), long_side)
        return np.array(Image.fromarray(self.content).resize(size, Image.Resampling.BOX))

    def size(self) -> tuple[int, int]:
        """Upright width and height."""
        if isinstance(self.content, np.ndarray):
            return self.content.shape[1], self.content.shape[0]
        return decode.upright_size(self._source())

    def opened(self) -> AbstractContextManager[Image.Image]:
        """Its file as it was written. A picture that is not simply a file's gives its pixels."""
        if isinstance(self.content, np.ndarray) or type(self) is not Picture:
            return nullcontext(Image.fromarray(self.pixels()))
        return decode.opened(self._source())

    def portable(self) -> "Picture":
        """The same picture with its file's bytes, for a machine that cannot see our disk."""
        if self.content is not None:
            return self
        try:
            return replace(self, content=self.path.read_bytes())
        except OSError:
            return self  # whoever decodes it reports why

    def _source(self) -> decode.Source:
        if isinstance(self.content, bytes):
            return io.BytesIO(self.content)
        # Otherwise another picture's measurements would be stored under this digest.
        if Picture.from_file(self.path) != self:
            raise UnreadableImage(self.path, "changed since it was added")
        return self.path


@lru_cache(maxsize=50_000)
def _digest(path: Path, *signature: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""A picture with an edit, which is made only when its pixels are asked for."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from attrstudio.attributes.shortcuts.views import FULL_SIDE, at_most, size_of
from attrstudio.base.arrays import Array
from attrstudio.images.decode import fitted
from attrstudio.images.picture import Picture

_VERSION = 1  # raise it when an edit's pixels change, since measurements are stored under the digest


class Edit(ABC):
    """A frozen dataclass of numbers and arrays, which say all that it does."""

    @abstractmethod
    def apply(self, rgb: Array) -> Array:
        """From height × width × 3 uint8 pixels to new ones."""

    def size_after(self, size: tuple[int, int]) -> tuple[int, int]:
        return size


@dataclass(frozen=True)
class Crop(Edit):
    """What is cut from each side, as a share of the width or the height."""

    left: float
    top: float
    right: float
    bottom: float

    def _box(self, size: tuple[int, int]) -> tuple[int, int, int, int]:
        width, height = size
        left, top = min(round(self.left * width), width - 1), min(round(self.top * height), height - 1)
        right, bottom = width - round(self.right * width), height - round(self.bottom * height)
        return left, top, max(right, left + 1), max(bottom, top + 1)

    def apply(self, rgb: Array) -> Array:
        left, top, right, bottom = self._box(size_of(rgb))
        return np.ascontiguousarray(rgb[top:bottom, left:right])

    def size_after(self, size: tuple[int, int]) -> tuple[int, int]:
        left, top, right, bottom = self._box(size)
        return right - left, bottom - top


@dataclass(frozen=True, kw_only=True)
class EditedPicture(Picture):
    """At most FULL_SIDE long. Its path is the original's, whose file is only ever read."""

    original: Picture = field(compare=False, repr=False)
    edit: Edit = field(compare=False, repr=False)

    def pixels(self, long_side: int | None = None) -> Array:
        return at_most(self.edit.apply(self.original.pixels(FULL_SIDE)), long_side or FULL_SIDE)

    def size(self) -> tuple[int, int]:
        size = self.original.size()
        return self.edit.size_after(fitted(size, min(max(size), FULL_SIDE)))

    def portable(self) -> "EditedPicture":
        return replace(self, original=self.original.portable())


def edited(picture: Picture, edit: Edit) -> EditedPicture:
    digest = hashlib.sha256(f"{picture.digest} {type(edit).__name__} {_VERSION}".encode())
    for value in map(np.asarray, vars(edit).values()):
        digest.update(str(value.shape).encode() + value.tobytes())
    return EditedPicture(digest.hexdigest(), picture.path, None, picture.store, original=picture, edit=edit)


def unedited(picture: Picture) -> Picture:
    return unedited(picture.original) if isinstance(picture, EditedPicture) else picture

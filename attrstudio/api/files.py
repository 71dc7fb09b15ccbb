"""How the public classes take paths, and tell of the files that they cannot use."""

import os
import warnings
from collections.abc import Iterable

from attrstudio.images.find import Skipped, require_pictures
from attrstudio.images.picture import Picture

PathLike = str | os.PathLike[str]


def pictures_in(paths: PathLike | Iterable[PathLike]) -> tuple[Picture, ...]:
    return require_pictures([paths] if isinstance(paths, str | os.PathLike) else list(paths), warn_of)


def warn_of(skipped: Iterable[Skipped]) -> None:
    for item in skipped:
        warnings.warn(item.sentence, stacklevel=3)

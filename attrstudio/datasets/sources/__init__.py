"""Read a labelled set from what people have: class folders, a zip, or a file of labels."""

import os
from pathlib import Path

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.datasets.sources.files import children, walk
from attrstudio.datasets.sources.folders import folder_labels
from attrstudio.datasets.sources.source import Source, SourceFile
from attrstudio.images.find import identify
from attrstudio.images.picture import Picture

__all__ = ["Source", "SourceFile", "is_source", "read_source"]


def is_source(path: Path) -> bool:
    """Whether it looks like a labelled set, judged by names and without reading a picture."""
    return path.is_dir() and len(children(path)[0]) > 1


def read_source(
    path: str | os.PathLike[str], observer: Observer = ignore, unpack_to: Path | None = None
) -> Source:
    """A zip is unpacked to a folder inside `unpack_to`, or else inside the user's data folder."""
    root = Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would rename links)
    paths = list(walk(root))
    found = list(counted(map(identify, paths), len(paths), "Finding pictures", observer))
    folders = [each.path.parent.relative_to(root).parts for each in found if isinstance(each, Picture)]
    labels = folder_labels(folders)
    pairs: list[tuple[SourceFile, Picture | None]] = []
    for file, each in zip(paths, found, strict=True):
        relative = file.relative_to(root)
        label, split = labels.get(relative.parent.parts, ("", ""))
        if isinstance(each, Picture):
            pairs.append((SourceFile(relative.as_posix(), label, split, each.digest), each))
        else:
            pairs.append((SourceFile(relative.as_posix(), label, split, "", each.reason), None))
    source = Source.from_pairs(root.name, pairs)
    if len(source.labelled.classes) < 2:
        raise AttrstudioError(f"{path} needs a folder of pictures for each class, and at least two classes.")
    return source

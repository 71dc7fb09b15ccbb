import numpy as np

from attrstudio.images.output import save_pixels
from attrstudio.images.picture import Picture


def plain(path, seed):
    """A small picture that no other seed gives."""
    save_pixels(np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8), path)
    return Picture.from_file(path)


def folder_of(folder, count, first=0):
    return [plain(folder / f"{index}.png", first + index) for index in range(count)]


def digests(pictures):
    return tuple(picture.digest for picture in pictures)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

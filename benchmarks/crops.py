"""Large sets for the benchmarks: random crops of a few photos, so that every file differs."""

from pathlib import Path

import numpy as np

from attrstudio.images.find import find_pictures
from attrstudio.images.output import save_pixels


def write_crops(source: Path, target: Path, count: int) -> None:
    """Both folders hold positive/ and negative/. Files that are there already are kept."""
    for side in ("positive", "negative"):
        photos = [picture.pixels() for picture in find_pictures([source / side]).pictures]
        for index in range(count // 2):
            if not (path := target / side / f"{index:05}.jpg").exists():
                rng, photo = np.random.default_rng(index), photos[index % len(photos)]
                size = (np.array(photo.shape[:2]) * rng.uniform(0.6, 1, 2)).astype(int)
                top, left = (rng.uniform(0, 1, 2) * (photo.shape[:2] - size)).astype(int)
                save_pixels(photo[top : top + size[0], left : left + size[1]], path)

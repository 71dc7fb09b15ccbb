"""How the search for duplicates and look-alikes grows with the number of pictures.

    python -m benchmarks.duplicates DATA

The pictures are random crops of the JPEG photos below DATA/attributes. One in ten gets a copy
at half the size and JPEG quality 60. The cache starts empty, in a temporary folder.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.decode import decode
from attrstudio.images.picture import Picture
from attrstudio.review.review_set import describe_set


def crops(photos, count, folder):
    """The pictures, and the pairs of an original and its copy."""
    random = np.random.default_rng(count)
    pictures, pairs = [], []
    while len(pictures) < count:
        photo = photos[random.integers(len(photos))]
        size = np.array(photo.size) * random.uniform(0.4, 0.9, 2)
        corner = (photo.size - size) * random.random(2)
        crop = photo.crop((*corner, *(corner + size)))
        versions = [(crop, 90), (crop.reduce(2), 60)][: 1 + (random.random() < 0.1)]
        for image, quality in versions:
            image.save(path := folder / f"{count}-{len(pictures)}.jpg", quality=quality)
            pictures.append(Picture.from_file(path))
        pairs += [pictures[-2:]] * (len(versions) - 1)
    return pictures, pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    paths = sorted((parser.parse_args().data / "attributes").rglob("*.jpg"))
    photos = [Image.fromarray(decode(path, 320)) for path in paths]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ATTRSTUDIO_CACHE"] = folder
        describe_set(LabelledSet.binary(crops(photos, 5, Path(folder))[0], ()), False)  # compiles
        for count in (1000, 10_000):
            pictures, pairs = crops(photos, count, Path(folder))
            start, processor = time.perf_counter(), time.process_time()
            found = describe_set(LabelledSet.binary(pictures, ()), False)
            seconds, processor = time.perf_counter() - start, time.process_time() - processor
            paired = sum(found.entry(a.digest).original == found.entry(b.digest).original for a, b in pairs)
            print(
                f"{count} pictures: {seconds:.1f} s ({processor:.1f} s of processor time); "
                f"{paired} of {len(pairs)} copies found, {len(found.duplicates)} groups in all"
            )


if __name__ == "__main__":
    main()

"""How many copies are found, by kind, and how many other pictures are taken for copies.

    python -m benchmarks.duplicates DATA [--photos N]

Every second one of the JPEG photos below DATA/wide/photos gets one changed version, saved at quality 70.
Groups that join two of the photos are listed, to be looked at: some are true copies. `benchmarks.classes`
measures how the time grows.
"""

import argparse
import os
import tempfile
from collections import Counter, defaultdict
from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from attrstudio.features.duplicates import duplicate_groups
from attrstudio.images.decode import decode
from attrstudio.images.picture import Picture

RANDOM = np.random.default_rng(0)


def cropped(photo, least, most):
    size = np.array(photo.size) * RANDOM.uniform(least, most, 2)
    corner = (photo.size - size) * RANDOM.random(2)
    return photo.crop((*corner, *(corner + size)))


def recoloured(photo):
    red, green, blue = photo.split()
    return Image.merge("RGB", (blue, green, red))


CHANGES = {
    "halved": lambda photo: photo.reduce(2),
    "mirrored": ImageOps.mirror,
    "sides cropped to 85-97%": lambda photo: cropped(photo, 0.85, 0.97),
    "sides cropped to 70-85%": lambda photo: cropped(photo, 0.7, 0.85),
    "sides cropped to 55-70%": lambda photo: cropped(photo, 0.55, 0.7),
    "mirrored, 70-97%, halved": lambda photo: ImageOps.mirror(cropped(photo, 0.7, 0.97)).reduce(2),
    "red and blue swapped (no copy)": recoloured,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--photos", type=int, default=1400)
    options = parser.parse_args()
    paths = RANDOM.permutation(sorted((options.data / "wide/photos").glob("*.jpg")))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ATTRSTUDIO_CACHE"] = folder
        originals = [p for p in map(Picture.from_file, paths[: 2 * options.photos]) if min(p.size()) >= 100]
        originals, changed = originals[: options.photos], []
        for number, (original, kind) in enumerate(zip(originals[::2], cycle(CHANGES))):
            photo = Image.fromarray(decode(original.path, 640))
            if CHANGES[kind] is recoloured and np.abs(np.diff(np.int16(photo)[..., ::2])).mean() < 15:
                continue  # too grey to change
            CHANGES[kind](photo).save(path := Path(folder, f"{number}.jpg"), quality=70)
            changed.append((kind, original, Picture.from_file(path)))
        groups = duplicate_groups([*originals, *(version for _, _, version in changed)])
    tried = Counter(kind for kind, _, _ in changed)
    found = Counter(kind for kind, one, other in changed if groups[one.digest] == groups[other.digest])
    for kind in CHANGES:
        print(f"{kind}: {found[kind]} of {tried[kind]} taken for copies")
    members = defaultdict(list)
    for original in dict.fromkeys(originals):
        members[groups[original.digest]].append(original.name)
    joined = [names for names in members.values() if len(names) > 1]
    print(
        f"{len(joined)} groups among the {len(originals)} photos themselves", *map(" ".join, joined), sep="\n"
    )


if __name__ == "__main__":
    main()

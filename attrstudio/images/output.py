"""Write pictures under names that never collide."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from attrstudio.base.arrays import Array
from attrstudio.base.storage import atomic_file
from attrstudio.images.picture import Picture


def output_stem(picture: Picture) -> str:
    """A short name that is safe on any system, the same each time, and different for different inputs."""
    readable = re.sub(r"[^\w.-]+", "_", picture.path.stem)[:40].strip("._-") or "picture"
    return (
        f"{readable}-{hashlib.sha256(os.fsencode(picture.path) + picture.digest.encode()).hexdigest()[:10]}"
    )


def without_outputs(pictures: Iterable[Picture], *folders: Path) -> list[Picture]:
    """Results may be written inside the folder of pictures, and those of an earlier run are no input."""
    places = {Path(os.path.abspath(folder)) for folder in folders}  # noqa: PTH100 (as pictures' paths are)
    return [
        p for p in pictures if p.path.parent not in places or not re.search("-[0-9a-f]{10}$", p.path.stem)
    ]


def save_pixels(pixels: Array, path: Path) -> None:
    """Save RGB, grey or boolean (as 0 and 255) pixels, as JPEG or PNG by the suffix; floats as TIFF."""
    image = Image.fromarray(pixels.astype("uint8") * 255 if pixels.dtype == bool else pixels)
    with atomic_file(path, durable=False) as file:
        if path.suffix.lower() in (".jpg", ".jpeg"):
            image.save(file, "JPEG", quality=92)
        elif image.mode == "F":
            image.save(file, "TIFF", compression="tiff_adobe_deflate")
        else:
            image.save(file, "PNG", compress_level=1)

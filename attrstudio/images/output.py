"""Write pictures under names that never collide."""

import hashlib
import io
import os
import re
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from attrstudio.base.arrays import Array
from attrstudio.base.atomic import atomic_file
from attrstudio.images.picture import Picture


def readable_stem(path: Path) -> str:
    """A short name that is safe on any system."""
    return re.sub(r"[^\w.-]+", "_", path.stem)[:40].strip("._-") or "picture"


def stem_of(path: Path, digest: str) -> str:
    """A readable name that is the same each time, and different for different inputs."""
    return f"{readable_stem(path)}-{hashlib.sha256(os.fsencode(path) + digest.encode()).hexdigest()[:10]}"


def output_stem(picture: Picture) -> str:
    return stem_of(picture.path, picture.digest)


def has_output_stem(path: Path) -> bool:
    return bool(re.search("-[0-9a-f]{10}$", path.stem))


def is_output(path: Path, *folders: Path) -> bool:
    """Results may be written inside the folder of pictures, and those of an earlier run are no input."""
    places = (Path(os.path.abspath(folder)) for folder in folders)  # noqa: PTH100 (as pictures' paths are)
    return has_output_stem(path) and path.parent in places


def without_outputs(pictures: Iterable[Picture], *folders: Path) -> list[Picture]:
    return [picture for picture in pictures if not is_output(picture.path, *folders)]


def save_pixels(pixels: Array, path: Path) -> None:
    """Save RGB, grey or boolean (as 0 and 255) pixels, as JPEG or PNG by the suffix; floats as TIFF."""
    image = Image.fromarray(pixels.astype("uint8") * 255 if pixels.dtype == bool else pixels)
    # Given a real file, Pillow's encoders write to it themselves, and overlook a write that falls short.
    encoded = io.BytesIO()
    if path.suffix.lower() in (".jpg", ".jpeg"):
        image.save(encoded, "JPEG", quality=92)
    elif image.mode == "F":
        image.save(encoded, "TIFF", compression="tiff_adobe_deflate")
    else:
        image.save(encoded, "PNG", compress_level=1)
    with atomic_file(path, durable=False) as file:
        file.write(encoded.getbuffer())

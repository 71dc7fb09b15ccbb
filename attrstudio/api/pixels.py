"""Turn an array or a Pillow image into a picture. What could mean two things is refused."""

from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image

from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.images.decode import load_image, upright_rgb
from attrstudio.images.picture import Picture
from attrstudio.images.values import WideValues

_ROUNDING = 1e-3  # by which floats may overshoot 0 and 1


def picture_from_image(image: Image.Image, name: str) -> Picture:
    try:
        if not image.width * image.height:
            raise ValueError("it has no pixels")
        rgb = upright_rgb(image)
    except Exception as error:  # decoders raise all kinds
        raise UnreadableImage(name, f"the Pillow image is closed or damaged ({error})") from error
    # A file is shrunk while it is decoded, so only the file itself gives exactly the file's result.
    with suppress(UnreadableImage):
        if (file := getattr(image, "filename", "")) and np.array_equal(load_image(file), rgb):
            return Picture.from_file(file)
    return Picture.from_pixels(rgb, name)


def picture_from_array(given: Any, name: str) -> Picture:
    """From height × width, or height × width × 1, 3 (RGB) or 4 (RGBA). The values are copied."""
    values = np.asarray(given)
    if not values.size or values.ndim not in (2, 3) or values.shape[2:] not in ((), (1,), (3,), (4,)):
        hint = ""
        if values.size and values.ndim == 3:
            hint = " If the channels come first, move them last; if these are grey pictures, give a list."
        raise AttrstudioError(
            f"The shape of {name} is {values.shape}. It must be height × width, with or without a last axis "
            f"of 3 (RGB) or 4 (RGBA).{hint}"
        )
    levels = _as_bytes(values[..., 0] if values.shape[2:] == (1,) else values, name)
    return Picture.from_pixels(upright_rgb(Image.fromarray(levels)), name)


def _as_bytes(values: Array, name: str) -> Array:
    kind = values.dtype.kind
    if values.dtype == np.uint8:
        return values
    if kind == "b":
        return values.astype(np.uint8) * 255
    if kind not in "uif":
        raise AttrstudioError(f"The values of {name} are {values.dtype}, not numbers.")
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise AttrstudioError(f"The values of {name} include NaN or infinity.")
    sixteen_bits = kind == "u" and values.itemsize == 2
    if kind == "f" and low >= -_ROUNDING and high <= 1 + _ROUNDING:
        white = 1
    elif sixteen_bits and high > 255:
        channels = np.atleast_3d(values)  # of 10 to 16 bits, as in a file
        return np.asarray(WideValues(channels, {1: "L", 3: "RGB", 4: "RGBA"}[channels.shape[2]]).to_image())
    elif high == low == 0 or (not sixteen_bits and low >= 0 and 1 < high <= 255 and not (values % 1).any()):
        white = 255
    else:
        raise AttrstudioError(
            f"The values of {name} are {values.dtype} from {low:g} to {high:g}, so white is unclear. "
            "Give uint8 from 0 to 255, or floats from 0 to 1."
        )
    return np.clip(values.astype(np.float32) * (255 / white) + 0.5, 0, 255).astype(np.uint8)

"""The one place where a file becomes pixels, for learning and for display."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from attrstudio.base.arrays import Array
from attrstudio.base.errors import UnreadableImage
from attrstudio.images.containers import is_video

MAX_PIXELS = 210_000_000  # the largest phone sensors have 200 million
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF", "JPEG2000", "PPM", "ICO")
_SRGB = ImageCms.createProfile("sRGB")

pi_heif.register_heif_opener()
# Pillow raises at twice its setting and warns at the setting itself.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

Source = str | os.PathLike[str] | IO[bytes]


@contextmanager
def opened(source: Source) -> Iterator[Image.Image]:
    """Pillow's image, with every failure inside the block turned into `UnreadableImage`."""
    try:
        with Image.open(source, formats=_FORMATS) as image:
            yield image
    except UnreadableImage:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImage(source, f"over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise UnreadableImage(source, _what_else(source)) from error
    except Exception as error:  # decoders raise all kinds, and one file must not end a batch
        reason = getattr(error, "strerror", None) or f"damaged or cut off ({error})"
        raise UnreadableImage(source, reason[0].lower() + reason[1:]) from error


def _what_else(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            start = file.read(64)
        if not start:
            return "an empty file"
        if start.lstrip().startswith(b"<"):
            return "a web page or other markup, not a picture"
        if is_video(source):
            return "a video, which only apply and the window can use"
    return "not a picture in a known format"


def load_image(path: str | os.PathLike[str]) -> Array:
    """Read a picture as upright 8-bit sRGB, height × width × 3, with transparency on white."""
    return decode(path)


def decode(source: Source, long_side: int | None = None) -> Array:
    """As `load_image`, but shrunk to at most `long_side`, which is much quicker for large JPEGs."""
    with opened(source) as image:
        return upright_rgb(image, long_side)


def upright_rgb(image: Image.Image, long_side: int | None = None) -> Array:
    """As `decode`, for an open image. Only `long_side` changes the image itself."""
    size = image.size
    if long_side and max(size) > long_side:
        size = fitted(size, long_side)
        image.draft(None, size)
    profile = image.info.get("icc_profile")
    image.load()
    # TIFF turns itself upright as it loads.
    if (image.width > image.height) != (size[0] > size[1]):
        size = size[::-1]
    plain = _to_eight_bits(image)
    if plain.size != size:
        plain = plain.resize(size, Image.Resampling.BOX, reducing_gap=3)
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    rgb = _on_white(plain, profile)
    if orientation != 1:
        rgb.getexif()[ExifTags.Base.Orientation] = orientation
        rgb = ImageOps.exif_transpose(rgb)
    return np.array(rgb)


def upright_size(source: Source) -> tuple[int, int]:
    """Width and height of what `load_image` gives, without decoding it."""
    with opened(source) as image:
        turned = image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
        return (image.height, image.width) if turned and image.format != "TIFF" else image.size


def fitted(size: tuple[int, int], long_side: int) -> tuple[int, int]:
    scale = long_side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """One of the modes L, LA, RGB, RGBA, CMYK and LAB."""
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image, np.float32))
        white = 65535 if image.mode != "F" else 1 if values.max() <= 1 else max(255, values.max())
        grey = np.clip(values * (255 / white) + 0.5, 0, 255).astype(np.uint8)
        grey[values == image.info.get("transparency", np.nan)] = 255
        return Image.fromarray(grey)
    if image.mode in ("CMYK", "LAB"):
        return image
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + "A" * image.has_transparency_data
    return image if image.mode == mode else image.convert(mode)


def _on_white(image: Image.Image, profile: bytes | None) -> Image.Image:
    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None
    colours = image.convert(image.mode[:-1]) if alpha else image
    try:
        rgb = profile and ImageCms.profileToProfile(
            colours, ImageCms.ImageCmsProfile(io.BytesIO(profile)), _SRGB, outputMode="RGB"
        )
    except (ImageCms.PyCMSError, OSError):  # viewers, too, ignore a profile that is broken or does not fit
        rgb = None
    rgb = rgb or colours.convert("RGB")
    return Image.composite(rgb, Image.new("RGB", rgb.size, "white"), alpha) if alpha else rgb

"""The one place where a file becomes pixels, for learning and for display."""

import importlib
import io
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from attrstudio.base.arrays import Array
from attrstudio.base.errors import UnreadableImage
from attrstudio.images import refusals
from attrstudio.images.containers import is_video
from attrstudio.images.values import WideValues, by_opencv

MAX_PIXELS = 210_000_000  # the largest phone sensors have 200 million
_PHOTO_PIXELS = 25_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "JPEG2000", "PPM", "ICO")
_SRGB = ImageCms.createProfile("sRGB")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def _heif_formats() -> tuple[str, ...]:
    """The first package is the extra. The second is installed wherever it has a wheel."""
    for package in ("pillow_heif", "pi_heif"):
        with suppress(ImportError):
            importlib.import_module(package).register_heif_opener()
            return ("HEIF",)
    return ()


_HEIF = _heif_formats()
# Pillow raises at twice its setting and warns at the setting itself.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

Source = str | os.PathLike[str] | IO[bytes]


@contextmanager
def opened(source: Source) -> Iterator[Image.Image]:
    """Pillow's image, with every failure inside the block turned into `UnreadableImage`."""
    pixels = _PHOTO_PIXELS  # WebP allocates before it tells its size
    try:
        with (
            Path(source).open("rb") if isinstance(source, str | os.PathLike) else nullcontext(source) as file
        ):
            file.seek(0)
            start = file.read(refusals.START_BYTES)
            with _open(file, start) as image:
                pixels = image.width * image.height
                yield image
    except UnreadableImage:
        raise
    except refusals.Unsupported as error:
        raise UnreadableImage(source, str(error)) from error
    except Image.DecompressionBombError as error:
        raise UnreadableImage(source, f"over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        if isinstance(source, str | os.PathLike) and is_video(source):
            raise UnreadableImage(source, "a video, which only apply and the window can use") from error
        raise UnreadableImage(source, refusals.why_unopened(start, bool(_HEIF))) from error
    except Exception as error:  # decoders raise all kinds, and one file must not end a batch
        raise UnreadableImage(source, refusals.why_failed(error, pixels)) from error


def _open(file: IO[bytes], start: bytes) -> Image.Image:
    if refusals.is_raw(start):
        raise refusals.Unsupported(refusals.RAW)
    if start.startswith(_TIFF_STARTS):
        from attrstudio.images.tiff import wide_tiff  # tifffile takes a while to import

        file.seek(0)
        if (image := wide_tiff(file)) is not None:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return image
    return Image.open(file, formats=_FORMATS + _HEIF)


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
    plain = _to_eight_bits(image)
    # TIFF turns itself upright as it loads.
    if (plain.width > plain.height) != (size[0] > size[1]):
        size = size[::-1]
    if plain.size != size:
        plain = plain.resize(size, Image.Resampling.BOX, reducing_gap=3)
    orientation = orientation_of(image)
    rgb = _on_white(plain, profile)
    if orientation != 1:
        rgb.getexif()[ExifTags.Base.Orientation] = orientation
        rgb = ImageOps.exif_transpose(rgb)
    return np.array(rgb)


def upright_size(source: Source) -> tuple[int, int]:
    """Width and height of what `load_image` gives, without decoding it."""
    with opened(source) as image:
        turned = orientation_of(image) in (5, 6, 7, 8)
        return (image.height, image.width) if turned and image.format != "TIFF" else image.size


def fitted(size: tuple[int, int], long_side: int) -> tuple[int, int]:
    scale = long_side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation, from 1 to 8."""
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return orientation if orientation in range(1, 9) else 1


def wide_values(image: Image.Image) -> WideValues | None:
    """None if Pillow holds all of the picture in 8 bits."""
    if hasattr(image, "wide_values"):  # a `WideTiff`
        return image.wide_values()
    if image.mode.startswith(("I", "F")):
        return WideValues(np.asarray(image)[..., None], "L", transparent=image.info.get("transparency"))
    tiles, file = getattr(image, "tile", None), getattr(image, "fp", None)
    # Pillow keeps only the upper half of 16-bit colours, where 10 bits leave four levels.
    if tiles and file and image.format in ("PNG", "PPM") and re.search(";16|65535", str(tiles[0].args)):
        file.seek(0)
        if (values := by_opencv(file.read())) is not None:
            return WideValues(values, "RGBA" if values.shape[2] == 4 else "RGB")
    return None


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """One of the modes L, LA, RGB, RGBA, CMYK and LAB."""
    if wide := wide_values(image):
        return wide.to_image()
    image.load()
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

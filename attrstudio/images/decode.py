"""The one place where a file becomes pixels, for learning and for display."""

import importlib
import io
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from attrstudio.base.arrays import Array
from attrstudio.base.errors import UnreadableImage
from attrstudio.images.containers import is_video
from attrstudio.images.values import RawFile, Unsupported, by_opencv, eight_bits

MAX_PIXELS = 210_000_000  # the largest phone sensors have 200 million
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "JPEG2000", "PPM", "ICO")
_SRGB = ImageCms.createProfile("sRGB")

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_RAW = "a camera's raw file, of which only a small preview could be read; export it as JPEG or TIFF"
_NO_HEIC = 'a HEIC picture, which needs an extra; in the source folder, run: pip install ".[heic]"'
_NO_MEMORY = "too large for the memory that is free; close other programs, or use a smaller copy"
_UNREAD = (  # how files start that hold a picture which we do not read
    (rb"II(RO|RS|U\0)|MMOR|II\*\0....CR|FUJIFILM|FOVb|\0MRM|II....HEAPCCDR|....ftypcrx", _RAW),
    (rb"\xff\xd8\xff", "a JPEG that is damaged, or has 12 bits; save it as PNG or TIFF"),
    (rb"II[*+]\0|MM\0[*+]", "a TIFF that is damaged, or of an unusual kind; save it as RGB or grey"),
    (rb".{128}DICM", "a DICOM file; export it as PNG or TIFF"),
    (
        rb"v/1\x01|#\?RADIANCE|SIMPLE  =|8BPS|\x93NUMPY",
        "an EXR, HDR, FITS, PSD or NumPy file; save it as TIFF",
    ),
    (rb"\s*<", "a web page or other markup, not a picture"),
)


def _heif_formats() -> tuple[str, ...]:
    """HEIC is an extra. Older installations have the second package."""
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
    try:
        with ExitStack() as stack:
            file = (
                stack.enter_context(Path(source).open("rb"))
                if isinstance(source, str | os.PathLike)
                else source
            )
            file.seek(0)
            start = file.read(132)
            yield stack.enter_context(_open(file, start))
    except UnreadableImage:
        raise
    except (RawFile, Unsupported) as error:
        raise UnreadableImage(source, str(error) or _RAW) from error
    except Image.DecompressionBombError as error:
        raise UnreadableImage(source, f"over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise UnreadableImage(source, _what_else(source, start)) from error
    except Exception as error:  # decoders raise all kinds, and one file must not end a batch
        if isinstance(error, MemoryError) or (
            re.search("memory|allocat", str(error), re.IGNORECASE) and not getattr(error, "filename", None)
        ):
            raise UnreadableImage(source, _NO_MEMORY) from error
        reason = getattr(error, "strerror", None) or f"damaged or cut off ({error})"
        raise UnreadableImage(source, reason[0].lower() + reason[1:]) from error


def _open(file: IO[bytes], start: bytes) -> Image.Image:
    if re.match(_UNREAD[0][0], start, re.DOTALL):
        raise RawFile
    if start.startswith(_TIFF_STARTS):
        from attrstudio.images.tiff import wide_tiff  # tifffile takes a while to import

        file.seek(0)
        if (image := wide_tiff(file)) is not None:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return image
    return Image.open(file, formats=_FORMATS + _HEIF)


def _what_else(source: Source, start: bytes) -> str:
    if not start:
        return "an empty file"
    if not _HEIF and re.match(rb"....ftyp(hei|hev|mif|msf)", start, re.DOTALL):
        return _NO_HEIC
    if isinstance(source, str | os.PathLike) and is_video(source):
        return "a video, which only apply and the window can use"
    known = (reason for pattern, reason in _UNREAD if re.match(pattern, start, re.DOTALL))
    return next(known, "not a picture in a known format")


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


def wide_values(image: Image.Image) -> Array | None:
    """Height × width × channels as they are stored, or None if Pillow holds all of it in 8 bits."""
    if hasattr(image, "values"):  # a `WideTiff`
        return image.values()
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)[..., None]
    tiles, file = getattr(image, "tile", None), getattr(image, "fp", None)
    # Pillow keeps only the upper half of 16-bit colours, where 10 bits leave four levels.
    if tiles and file and image.format in ("PNG", "PPM") and re.search(";16|65535", str(tiles[0].args)):
        file.seek(0)
        if (values := by_opencv(file.read())) is not None:
            return values
    return None


def _from_wide(image: Image.Image, values: Array) -> Image.Image:
    bits, channels = getattr(image, "bits", None) if hasattr(image, "values") else None, values.shape[2]
    mode = image.mode if image.mode in ("CMYK", "LAB", "YCbCr") else ("L", "LA", "RGB", "RGBA")[channels - 1]
    has_alpha = mode in ("LA", "RGBA")
    levels = eight_bits(values[..., : channels - has_alpha], bits)
    if getattr(image, "inverted", False):
        levels = 255 - levels
    if has_alpha:
        alpha = eight_bits(values[..., -1:], bits)
        if getattr(image, "premultiplied", False):
            levels = (levels.astype(np.uint16) * 255 // alpha.clip(1)).clip(0, 255).astype(np.uint8)
        levels = np.dstack([levels, alpha])
    elif mode == "L" and "transparency" in image.info:
        levels[values == image.info["transparency"]] = 255
    bands = [Image.fromarray(np.ascontiguousarray(band)) for band in np.moveaxis(levels, 2, 0)]
    merged = Image.merge(mode, bands)
    return merged.convert("RGB") if mode == "YCbCr" else merged


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """One of the modes L, LA, RGB, RGBA, CMYK and LAB."""
    if (values := wide_values(image)) is not None:
        return _from_wide(image, values)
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

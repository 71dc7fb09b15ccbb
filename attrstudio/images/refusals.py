"""Why a file gave no picture, in words that say what to do about it."""

import re

import numpy as np

START_BYTES = 132  # enough to tell every kind of file below
RAW = "a camera's raw file, of which only a small preview could be read; export it as JPEG or TIFF"
_NO_HEIC = 'a HEIC picture, which needs an extra; in the source folder, run: pip install ".[heic]"'
_NO_MEMORY = "too large for the memory that is free; close other programs, or use a smaller copy"
_RAW_START = re.compile(
    rb"II(RO|RS|U\0)|MMOR|II\*\0....CR|FUJIFILM|FOVb|\0MRM|II....HEAPCCDR|....ftypcrx", re.S
)
_UNREAD = {
    rb"\Z": "an empty file",
    rb"\xff\xd8\xff": "a JPEG that is damaged, or has 12 bits; save it as PNG or TIFF",
    rb"II[*+]\0|MM\0[*+]": "a TIFF that is damaged, or of an unusual kind; save it as RGB or grey",
    rb".{128}DICM": "a DICOM file; export it as PNG or TIFF",
    rb"\xff\x0a|....JXL ": "a JPEG XL picture; save it as PNG or JPEG",
    rb"8BPS": "a Photoshop file; export it as PNG or TIFF",
    rb"v/1\x01|#\?RADIANCE|PF\n|SIMPLE  =|\x93NUMPY": "an EXR, HDR, PFM, FITS or NumPy file; save it as TIFF",
    rb"\s*<": "a web page or other markup, not a picture",
}
_BYTES_TO_DECODE = 12  # for each pixel, at the most


class Unsupported(Exception):
    """A sound file that we cannot use. The message is the reason."""


def is_raw(start: bytes) -> bool:
    """Other raw files start like any TIFF, and are known by their tags."""
    return bool(_RAW_START.match(start))


def why_unopened(start: bytes, reads_heic: bool) -> str:
    if not reads_heic and re.match(rb"....ftyp(hei|hev|mif|msf)", start, re.S):
        return _NO_HEIC
    known = (reason for pattern, reason in _UNREAD.items() if re.match(pattern, start, re.S))
    return next(known, "not a picture in a known format")


def why_failed(error: Exception, pixels: int) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror[0].lower() + error.strerror[1:]
    if isinstance(error, MemoryError) or re.search("memory|allocat", str(error), re.IGNORECASE):
        return _NO_MEMORY
    # Some decoders report a failed allocation as a broken stream, so see whether one fails now.
    try:
        np.empty(pixels * _BYTES_TO_DECODE, np.uint8)
    except MemoryError:
        return _NO_MEMORY
    return f"damaged or cut off ({error})"

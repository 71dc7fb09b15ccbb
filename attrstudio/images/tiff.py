"""TIFFs that Pillow refuses or misreads: over 8 bits, signed, several channels, a thumbnail first."""

import logging
from contextlib import suppress
from typing import IO, Any

import numpy as np
import tifffile
from PIL import Image, UnidentifiedImageError

from attrstudio.base.arrays import Array
from attrstudio.images.refusals import RAW, Unsupported
from attrstudio.images.values import WideValues, by_opencv, turned

_SENSE = tifffile.PHOTOMETRIC
_COLOURS = {_SENSE.RGB: 3, _SENSE.YCBCR: 3, _SENSE.CIELAB: 3, _SENSE.ICCLAB: 3, _SENSE.SEPARATED: 4}
_GREYS = (_SENSE.MINISBLACK, _SENSE.MINISWHITE)
_MODES = {_SENSE.YCBCR: "YCbCr", _SENSE.CIELAB: "LAB", _SENSE.ICCLAB: "LAB", _SENSE.SEPARATED: "CMYK"}
_RAW_TAGS = ("DNGVersion", "CFAPattern", "CFARepeatPatternDim")
_RAW_COMPRESSIONS = (32767, 32769, 32770, 32772, 34713, 65000, 65535)  # camera makers' own
_OPENCV_COMPRESSIONS = (1, 5, 7, 8, 32773, 32946)  # it prints errors for others
_PAGES_SEARCHED = 8
_MOST_BANDS = 16  # a stack of pages this narrow is one picture with its channels last

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # our own message names the fault


class WideTiff(Image.Image):
    """Has an upright size and a mode, as other images do. Its pixels come from `wide_values` alone."""

    format = "TIFF"

    def __init__(self, file: IO[bytes], pages: list[Any]) -> None:
        super().__init__()
        self._file, self._pages, page = file, pages, pages[0]
        self._orientation = int(page.tags.valueof("Orientation", 1))
        self._size = (page.imagewidth, page.imagelength)[:: -1 if self._orientation > 4 else 1]
        self._alpha = _alpha_channel(page)
        bands = len(pages) * page.samplesperpixel - (self._alpha is not None)
        self._bands = _COLOURS.get(page.photometric, bands)
        if page.photometric not in (*_COLOURS, *_GREYS, _SENSE.PALETTE):
            raise Unsupported(
                f"a TIFF whose colours are stored as {_title(page.photometric)}; save it as RGB"
            )
        if page.dtype is None or page.dtype.kind not in "buif":
            raise Unsupported("a TIFF of complex or unknown numbers; save it with whole numbers or floats")
        if page.photometric in _GREYS and bands > 3:
            raise _unclear_channels(bands)
        plain = "L" if self._bands == 1 and page.photometric != _SENSE.PALETTE else "RGB"
        self._mode = _MODES.get(page.photometric) or plain + "A" * (self._alpha is not None)
        self.info = {"icc_profile": page.iccprofile, "original_orientation": self._orientation}

    def wide_values(self) -> WideValues:
        """Upright."""
        page = self._pages[0]
        decoded = [self._decoded(each) for each in self._pages]
        values, bits = np.dstack([values for values, _ in decoded]), decoded[0][1]
        colours = values[..., : self._bands]
        if page.photometric == _SENSE.PALETTE:
            colours = page.colormap.T[values[..., 0]]
        elif page.photometric == _SENSE.CIELAB and colours.dtype.kind == "u":  # a and b are signed
            colours = colours ^ np.array([0, 1, 1], colours.dtype) << bits - 1
        elif self._bands == 2:  # red and green, as microscopy programs show them
            colours = np.dstack([colours, np.full_like(colours[..., 0], np.nanmin(colours))])
        if "GDAL_NODATA" in page.tags and page.nodata and (missing := colours == page.nodata).any():
            colours = np.where(missing, np.float32("nan"), colours)
        # Ink and Lab fill their range by definition, and a depth such as 12 bits is stated on purpose.
        stated = page.bitspersample not in (16, 32, 64) or page.photometric in _MODES
        return WideValues(
            np.dstack([colours, values[..., self._alpha]]) if self.mode in ("LA", "RGBA") else colours,
            self.mode,
            bits if stated and page.dtype.kind in "bu" and page.photometric != _SENSE.PALETTE else None,
            inverted=page.photometric == _SENSE.MINISWHITE,
            premultiplied=tifffile.EXTRASAMPLE.ASSOCALPHA in page.extrasamples,
        )

    def _decoded(self, page: Any) -> tuple[Array, int]:
        """Upright, height × width × samples, and their depth."""
        try:
            # The shape is planes × depth × height × width × samples, with either planes or samples being 1.
            planes = page.asarray().reshape(page.shaped)[:, 0]
            return turned(np.dstack(list(planes)), self._orientation), page.bitspersample
        except (ValueError, NotImplementedError, ImportError) as error:
            if not isinstance(error, ImportError) and "imagecodecs" not in str(error):
                raise
        # tifffile needs a large package for LZW and others. Pillow and OpenCV have them, for usual layouts.
        interleaved = page.samplesperpixel == 1 or page.planarconfig == tifffile.PLANARCONFIG.CONTIG
        for read in (self._by_opencv, self._by_pillow) if interleaved else ():
            values = read(page)
            if values is not None and values.shape == (self.height, self.width, page.samplesperpixel):
                return values, 8 * values.itemsize
        raise Unsupported(
            f"a TIFF whose compression ({_title(page.compression)}) needs another package: "
            "pip install imagecodecs"
        )

    def _by_opencv(self, page: Any) -> Array | None:
        is_usual = page.photometric in (_SENSE.RGB, *_GREYS) and page.compression in _OPENCV_COMPRESSIONS
        if not is_usual or page.offset != page.parent.pages.first.offset:
            return None
        self._file.seek(0)
        return by_opencv(self._file.read())

    def _by_pillow(self, page: Any) -> Array | None:
        """Only for layouts that it neither shortens to 8 bits nor inverts, or where that does no harm."""
        is_plain_grey = page.photometric == _SENSE.MINISBLACK and page.dtype != np.int8
        if page.is_subifd or not ((is_plain_grey and page.samplesperpixel == 1) or self.mode == "CMYK"):
            return None
        with suppress(UnidentifiedImageError), Image.open(self._file, formats=["TIFF"]) as image:
            image.seek(page.index)
            return np.atleast_3d(np.asarray(image))
        return None


def wide_tiff(file: IO[bytes]) -> WideTiff | None:
    """None for a file that is left to Pillow. The result reads from `file`, which must stay open."""
    try:
        tiff = tifffile.TiffFile(file, name="picture.tif", _multifile=False)
        first = tiff.pages.first
        pages: list[Any] = [*tiff.pages[:_PAGES_SEARCHED], *(first.pages or [])[:_PAGES_SEARCHED]]
    except MemoryError:
        raise
    except Exception:  # Pillow may yet read it, and else says what is wrong
        return None
    if any(map(_is_raw, pages)):
        raise Unsupported(RAW)
    if first.is_reduced and (page := max(pages, key=lambda page: page.imagewidth)).offset != first.offset:
        return WideTiff(file, [page])
    if tiff.is_shaped and first.imagewidth <= _MOST_BANDS < min(first.imagelength, len(tiff.pages)):
        raise _unclear_channels(first.imagewidth)
    channels = _channel_pages(tiff)
    return None if len(channels) == 1 and _is_ordinary(first) else WideTiff(file, channels)


def _unclear_channels(count: int) -> Unsupported:
    return Unsupported(f"a TIFF of {count} channels that does not say which are colours; save 1 or 3 of them")


def _is_raw(page: Any) -> bool:
    return (
        page.photometric in (_SENSE.CFA, _SENSE.LINEAR_RAW)
        or page.compression in _RAW_COMPRESSIONS
        or any(tag in page.tags for tag in _RAW_TAGS)
    )


def _channel_pages(tiff: Any) -> list[Any]:
    """Microscopes write a page for each channel. These are of the first slice and moment."""
    first = tiff.pages.first
    if first.samplesperpixel == 1 and (tiff.is_imagej or tiff.is_ome or tiff.is_shaped):
        series = tiff.series[0]
        if (axis := series.axes.find("C")) >= 0 and series.axes.endswith("YX"):
            step = int(np.prod(series.shape[axis + 1 : -2]))
            return [series[channel * step].aspage() for channel in range(series.shape[axis])]
    return [first]


def _alpha_channel(page: Any) -> int | None:
    kinds = enumerate(page.extrasamples, page.samplesperpixel - len(page.extrasamples))
    return next((channel for channel, kind in kinds if kind != tifffile.EXTRASAMPLE.UNSPECIFIED), None)


def _is_ordinary(page: Any) -> bool:
    extra = page.samplesperpixel - _COLOURS.get(page.photometric, 1)
    if page.sampleformat != 1 or np.max(page.bitspersample) > 8 or page.photometric == _SENSE.ICCLAB:
        return False
    if page.parent.is_bigtiff and page.parent.byteorder == ">":
        return False
    if page.photometric == _SENSE.YCBCR and page.compression == 1:
        return page.subsampling not in (None, (1, 1))
    if page.photometric == _SENSE.RGB:
        return extra <= 0 or (extra == 1 and (page.planarconfig == 1 or page.compression in (5, 7)))
    known = page.photometric in (*_COLOURS, *_GREYS, _SENSE.PALETTE)
    return known and (extra <= 0 or (extra == 1 and page.planarconfig == 1 and page.extrasamples == (2,)))


def _title(code: Any) -> str:
    return str(getattr(code, "name", code))

"""The one reader of masks and label images: their values as they were written, laid over the upright picture.

A *code* is an index or grey value, or a colour as 0xRRGGBB. Colour profiles never apply.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import ExifTags, Image

from attrstudio.base.arrays import Array
from attrstudio.base.errors import UnreadableImage
from attrstudio.datasets.soft_edges import has_soft_edges, packed
from attrstudio.images.decode import fitted, orientation_of, wide_values
from attrstudio.images.picture import Picture
from attrstudio.images.values import turned

TRANSPARENT = -1  # the code of such pixels
MAX_INDEX = 64  # values up to here count things; higher ones may be shades
_VOID_INDICES = (255, 65535)
_VOID_COLOUR = 0xE0E0C0  # of Pascal VOC
_MAX_ASPECT_CHANGE = 0.03


@dataclass(frozen=True)
class Drawn:
    """Each array is height × width."""

    indices: Array  # the grey value, the palette's index, or else the largest channel
    colours: Array  # with a last axis of red, green and blue
    opaque: Array
    paletted: bool
    lossy: bool
    size: tuple[int, int]  # of the file, upright

    @cached_property
    def grey(self) -> bool:
        """Whether the colours say no more than the indices do, as when those are in one channel of three."""
        red, green, blue = (self.colours[..., channel][self.opaque] for channel in range(3))
        lower, middle, top = sorted(channel.max(initial=0) for channel in (red, green, blue))
        in_one_channel = lower == middle == 0 and top <= MAX_INDEX
        return not self.paletted and bool(in_one_channel or ((red == green) & (red == blue)).all())

    @cached_property
    def void(self) -> Array:
        """Where the file says "ignore this part". 255 does so among small indices, not in a 0/255 mask."""
        top = np.isin(self.indices, _VOID_INDICES)
        others = self.indices[self.opaque & ~top]
        void = (self.indices < 0) | (self._packed == _VOID_COLOUR)
        if (self.grey or self.paletted) and not self.lossy and 0 < others.max(initial=0) <= MAX_INDEX:
            void |= top
        return void

    @cached_property
    def soft(self) -> bool:
        """Whether smoothing or JPEG has left values that stand for nothing."""
        top = self.indices[~self.void].max(initial=0)
        are_indices = self.grey and (top <= MAX_INDEX or 255 < top < 65535)
        return self.lossy or (not are_indices and has_soft_edges(self.colours * self.opaque[..., None]))

    @cached_property
    def _packed(self) -> Array:
        return packed(self.colours)

    def codes(self, indexed: bool) -> Array:
        return np.where(
            self.opaque & (self.indices >= 0), self.indices if indexed else self._packed, TRANSPARENT
        )

    def turned(self, orientation: int) -> "Drawn":
        return replace(
            self,
            indices=turned(self.indices, orientation),
            colours=turned(self.colours, orientation),
            opaque=turned(self.opaque, orientation),
            size=self.size[::-1] if orientation > 4 else self.size,
        )


def read_drawn(mask: Picture, picture: Picture, long_side: int) -> Drawn:
    """At most `long_side` long. A mask of another shape than its picture is an `UnreadableImage`.

    Tools differ on whether they heed a photo's EXIF rotation, and on whether they copy it to the mask.
    """
    with mask.opened() as image:
        stored = _sampled(image, long_side)
        own = 1 if image.format == "TIFF" else orientation_of(image)  # TIFF turns itself as it loads
    with picture.opened() as image:
        photos = image.info.get("original_orientation") or orientation_of(image)  # HEIC has the former
    width, height = picture.size()
    for orientation in (own, 1, photos):
        drawn = stored.turned(orientation)
        if abs(np.log(width * drawn.size[1] / (height * drawn.size[0]))) <= _MAX_ASPECT_CHANGE:
            if orientation == 1 != photos and (photos <= 4 or width == height):
                _check_frame(drawn, photos, mask, picture)
            return drawn
    drawn_width, drawn_height = stored.turned(own).size
    raise UnreadableImage(
        mask.path, f"it is {drawn_width} × {drawn_height} and its picture, upright, is {width} × {height}"
    )


def _sampled(image: Image.Image, long_side: int) -> Drawn:
    if (wide := wide_values(image)) is None:
        image.load()
    full = image.size if wide is None else wide.values.shape[1::-1]
    size = fitted(full, min(long_side, max(full)))
    paletted, lossy = image.mode in ("P", "PA"), image.format in ("JPEG", "MPO")
    if wide is None:
        small = image.resize(size, Image.Resampling.NEAREST)
        rgba = np.asarray(small.convert("RGBA"))
        colours, alpha = 255 - rgba[..., :3] if _is_shown_inverted(image) else rgba[..., :3], rgba[..., 3]
        # Near-black greys are the indices themselves, which a shortened palette numbers anew.
        if paletted and 0 < colours.max() <= MAX_INDEX and not np.ptp(colours, axis=2).any():
            paletted = False
        indices = np.asarray(small.getchannel(0)) if paletted else brightest(colours)
    else:
        columns, rows = (((np.arange(n) + 0.5) * m / n).astype(int) for n, m in zip(size, full, strict=True))
        indices, colours, alpha = _from_wide(wide.values[np.ix_(rows, columns)], wide.has_alpha)
    # By the largest alpha, since a layer is often saved half transparent.
    return Drawn(indices.astype(np.int32), colours, alpha > alpha.max() / 2, paletted, lossy, full)


def _is_shown_inverted(image: Image.Image) -> bool:
    """ImageJ and tifffile mark binary masks "0 is white", and still mean 1 as yes. A fax means its look."""
    tags = getattr(image, "tag_v2", {})
    is_fax = image.info.get("compression") in ("group3", "group4", "tiff_ccitt")
    return tags.get(ExifTags.Base.PhotometricInterpretation) == 0 and not is_fax


def brightest(colours: Array) -> Array:
    """Each pixel's largest channel. `max` is ten times slower along so short an axis."""
    return np.maximum(np.maximum(colours[..., 0], colours[..., 1]), colours[..., 2])


def _from_wide(values: Array, has_alpha: bool) -> tuple[Array, Array, Array]:
    """Indices, colours and alpha, from height × width × channels of any type. NaN becomes the index -1."""
    alpha = values[..., -1] if has_alpha else np.ones(values.shape[:2])
    values = values[..., : -1 if has_alpha else 3].astype(np.float64)
    values = np.nan_to_num(values, nan=-1).clip(-1, 2**31 - 1)
    if values.max() <= 1 and (values % 1).any():  # shares, not indices
        values = np.where(values < 0, -1, values * 255)
    values = values.round()
    fills_16_bits = values.max() == 65535 or (values.shape[2] == 3 and values.max() > 255)
    shades = values / 257 if fills_16_bits else values
    colours = np.broadcast_to(shades.round().clip(0, 255).astype(np.uint8), (*values.shape[:2], 3))
    return values.max(axis=2), colours, alpha


def _check_frame(drawn: Drawn, orientation: int, mask: Picture, picture: Picture) -> None:
    """A half turn or a mirror keeps the shape, so only the content shows a mask drawn without it."""
    height, width = drawn.indices.shape
    rgb = np.asarray(Image.fromarray(picture.pixels(128)).resize((32, 32)), float).reshape(-1, 3)
    rgb -= rgb.mean(axis=0)
    codes = drawn.codes(drawn.grey)[
        np.ix_(*(((np.arange(32) + 0.5) * n / 32).astype(int) for n in (height, width)))
    ]

    def explained(codes: Array) -> float:
        """The share of the picture's variance that lies between the regions."""
        regions = np.unique(codes.ravel(), return_inverse=True)[1]
        between = sum((np.bincount(regions, channel) ** 2 / np.bincount(regions)).sum() for channel in rgb.T)
        return float(between / max((rgb**2).sum(), 1))

    if explained(turned(codes, orientation)) > max(0.4, 2 * explained(codes)):
        raise UnreadableImage(
            mask.path,
            "it fits its picture only before that is turned upright by its EXIF orientation; turn it too",
        )

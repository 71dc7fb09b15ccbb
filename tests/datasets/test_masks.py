import io
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from attrstudio.base.errors import AttrstudioError
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.datasets.masks import pair_masks, read_mask, read_mask_and_void
from attrstudio.images.picture import Picture

ON = np.zeros((20, 30), bool)
ON[2:9, 3:14] = True
TWO = ON * np.where(np.arange(30) < 8, 1, 3).astype(np.uint8)
CUT_OUT = np.random.default_rng(0).integers(0, 256, (20, 30, 1), np.uint8).repeat(3, 2)
PHOTO = Picture.from_pixels(np.zeros((20, 30, 3)), "photo")


def saved(values, kind="PNG", palette=None, orientation=1):
    image, file, exif = Image.fromarray(values), io.BytesIO(), Image.Exif()
    if palette:
        image.putpalette(palette)
    exif[0x0112] = orientation
    image.save(file, kind, exif=exif)
    return Picture(kind, Path("mask"), file.getvalue())


def by_tifffile(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return Picture("TIFF", Path("mask"), file.getvalue())


def painted(on, off):
    return np.where(ON[..., None], on, off).astype(np.uint8)


@pytest.mark.parametrize(
    "mask",
    [
        saved(TWO),
        saved(TWO.astype(np.uint16) * 1000),
        saved(np.where(ON, 0.9, 0.1).astype(np.float32), "TIFF"),
        saved(ON * np.uint8(255), "JPEG"),
        saved(TWO, palette=[0] * 12),
        saved(TWO, palette=[0, 0, 0, 64, 0, 0, 0, 0, 0, 0, 255, 0]),
        saved(painted((0, 0, 0, 255), 0)),
        saved(painted((255, 0, 0, 100), (255, 255, 255, 0))),
        saved(painted((255, 0, 0), 255)),
        saved(np.dstack([CUT_OUT, ON * np.uint8(255)])),
        saved(np.dstack([TWO * 3, ON * np.uint8(255)])),
        saved(TWO, palette=[255, 255, 255, 200, 0, 0, 0, 0, 0, 255, 200, 200]),
        saved(TWO, palette=[68, 1, 84, 49, 104, 142, 0, 0, 0, 253, 231, 37]),
        by_tifffile(ON),
        by_tifffile(TWO, photometric="miniswhite"),
        by_tifffile(TWO.astype(np.int64)),
        saved(painted((253, 231, 37), (68, 1, 84))),
        saved(np.rot90(ON), orientation=6),
        saved(ON, orientation=6),
    ],
)
def test_every_kind_of_mask_marks_the_same(mask):
    np.testing.assert_array_equal(read_mask(mask, PHOTO), ON)


def test_255_among_small_values_is_void_and_a_mask_without_ground_is_refused():
    values = TWO.copy()
    values[15:] = 255
    marked, void = read_mask_and_void(saved(values), PHOTO)
    assert (marked == ON).all() and (void == (values == 255)).all()
    with pytest.raises(AttrstudioError, match="ground"):
        read_mask(saved(TWO + 1), PHOTO)


def test_a_mask_that_was_drawn_on_the_unturned_photo():
    photo = painted((200, 30, 30), 90)
    np.testing.assert_array_equal(read_mask(saved(np.rot90(ON)), saved(np.rot90(photo), orientation=6)), ON)
    upside_down = saved(photo[::-1, ::-1], orientation=3)
    np.testing.assert_array_equal(read_mask(saved(ON), upside_down), ON)
    with pytest.raises(AttrstudioError, match="EXIF"):
        read_mask(saved(ON[::-1, ::-1]), upside_down)


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("a/{}.jpg", "b/{}.jpg.png"),
        ("a/{}.jpg", "b/{}_GT.png"),
        ("a/{}.jpg", "b/{}_cp_rust.png"),
        ("a/{}_training.tif", "b/{}_manual1.gif"),
        ("a/image_{}.jpg", "b/mask_{}.png"),
        ("a/é{}.jpg", "b/e\u0301{}.png"),
        ("a/x_{}_leftImg8bit.png", "b/x_{}_gtFine_labelIds.png"),
        ("{}/images/a.png", "{}/masks/a.png"),
        ("{}_json/img.png", "{}_json/label.png"),
        ("a/{}.jpg", "a/{}.png"),
        ("a/{}.png", "a/{}_mask.png"),
    ],
)
def test_masks_are_found_by_name_even_among_the_pictures(picture, mask):
    pictures, masks = ([Picture(f.format(n), Path(f.format(n))) for n in (1, 10)] for f in (picture, mask))
    mixed = pictures + masks if pictures[0].path.parent == masks[0].path.parent else None
    paired, skipped = pair_masks(mixed or pictures, mixed or masks)
    assert paired == {p.digest: m for p, m in zip(pictures, masks, strict=True)} and not skipped
    assert list(LabelledSet.binary(mixed or pictures, (), paired).positives) == pictures

import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from attrstudio import AttrstudioError, load_image
from attrstudio.images import decode
from attrstudio.images.find import find_pictures
from attrstudio.images.picture import Picture
from attrstudio.images.refusals import why_failed

RGB = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)
RGB[0, :2] = [[0], [255]]
GREY, UNIT = RGB[..., 0], RGB / 255
PLANES = np.moveaxis(RGB, 2, 0)
WIDE = RGB.astype(np.uint16) * 257
LUMA = np.array(Image.fromarray(RGB).convert("YCbCr"))


def assert_shows(path, expected, within=1):
    picture = Picture.from_file(path)
    assert picture.size() == (20, 12) and picture.pixels(10).shape == (6, 10, 3)
    assert np.abs(picture.pixels().astype(int) - np.atleast_3d(expected)).max() <= within


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        ((UNIT[..., 0] * 1023).astype(np.uint16), {}, GREY),
        ((UNIT[..., 0] * 2000 - 1000).astype(np.int16), {}, GREY),
        ((GREY.astype(int) - 128).astype(np.int8), {}, GREY),
        (GREY.astype(np.uint16) * 4 + 29_000, {}, GREY),
        (GREY.astype(np.uint32) << 20, {}, GREY),
        (UNIT[..., 0] * 30 - 30, {}, GREY),
        (np.where(GREY == 0, np.nan, UNIT[..., 0] * 8), {}, GREY),
        (65535 - WIDE[..., 0], {"photometric": "miniswhite"}, GREY),
        (UNIT.astype(np.float16), {"photometric": "rgb"}, RGB),
        (PLANES.astype(np.uint16) * 16, {"photometric": "rgb", "planarconfig": "separate"}, RGB),
        (WIDE, {"photometric": "minisblack", "planarconfig": "contig", "compression": "zlib"}, RGB),
        (np.dstack([WIDE, WIDE[..., :2]]), {"photometric": "rgb", "extrasamples": (0, 0)}, RGB),
        (np.dstack([65535 - WIDE, 0 * GREY]), {"photometric": "separated"}, RGB),
        (
            LUMA,
            {"photometric": "ycbcr", "subsampling": (1, 1)},
            Image.fromarray(LUMA, "YCbCr").convert("RGB"),
        ),
        (np.stack([PLANES, 0 * PLANES]), {"imagej": True, "metadata": {"axes": "ZCYX"}}, RGB),
        (GREY, {"bigtiff": True, "byteorder": ">"}, GREY),
        (np.rot90(WIDE), {"photometric": "rgb", "extratags": [(274, "H", 1, 6)]}, RGB),
    ],
)
def test_a_tiff_shows_the_picture_that_it_holds(tmp_path, values, options, expected):
    tifffile.imwrite(tmp_path / "a.tif", values, **options)
    assert_shows(tmp_path / "a.tif", np.asarray(expected), 2)


@pytest.mark.parametrize("name", ["a.png", "a.ppm", "lzw.tif"])
def test_ten_bits_of_colour_in_sixteen(tmp_path, name):
    cv2.imwrite(tmp_path / name, (UNIT[..., ::-1] * 1023).astype(np.uint16))
    assert_shows(tmp_path / name, RGB)


def test_compressed_pages_of_channels(tmp_path):
    red, *others = (Image.fromarray(plane) for plane in PLANES)
    options = {"compression": "tiff_lzw", "description": "ImageJ=1.54\nimages=3\nchannels=3\n"}
    red.save(tmp_path / "a.tif", save_all=True, append_images=others, **options)
    assert_shows(tmp_path / "a.tif", RGB)


def test_lab_is_the_same_in_8_and_16_bits(tmp_path):
    tifffile.imwrite(tmp_path / "8.tif", RGB, photometric="cielab")
    tifffile.imwrite(tmp_path / "16.tif", RGB.astype(np.uint16) << 8, photometric="cielab")
    assert_shows(tmp_path / "16.tif", load_image(tmp_path / "8.tif"))


def test_a_thumbnail_never_passes_for_the_picture(tmp_path):
    for name, values, sense in (("a.tif", RGB, "rgb"), ("a.nef", WIDE[..., 0], "cfa")):
        with tifffile.TiffWriter(tmp_path / name) as file:
            file.write(RGB[:4, :6], photometric="rgb", subfiletype=1, subifds=1)
            file.write(values, photometric=sense)
    assert_shows(tmp_path / "a.tif", RGB)
    assert "raw file" in find_pictures([tmp_path]).skipped[0].reason


def test_what_is_not_read_names_the_cause(tmp_path, monkeypatch):
    tifffile.imwrite(tmp_path / "a", np.dstack([GREY] * 5), photometric="minisblack", planarconfig="contig")
    (tmp_path / "b").write_bytes(b"II*\0\x10\0\0\0CR\2\0")
    (tmp_path / "c").write_bytes(b"\0\0\0\x18ftypheic" + bytes(20))
    tifffile.imwrite(tmp_path / "d", np.zeros((30, 40, 7), np.uint8), photometric="minisblack")
    monkeypatch.setattr(decode, "_HEIF", ())
    for name, cause in (
        ("a", "5 channels"),
        ("b", "raw file"),
        ("c", "HEIC.*pip install"),
        ("d", "7 channels"),
    ):
        with pytest.raises(AttrstudioError, match=cause):
            load_image(tmp_path / name)


def test_lack_of_memory_is_not_called_damage():
    with pytest.raises(AttrstudioError, match="memory"), decode.opened(io.BytesIO(b"P5 1 1 255 a")):
        raise MemoryError
    assert "damaged" in why_failed(OSError("broken data stream"), pixels=100)
    assert "memory" in why_failed(OSError("broken data stream"), pixels=2**58)


def test_what_network_drives_leave_is_passed_over(tmp_path):
    for name in ("#recycle", "@Recycle", "System Volume Information", "lost+found", "#1", "@home"):
        (tmp_path / name).mkdir()
        Image.fromarray(RGB).save(tmp_path / name / "a.png")
    assert [each.path.parent.name for each in find_pictures([tmp_path]).pictures] == ["#1", "@home"]

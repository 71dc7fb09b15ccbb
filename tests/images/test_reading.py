import io
import os
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from attrstudio import AttrstudioError, load_image
from attrstudio.images.find import find_pictures
from attrstudio.images.picture import Picture

UPRIGHT = np.full((40, 61, 3), (20, 40, 220), np.uint8)
UPRIGHT[:16, :24] = 230, 20, 20
TURN = Image.Transpose
STORED_AS = {
    2: TURN.FLIP_LEFT_RIGHT, 3: TURN.ROTATE_180, 4: TURN.FLIP_TOP_BOTTOM, 5: TURN.TRANSPOSE,
    6: TURN.ROTATE_90, 7: TURN.TRANSVERSE, 8: TURN.ROTATE_270,
}  # fmt: skip


def encoded(kind="JPEG", image=None, **options):
    buffer = io.BytesIO()
    (image or Image.fromarray(UPRIGHT)).save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_a_turned_file_is_upright_at_every_size(tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(UPRIGHT).transpose(STORED_AS[orientation])
    (tmp_path / "a").write_bytes(encoded(kind, stored, exif=exif))
    picture = Picture.from_file(tmp_path / "a")
    assert picture.size() == (61, 40)
    for pixels, shape in ((load_image(tmp_path / "a"), (40, 61, 3)), (picture.pixels(30), (20, 30, 3))):
        assert pixels.shape == shape
        assert pixels[2, 2] == pytest.approx(UPRIGHT[0, 0], abs=25)


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("P", "GIF"), ("RGBA", "PNG"), ("P", "BMP")])
def test_colour_modes_give_the_same_picture(tmp_path, mode, kind):
    (tmp_path / "a").write_bytes(
        encoded(kind, Image.fromarray(UPRIGHT).convert(mode, palette=Image.Palette.ADAPTIVE))
    )
    assert np.abs(load_image(tmp_path / "a") - UPRIGHT.astype(int)).mean() < 4


def test_sixteen_bits_transparency_and_profiles(tmp_path):
    def pixel(image, kind="PNG", **options):
        (tmp_path / "a").write_bytes(encoded(kind, image, **options))
        return load_image(tmp_path / "a")[0, 0].tolist()

    assert pixel(Image.new("I;16", (2, 2), 0x8080)) == [128] * 3
    assert pixel(Image.new("RGBA", (2, 2), (255, 0, 0, 0))) == [255] * 3
    assert pixel(Image.new("LA", (2, 2), (0, 128))) == [127] * 3
    assert pixel(Image.new("RGB", (2, 2), (1, 2, 3)), icc_profile=b"broken") == [1, 2, 3]
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    assert pixel(Image.new("RGB", (2, 2), (255, 0, 0)), icc_profile=swapped) == pytest.approx(
        [0, 0, 255], abs=2
    )


def test_a_huge_header_names_the_limit_and_a_long_strip_loads(tmp_path):
    png = bytearray(encoded("PNG"))
    png[16:24] = struct.pack(">II", 90_000, 90_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    with pytest.raises(AttrstudioError, match="limit of 210 megapixels"):
        load_image(tmp_path / "huge.png")
    Image.new("RGB", (40_000, 2)).save(tmp_path / "strip.png")
    assert Picture.from_file(tmp_path / "strip.png").pixels(320).shape == (1, 320, 3)


@given(st.sampled_from(["JPEG", "PNG", "GIF", "TIFF", "WEBP", "BMP"]), st.integers(0, 999), st.booleans())
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_picture_loads_or_is_refused(kind, seed, cut):
    rng, content = np.random.default_rng(seed), bytearray(encoded(kind))
    content[rng.integers(len(content))] ^= 0xFF
    picture = Picture("", "damaged", bytes(content[: rng.integers(len(content)) if cut else None]))
    try:
        assert picture.pixels(32).shape[2] == 3
    except AttrstudioError as error:
        assert error.reason


@pytest.mark.unix
def test_every_file_of_a_scraped_folder_is_used_or_listed(tmp_path):
    good = ["a.JPG", "b.jpeg", "c.PnG", "no extension", "x.jpg?w=600&h=4", "sub/和平 größe.txt", "n" * 250]
    bad = {"page.jpg": b"\n<!DOCTYPE html>", "empty.jpg": b"", "a.json": b"{}"}
    hidden = dict.fromkeys([".DS_Store", "._a.JPG", "__MACOSX/b.jpeg", "Thumbs.db"], b"junk")
    for name, content in (dict.fromkeys(good, encoded()) | bad | hidden).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    (tmp_path / "dangling.jpg").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe")
    found = find_pictures([tmp_path, tmp_path / "sub"])
    assert sorted(picture.path for picture in found.pictures) == sorted(tmp_path / name for name in good)
    assert {item.path.rsplit(os.sep)[-1]: item.reason for item in found.skipped} == {
        "page.jpg": "a web page or other markup, not a picture",
        "empty.jpg": "an empty file",
        "a.json": "not a picture in a known format",
        "dangling.jpg": "no such file",
        "pipe": "not an ordinary file",
    }


def test_a_replaced_file_is_not_taken_for_the_old_one(tmp_path):
    (tmp_path / "a").write_bytes(encoded())
    picture = Picture.from_file(tmp_path / "a")
    (tmp_path / "a").write_bytes(encoded("PNG"))
    with pytest.raises(AttrstudioError, match="changed"):
        picture.pixels()

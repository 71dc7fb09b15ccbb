import numpy as np
import pytest
from PIL import Image

from attrstudio import load_image
from attrstudio.images.picture import Picture

pytest.importorskip("pillow_heif", reason="needs the heic extra")


def test_a_turned_heic_photo_is_upright(tmp_path):
    upright, exif = np.full((64, 96, 3), (20, 40, 220), np.uint8), Image.Exif()
    upright[:32, :32], exif[0x0112] = (230, 20, 20), 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / "a", "HEIF", exif=exif.tobytes(), quality=95)
    assert Picture.from_file(tmp_path / "a").size() == (96, 64)
    assert np.abs(load_image(tmp_path / "a") - upright.astype(int)).mean() < 4

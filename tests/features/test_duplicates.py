import cv2
import numpy as np
import pytest
from PIL import Image

from attrstudio.base.jobs import Progress
from attrstudio.features.duplicates import duplicate_groups
from attrstudio.images.picture import Picture


def scene(seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), np.uint8)
    return cv2.resize(coarse, (240, 180), interpolation=cv2.INTER_CUBIC)


def saved(path, rgb, scale=1.0, **options):
    image = Image.fromarray(rgb)
    image.resize((round(image.width * scale), round(image.height * scale))).save(path, **options)
    return Picture.from_file(path)


def partition(pictures):
    numbers = duplicate_groups(pictures)
    groups = {}
    for picture in pictures:
        groups.setdefault(numbers[picture.digest], set()).add(picture.path.stem)
    return sorted(map(sorted, groups.values()))


@pytest.mark.parametrize(("scale", "quality"), [(1, 30), (0.4, 75), (3, 60)])
def test_rescaled_and_recompressed_copies_pair_up_around_a_broken_file(tmp_path, scale, quality):
    originals = [saved(tmp_path / f"{seed}a.png", scene(seed)) for seed in range(4)]
    copies = [saved(tmp_path / f"{seed}b.jpg", scene(seed), scale, quality=quality) for seed in range(4)]
    (tmp_path / "broken.jpg").write_bytes(copies[0].path.read_bytes()[:300])
    pictures = [*originals, Picture.from_file(tmp_path / "broken.jpg"), *copies]
    assert partition(pictures) == [["0a", "0b"], ["1a", "1b"], ["2a", "2b"], ["3a", "3b"], ["broken"]]


def test_red_blue_and_grey_versions_of_one_product_are_no_copies():
    def product(colour, name):
        rgb = np.full((200, 200, 3), 255, np.uint8)
        return Picture.from_pixels(cv2.circle(rgb, (100, 100), 16, colour, -1), name)

    # All three are about equally light.
    versions = [product((200, 30, 30), "red"), product((60, 90, 220), "blue"), product((104,) * 3, "grey")]
    assert partition(versions) == [["blue"], ["grey"], ["red"]]


def test_different_transparent_drawings_are_no_copies(tmp_path):
    drawings = []
    for name, end in (("one", (190, 150)), ("two", (150, 190))):
        rgba = cv2.line(np.zeros((200, 200, 4), np.uint8), (10, 10), end, (0, 0, 0, 90))
        drawings.append(saved(tmp_path / f"{name}.png", rgba))
    assert partition(drawings) == [["one"], ["two"]]


def test_fine_patterns_that_blur_to_one_grey_are_no_copies():
    y, x = np.mgrid[:288, :288]
    patterns = {"across": y % 2, "checks": (x + y) % 2, "down": x % 2}
    pictures = [Picture.from_pixels(np.dstack([255 * plane] * 3), name) for name, plane in patterns.items()]
    assert partition(pictures) == [["across"], ["checks"], ["down"]]


def test_more_copies_than_neighbours_still_make_one_group():
    pictures = []
    for index in range(40):
        rgb = scene(0) // 2 + index % 2 * 3
        rgb[0, index] += 1
        pictures.append(Picture.from_pixels(rgb, str(index)))
    reports: list[Progress] = []
    assert set(duplicate_groups(pictures, reports.append).values()) == {0}
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert fractions[0] < 0.1 and fractions[-1] > 0.9


def test_no_pictures_and_one_picture():
    only = Picture.from_pixels(scene(0), "only")
    assert duplicate_groups([]) == {}
    assert duplicate_groups([only, only]) == {only.digest: 0}


def test_mirrored_and_cropped_copies_count_unless_they_are_recoloured(tmp_path):
    crop = scene(0)[20:160, 50:230]
    versions = {
        "whole": scene(0),
        "mirrored": scene(0)[:, ::-1],
        "cropped": crop,
        "both": scene(0)[:150, :190][:, ::-1],
        "grey": cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY),
        "other": scene(1),
    }
    pictures = [saved(tmp_path / f"{name}.jpg", rgb, 0.8, quality=85) for name, rgb in versions.items()]
    assert partition(pictures) == [["both", "cropped", "mirrored", "whole"], ["grey"], ["other"]]

"""Every way of giving pictures and labels."""

import weakref

import numpy as np
import pytest
from PIL import Image

from attrstudio import AttributeModel, AttrstudioError, load_image
from attrstudio.api.inputs import picture_of, two_sides
from attrstudio.base.executor import core_count
from attrstudio.datasets.masks import read_mask
from attrstudio.images.picture import Picture
from tests.attributes.shapes import learnt, scene

RGB = scene("red", True, 1000)[0][:90]
GREY = RGB[..., 1]


class Frame:
    """As much of a DataFrame as is used. Iterating over one gives its columns' names."""

    ndim = 2

    def __init__(self, **columns):
        self.columns = columns

    def __getitem__(self, name):
        return self.columns[name]

    def __iter__(self):
        return iter(self.columns)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["red/0.png", "red/1.png", "plain/0.png"]
    for seed, name in enumerate(names):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(scene("red", name.startswith("red"), seed)[0]).save(name)
    return names


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (RGB / 255, RGB),
        (RGB.astype(np.float32), RGB),
        (RGB.astype(int), RGB),
        (RGB.astype(np.uint16) * 257, RGB),
        (RGB.astype(np.uint16) * 16 + RGB // 16, RGB),
        (np.asfortranarray(RGB)[::-1, ::2, ::-1], RGB[::-1, ::2, ::-1]),
        (GREY, np.dstack([GREY] * 3)),
        (GREY[..., None], np.dstack([GREY] * 3)),
        (GREY > 99, np.dstack([GREY > 99] * 3) * 255),
        (np.dstack([RGB / 255, GREY > 99]), np.where((GREY > 99)[..., None], RGB, 255)),
    ],
)
def test_an_array_of_any_plain_kind(given, expected):
    picture = picture_of(given)
    assert np.array_equal(picture.pixels(), expected)
    assert not np.shares_memory(picture.pixels(), given)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (RGB.transpose(2, 0, 1), "channels come first"),
        (RGB[None], "shape"),
        (RGB[:0], "shape"),
        (RGB / 128 - 1, "white is unclear"),
        (RGB / 7, "white is unclear"),
        ((RGB > 99).astype(int), "white is unclear"),
        (RGB.astype(np.uint16), "white is unclear"),
        (RGB * np.nan, "NaN"),
        (RGB * 1j, "not numbers"),
        (7, "type int"),
        (".", "a folder"),
    ],
)
def test_what_could_mean_two_things_is_refused(given, cause):
    with pytest.raises(AttrstudioError, match=cause):
        picture_of(given)


@pytest.mark.parametrize(("mode", "suffix"), [("RGB", "jpg"), ("CMYK", "jpg"), ("P", "png"), ("LA", "tif")])
def test_a_pillow_image_is_as_its_file_until_it_is_changed(mode, suffix, tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    Image.fromarray(RGB).convert(mode).save(path := tmp_path / f"turned.{suffix}", exif=exif)
    with Image.open(path) as image:
        assert picture_of(image) == Picture.from_file(path)
        assert load_image(path).shape == (128, 90, 3)
        assert np.array_equal(picture_of(image.copy()).pixels(), load_image(path))
        image.paste(0, (0, 0, 40, 40))
        assert not np.array_equal(picture_of(image).pixels(), load_image(path))


@pytest.mark.parametrize(
    "table",
    [
        lambda paths, labels: Frame(path=paths, label=labels, other=paths),
        lambda paths, labels: {"path": np.array(paths), "label": np.array(labels)},
        lambda paths, labels: [{"path": p, "label": label} for p, label in zip(paths, labels, strict=True)],
        lambda paths, labels: zip(paths, labels, strict=True),
    ],
)
def test_a_table_gives_the_same_sides_as_folders(files, table):
    folders = two_sides("red", "plain")
    for labels in ([1, 1, 0], [1.0, 1.0, -1.0], [True, True, False], ["Yes", "Yes", "no"]):
        assert two_sides(table(files, labels), None) == folders
    assert two_sides(table(files, ["a", "a", "b"]), None, positive_label="a") == folders
    assert len(two_sides(table(files, [1, np.nan, 0]), None).unsorted) == 1
    with pytest.raises(AttrstudioError, match=r"positive_label .*: a, b"):
        two_sides(table(files, ["a", "a", "b"]), None)


def test_a_csv_or_a_folder_of_classes_is_a_table(files, tmp_path, monkeypatch):
    folders = two_sides("red", "plain")
    assert two_sides(tmp_path, None, positive_label="red") == folders
    (tmp_path / "t.csv").write_text("path,label\nred/0.png,1\nred/1.png,1\nplain/0.png,0\n")
    monkeypatch.chdir("red")
    assert two_sides(tmp_path / "t.csv", None) == folders


def test_a_picture_with_several_labels_is_positive_if_one_of_them_is(files):
    rows = [*zip(files, "aab", strict=True), (files[0], "c")]
    assert two_sides(rows, None, positive_label="a") == two_sides("red", "plain")


@pytest.mark.parametrize(
    "mask",
    [
        np.eye(128, dtype=int),
        np.diag(np.arange(128.0) % 3 + 1),
        np.eye(128) * 0.8 + 0.1,
        np.eye(128, dtype=np.uint8)[..., None] * np.uint8([255] * 4),
        Image.fromarray(np.diag(np.arange(1, 129, dtype=np.uint16) * 9)),
    ],
)
def test_masks_in_memory_pair_by_place(files, mask):
    labelled = two_sides("red", "plain", [None, mask])
    assert list(labelled.masks) == [labelled.positives[1].digest]
    assert np.array_equal(read_mask(*labelled.masks.values(), labelled.positives[1]), np.eye(128))
    with pytest.raises(AttrstudioError, match="1 masks for 2"):
        two_sides("red", "plain", [np.eye(128)])


def test_scores_keep_their_order_and_a_row_for_each_picture(files):
    model = AttributeModel(learnt("red", "refined"))
    with pytest.warns(UserWarning, match="gone.png") as caught:
        rows = model.score([files[2], RGB, "gone.png", "red", files[2]])
    assert caught[0].filename == __file__
    assert [row["present"] for row in rows] == [False, True, False, True, True, False]
    assert [row["path"].endswith("1.png") for row in rows].index(True) == 4
    assert rows[1] == {"path": "picture 1", "score": model.detect(RGB).score, "present": True}
    assert np.isnan(rows[2]["score"])
    assert model.score(np.stack([RGB, RGB]))[1]["score"] == rows[1]["score"]


def test_scoring_holds_few_pictures_at_once_even_from_one_reused_buffer(monkeypatch):
    model, alive, counts = AttributeModel(learnt("red", "refined")), weakref.WeakSet(), []

    def score(self, picture):
        alive.add(picture)
        counts.append(len(alive))
        return picture.pixels()[0, 0, 0] + 256.0 * picture.pixels()[0, 0, 1]

    def frames(count, buffer):
        for number in range(count):
            buffer[..., 1], buffer[..., 0] = divmod(number, 256)
            yield buffer

    monkeypatch.setattr(type(model._attribute.model), "score", score)
    count = 20 * core_count()
    assert [row["score"] for row in model.score(frames(count, RGB[:8, :8].copy()))] == [*range(count)]
    assert max(counts) <= 5 * core_count() + 1

import numpy as np
import pytest
from PIL import Image, ImageFilter

from attrstudio.base.errors import AttrstudioError
from attrstudio.crf.class_files import read_class_list
from attrstudio.crf.classes import default_colour
from attrstudio.crf.labels import read_label_set
from tests.crf.scenes import COLOURS, NAMES, scene, write_set

TRUTH = scene(0)[1]


def first(found):
    return found.labelled[0].painted((61, 40))


def paletted(labels):
    image = Image.fromarray(2 - labels)
    image.putpalette(COLOURS[::-1].tobytes())
    return image


def turned(labels):
    image = Image.fromarray(np.rot90(COLOURS[labels]))
    image.getexif()[0x0112] = 6
    save = image.save
    image.save = lambda path: save(path, exif=image.getexif())
    return image


@pytest.mark.parametrize(
    "label_image",
    [
        lambda labels: Image.fromarray(COLOURS[labels]),
        lambda labels: Image.fromarray(COLOURS[labels]).convert("RGBA"),
        Image.fromarray,
        lambda labels: Image.fromarray(labels.astype(np.uint16)),
        paletted,
        turned,
    ],
)
def test_every_kind_of_label_image_gives_the_same_classes(tmp_path, label_image):
    found = read_label_set(*write_set(tmp_path, 2, label_image))
    assert tuple(each.name for each in found.classes) == NAMES
    np.testing.assert_array_equal(first(found), TRUTH)


def test_unlisted_colours_and_transparency_are_unlabelled(tmp_path):
    def partial(labels):
        rgba = np.dstack([COLOURS[labels], np.full(labels.shape, 255, np.uint8)])
        rgba[:5, :, :3], rgba[-5:, :, 3] = 9, 0
        return Image.fromarray(rgba)

    painted = first(read_label_set(*write_set(tmp_path, 1, partial)))
    assert (painted[:5] == -1).all() and (painted[-5:] == -1).all()
    np.testing.assert_array_equal(painted[5:-5], TRUTH[5:-5])


@pytest.mark.parametrize(
    ("values", "names", "expected"),
    [
        ((0, 0, 255), ["class 0", "class 255"], (0, 0, 1)),
        ((3, 255, 1), ["class 1", "class 3"], (1, -1, 0)),
        ((0, 128, 255), ["class 0", "class 128", "class 255"], (0, 1, 2)),
    ],
)
def test_without_a_list_the_values_are_the_classes(tmp_path, values, names, expected):
    images, labels, _ = write_set(tmp_path, 1, lambda labels: Image.fromarray(np.uint8(values)[labels]))
    found = read_label_set(images, labels, None)
    assert [each.name for each in found.classes] == names
    np.testing.assert_array_equal(first(found), np.array(expected)[TRUTH])


def test_without_a_list_colours_are_kept(tmp_path):
    found = read_label_set(*write_set(tmp_path, 1)[:2], None)
    assert [each.colour for each in found.classes] == [(0, 0, 200), (0, 200, 0), (200, 0, 0)]


def test_a_list_of_indices_reads_a_palette_image_by_index(tmp_path):
    images, labels, classes = write_set(tmp_path, 1, paletted)
    classes.write_text("index,name\n2,sky\n1,ground\n0,box\n")
    np.testing.assert_array_equal(first(read_label_set(images, labels, classes)), TRUTH)


def test_a_black_and_white_mask_is_read_by_its_listed_colours(tmp_path):
    images, labels, classes = write_set(tmp_path, 1, lambda labels: Image.fromarray(labels == 2))
    classes.write_text("name,red,green,blue\nbox,255,255,255\nrest,0,0,0\n")
    np.testing.assert_array_equal(first(read_label_set(images, labels, classes)), TRUTH != 2)


def test_label_images_that_do_not_fit_are_listed_with_the_reason(tmp_path):
    images, labels, classes = write_set(tmp_path, 6)
    (labels / "0.png").rename(labels / "0.PNG")
    (labels / "1.png").unlink()
    Image.new("RGB", (30, 20)).save(labels / "2.png")
    Image.fromarray(scene(3)[1]).save(labels / "3.png", "JPEG")
    (labels / "4.png").write_bytes((labels / "4.png").read_bytes()[:90])
    found = read_label_set(images, labels, classes)
    assert [each.picture.name for each in found.labelled] == ["0.png", "5.png"]
    reasons = " | ".join(item.reason for item in found.skipped)
    for words in (
        "1.png is missing",
        "is 30×20, but the picture is 61×40",
        "is a JPEG",
        "damaged or cut off",
    ):
        assert words in reasons


def test_namesakes_are_paired_by_their_subfolder(tmp_path):
    images, labels, classes = write_set(tmp_path, 2)
    for folder in (images, labels):
        for seed, name in enumerate(("größe #1", "b")):
            (folder / name).mkdir()
            (folder / f"{seed}.png").rename(folder / name / "same.png")
    found = read_label_set(images, labels, classes)
    assert [each.picture.path.parent.name for each in found.labelled] == ["b", "größe #1"]
    assert [each.drawn.path.parent.name for each in found.labelled] == ["b", "größe #1"]


def test_label_images_inside_the_pictures_folder_are_not_pictures(tmp_path):
    images, labels, classes = write_set(tmp_path, 2)
    found = read_label_set(images, labels.rename(images / "masks"), classes)
    assert len(found.labelled) == 2 and not found.skipped


def test_sets_that_cannot_be_used_say_why(tmp_path):
    images, labels, classes = write_set(tmp_path, 1)
    with pytest.raises(AttrstudioError, match="is missing"):
        read_label_set(images, images, classes)
    Image.fromarray(scene(0)[0]).save(labels / "0.png")
    with pytest.raises(AttrstudioError, match="limit is 64 classes"):
        read_label_set(images, labels, None)
    with pytest.raises(AttrstudioError, match="none of the colours"):
        read_label_set(images, labels, classes)
    (labels / "0.png").rename(labels / "other.png")
    with pytest.raises(AttrstudioError, match=r"No picture has a usable label image.*missing"):
        read_label_set(images, labels, classes)


def test_a_class_list_from_excel(tmp_path):
    path = tmp_path / "classes.csv"
    path.write_bytes(
        "My classes;;;\r\nName;Red;Green;Blue\r\nrayé;1;2,0;3\r\n;;;\r\n草;4.0;5;6\r\n".encode("utf-8-sig")
    )
    assert [(c.name, c.colour) for c in read_class_list(path).classes] == [
        ("rayé", (1, 2, 3)),
        ("草", (4, 5, 6)),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,red,green,blue\na,1,2,300\nb,0,0,0", "line 2: blue is '300'"),
        ("name,red,green,blue\na,1,2,3\nb,1,2,3", "colour .* more than one class"),
        ("name,red,green,blue\na,1,2,3\n,0,0,0", "line 3: the class has no name"),
        ("name,hue,shade\na,1,2\nb,0,0", "needs the columns"),
        ("<a>\n<b>c</b>\n</a>", "needs the columns"),
        ("name\na", "between 2 and 64"),
    ],
)
def test_a_wrong_class_list_names_the_fault(tmp_path, text, message):
    (tmp_path / "classes.csv").write_text(text)
    with pytest.raises(AttrstudioError, match=message):
        read_class_list(tmp_path / "classes.csv")


def test_default_colours_differ():
    assert len(set(map(default_colour, range(65)))) == 65


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("labelmap.txt", "# label:color_rgb:parts:actions\nsky:0,0,200::\nground:0,200,0::\nbox:200,0,0::\n"),
        ("voc.txt", "sky:0,0,200::\nground:0,200,0::\nbox:200,0,0::\nignored:224,224,192::"),
        ("_classes.csv", "Pixel Value, Class\n2, sky\n1, ground\n0, box"),
        ("class_dict.csv", "name,r,g,b\nsky,0,0,200\nground,0,200,0\nbox,200,0,0\nTotal,200,200,200"),
        ("a.csv", "label;color\nsky;#0000c8\nground;#00C800\nbox;#c80000"),
        ("label_colors.txt", "0 0 200\tsky\n0 200 0\tground\n200 0 0\tbox"),
        ("slicer.txt", "2 sky 1 1 9 255\n1 ground 2 9 2 255\n0 box 9 3 3 255"),
        ("a.txt", "2: sky\n1: ground\n0: box\n255: ignore"),
        ("a.yaml", "path: x\nnames:  # all\n  2: sky\n  1: 'ground'\n  0: box\nnc: 3"),
        ("b.yaml", "names: {2: sky, 1: ground,\n  0: box}"),
        ("config.json", '{"id2label": {"2": "sky", "1": "ground", "0": "box"}}'),
    ],
)
def test_other_tools_class_lists(tmp_path, name, text):
    images, labels, _ = write_set(tmp_path, 1, paletted)
    (labels / name).write_text(text)
    found = read_label_set(images, labels, labels / name)
    assert tuple(each.name for each in found.classes) == NAMES and not found.skipped
    np.testing.assert_array_equal(first(found), TRUTH)


def test_a_gifs_shortened_palette_keeps_the_grey_indices(tmp_path):
    images, labels, classes = write_set(tmp_path, 1, Image.fromarray)
    Image.fromarray(np.uint8([0, 3, 5])[TRUTH]).save(labels / "0.png", "GIF")
    classes.write_text("0 a\n3 b\n5 c")
    np.testing.assert_array_equal(first(read_label_set(images, labels, classes)), TRUTH)


def test_bare_names_count_from_zero(tmp_path):
    images, labels, classes = write_set(tmp_path, 1, Image.fromarray)
    classes.write_text("__ignore__\n_background_\nlabel\nbox\n")
    found = read_label_set(images, labels, classes)
    assert [each.name for each in found.classes] == ["_background_", "label", "box"]
    classes.write_text("ground\nbox\n")
    with pytest.raises(AttrstudioError, match="list that first"):
        read_label_set(images, labels, classes)


@pytest.mark.parametrize("listed", [False, True])
def test_smoothing_adds_no_class(tmp_path, listed):
    images, labels, classes = write_set(
        tmp_path, 2, lambda labels: Image.fromarray(COLOURS[labels]).filter(ImageFilter.GaussianBlur(1))
    )
    painted = first(found := read_label_set(images, labels, classes if listed else None))
    assert len(found.classes) == 3 and (painted >= 0).mean() > 0.7
    np.testing.assert_array_equal(painted[painted >= 0], TRUTH[painted >= 0])


def test_a_palettes_void_is_no_class_and_a_transparent_ground_is_one(tmp_path):
    def banded(labels):
        image = Image.fromarray(np.uint8([0, 255, 1])[labels])
        image.putpalette([0, 0, 0, 128, 0, 0] + [9] * 762)
        return image

    def cut_out(labels):
        return Image.fromarray(np.uint8([[0] * 4, [0] * 4, [255, 0, 0, 255]])[labels])

    for label_image, expected in ((banded, [0, -1, 1]), (cut_out, [0, 0, 1])):
        found = read_label_set(*write_set(tmp_path / label_image.__name__, 1, label_image)[:2], None)
        np.testing.assert_array_equal(first(found), np.array(expected)[TRUTH])

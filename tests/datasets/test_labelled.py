import numpy as np

from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.picture import Picture

A, B, C, D, MASK = (Picture.from_pixels(np.full((2, 2, 3), n), name) for n, name in enumerate("abcdm"))
SHIRTS = LabelledSet({"red": (A, A, D), "blue": (B,), "green": (C, D)}, {A.digest: MASK, B.digest: MASK})


def test_one_class_against_the_rest_keeps_only_its_masks():
    view = SHIRTS.one_against_rest("blue")
    assert (view.positives, view.negatives, view.masks) == ((B,), (A, A, D, C, D), {B.digest: MASK})


def test_a_picture_in_two_classes_has_no_label_but_a_repeated_one_has():
    labels, (conflict,) = SHIRTS.labels()
    assert labels == {A: "red", B: "blue", C: "green"}
    assert (conflict.path, conflict.reason) == ("d", "it is both red and green")


def test_a_part_of_a_set_loses_the_other_pictures_masks():
    part = SHIRTS.only({B.digest, C.digest})
    assert (part.pictures, part.masks) == ((B, C), {B.digest: MASK})
    assert part and not SHIRTS.only(())

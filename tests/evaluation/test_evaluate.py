import numpy as np
import pytest
from PIL import Image

from attrstudio.attributes.settings import FAMILIES, LearnSettings
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Cancelled
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.datasets.masks import pair_masks
from attrstudio.demo.scenes import scene
from attrstudio.evaluation.ablation import variants
from attrstudio.evaluation.evaluate import cross_validate, evaluate
from attrstudio.evaluation.evidence import behind_bar, behind_swatch, close_up
from attrstudio.images.output import save_pixels
from attrstudio.images.picture import Picture
from tests.evaluation.toy import ToyModel, banded, toy_attribute


class SeesNothing(ToyModel):
    def values(self, picture, key):
        return np.zeros(4)


def left_mask(path, columns, on=255, size=(60, 80)):
    pixels = np.zeros((*size, 3), np.uint8)
    pixels[:, :columns] = on
    save_pixels(pixels, path)
    return Picture.from_file(path)


def shrunken_copy(picture, path):
    Image.fromarray(picture.pixels(280)).save(path, quality=70)
    return Picture.from_file(path)


def saved_scene(folder, present, seed):
    save_pixels(scene("red", present, seed).rgb, path := folder / f"{present}-{seed}.jpg")
    return Picture.from_file(path)


def test_figures_and_mistakes_have_their_known_values(tmp_path):
    positives = [banded(tmp_path / "a.png", 1, 1, 1, 1), banded(tmp_path / "b.png", 1, 0, 0, 0)]
    negatives = [banded(tmp_path / "c.png", 1, 1, 1, 0), banded(tmp_path / "d.png", 0, 0, 0, 0)]
    found = evaluate(toy_attribute(), LabelledSet.binary(positives * 2, negatives))
    assert [case.picture.name for case in found.cases] == ["a.png", "c.png", "b.png", "d.png"]
    assert (found.auc.value, found.eer.value, found.iou, found.warning) == (0.75, 0.5, None, "")
    assert [[case.picture for case in cases] for cases in found.mistakes(0.5)] == [
        [negatives[0]],
        [positives[1]],
    ]
    assert found.verdicts(0.1).misses == 0


@pytest.mark.parametrize("on", [255, 1, (128, 0, 0)])
def test_iou_is_the_same_however_the_mask_was_saved(tmp_path, on):
    positive, negative = banded(tmp_path / "a.png", 1, 0, 0, 0), banded(tmp_path / "b.png", 0, 0, 0, 0)
    masks = {positive.digest: left_mask(tmp_path / "mask.png", 40, on)}
    assert evaluate(toy_attribute(), LabelledSet.binary([positive], [negative], masks)).iou.value == 0.5


def test_what_cannot_be_used_is_listed_and_the_rest_counts(tmp_path):
    good, both, gone, negative = (banded(tmp_path / f"{n}.png", n / 3, 1, 0, 0) for n in range(4))
    gone.path.unlink()
    masks = {good.digest: left_mask(tmp_path / "turned.png", 40, size=(80, 60))}
    found = evaluate(toy_attribute(), LabelledSet.binary([good, both, gone], [both, negative], masks))
    assert {case.picture for case in found.cases} == {good, negative}
    reasons = {item.path: item.reason for item in found.skipped}
    assert reasons.keys() == {str(both.path), str(gone.path), str(tmp_path / "turned.png")}
    assert "60 × 80" in reasons[str(tmp_path / "turned.png")]
    with pytest.raises(AttrstudioError, match="only positive"):
        evaluate(toy_attribute(), LabelledSet.binary([both], [both, negative]))


def test_masks_of_namesakes_go_by_subfolder_or_are_refused(tmp_path):
    names = "a/1.jpg", "b/1.jpg", "a/2.JPG", "a/3.jpg", "b/3.jpg"
    pictures = [Picture(name, tmp_path / "positive" / name) for name in names]
    masks = [
        Picture(name, tmp_path / "masks" / name) for name in ("b/1.png", "a/1.png", "2.png", "3.png", "4.png")
    ]
    paired, skipped = pair_masks(pictures, masks)
    assert {name: mask.digest for name, mask in paired.items()} == {
        "a/1.jpg": "a/1.png",
        "b/1.jpg": "b/1.png",
        "a/2.JPG": "2.png",
    }
    assert [item.reason.split()[0] for item in skipped] == ["several", "no"]


def test_a_training_picture_or_its_copy_among_the_tests_is_named_and_stays(tmp_path):
    learnt = [saved_scene(tmp_path, True, seed) for seed in range(2)]
    fresh = saved_scene(tmp_path, True, 2)
    test = LabelledSet.binary(
        [learnt[0], shrunken_copy(learnt[1], tmp_path / "copy.jpg"), fresh], [saved_scene(tmp_path, False, 3)]
    )

    class Flat(ToyModel):
        def values(self, picture, key):
            return np.full(4, float(picture == fresh))

    attribute = toy_attribute(learnt, model=Flat())
    assert evaluate(attribute, test).warning.startswith("1 test picture is also")
    found = evaluate(attribute, test, training=learnt)
    assert len(found.cases) == 4
    assert "copy.jpg" in found.warning
    assert "On the rest, the AUC is 1.000" in found.warning


def test_no_fold_learns_from_a_picture_that_it_scores_nor_from_a_copy(tmp_path, monkeypatch):
    originals = [saved_scene(tmp_path, True, seed) for seed in range(6)]
    copies = [shrunken_copy(picture, tmp_path / f"copy {picture.name}") for picture in originals[:4]]
    negatives = [saved_scene(tmp_path, False, seed) for seed in range(6)]
    given, fractions = {}, []

    def learn(labelled, *_, **__):
        model = SeesNothing(threshold=len(given) / 10)
        given[model] = {*labelled.pictures}
        return toy_attribute(model=model)

    monkeypatch.setattr("attrstudio.attributes.learn.learn", learn)
    everything = LabelledSet.binary(originals + copies, negatives)
    found = cross_validate(LearnSettings(), everything, lambda progress: fractions.append(progress.fraction))
    twins = dict(zip(originals, copies, strict=False)) | dict(zip(copies, originals, strict=False))
    assert (len(found.cases), len(given), found.threshold) == (16, 5, pytest.approx(0.2))
    for case in found.cases:
        assert not {case.picture, twins.get(case.picture)} & given[case.model]
        assert len(given[case.model]) >= 10
    assert np.diff(fractions).min() > -1e-9


def test_cross_validation_says_that_it_needs_negatives_and_can_be_cancelled(tmp_path):
    pictures = [banded(tmp_path / f"{n}.png", n / 8, 0, 0, 0) for n in range(8)]
    with pytest.raises(AttrstudioError, match="on each side"):
        cross_validate(LearnSettings(), LabelledSet.binary(pictures))

    def cancel(progress):
        raise Cancelled

    with pytest.raises(Cancelled):
        cross_validate(LearnSettings(), LabelledSet.binary(pictures[:4], pictures[4:]), cancel)


def test_each_method_is_ablated_in_its_own_terms():
    paper = variants(LearnSettings(method="paper", layout=False, seed=3))
    assert [(s.layout, s.geometry, s.seed) for s in paper.values()] == [
        (True, True, 3),
        (False, True, 3),
        (True, False, 3),
    ]
    refined = variants(LearnSettings(deep=True, without=("colour",)))
    assert [s.without for s in refined.values()] == [(), *((family,) for family in FAMILIES), ()]
    assert not refined["no deep cues"].deep


def test_the_regions_behind_a_bar_and_a_swatch(tmp_path):
    positive, negative = (
        banded(tmp_path / "a.png", 0.95, 0.25, 1, 0),
        banded(tmp_path / "b.png", 0, 0.92, 0, 0),
    )
    model, training = ToyModel(), LabelledSet.binary([positive], [negative])
    found = behind_bar(model, model.cues[0], 9, training)
    assert [(e.picture, e.region, e.positive) for e in found.examples] == [
        (positive, 0, True),
        (positive, 2, True),
        (negative, 1, False),
    ]
    assert (found.in_attribute, found.in_negatives) == (2, 1)
    assert [e.region for e in behind_bar(model, model.cues[0], 2, training).examples] == [1]
    assert behind_swatch(model, 0, training).in_negatives == 3
    middle = close_up(positive.pixels(), model.detect(positive).labels == 2)[80, 80]
    assert (middle[0], middle[2]) == (255, 0)

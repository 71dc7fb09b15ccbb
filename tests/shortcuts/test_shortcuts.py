import io
import pickle
import subprocess
import sys
from dataclasses import replace
from functools import cache
from itertools import combinations

import msgspec
import numpy as np
import pytest
from PIL import Image, ImageDraw

from attrstudio.attributes.shortcuts import search
from attrstudio.attributes.shortcuts.edited import EditedPicture
from attrstudio.attributes.shortcuts.kinds import KINDS, Shortcut
from attrstudio.attributes.shortcuts.registry import CHECKS, measure
from attrstudio.attributes.shortcuts.sample import Sample
from attrstudio.attributes.shortcuts.search import find_shortcuts, made_alike
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.datasets.masks import read_mask
from attrstudio.images.picture import Picture
from tests.shortcuts.photos import NUISANCES, compressed, framed, mapped, on_backdrop, picture, scene, stamped

COUNT = 16


@cache
def photos(start, change=None, count=COUNT):
    return tuple(
        picture(change(scene(n)) if change else scene(n), f"{n}.png") for n in range(start, start + count)
    )


def planted(change, count=COUNT):
    return LabelledSet.binary(photos(0, change, count), photos(100, None, count))


def kinds(labelled, accepted=()):
    return [shortcut.kind for shortcut in find_shortcuts(labelled, accepted)]


def test_every_kind_has_a_check_and_explains_only_later_ones():
    order = [check.kind for check in CHECKS]
    assert sorted(order) == sorted(KINDS) == sorted({kind for _, kind, _ in NUISANCES.values()})
    assert all(set(check.explains) <= set(order[step + 1 :]) for step, check in enumerate(CHECKS))


def test_the_kinds_import_no_numpy():
    code = "import sys, attrstudio.attributes.shortcuts.kinds; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", NUISANCES)
def test_one_cause_gives_one_shortcut_which_is_then_gone(name):
    change, kind, words = NUISANCES[name]
    labelled = planted(change)
    [shortcut] = find_shortcuts(labelled)
    assert shortcut.kind == kind and words in shortcut.sentence and shortcut.auc > 0.9
    assert len(shortcut.examples) == 6 and set(shortcut.examples) <= {p.digest for p in labelled.positives}
    alike, originals = made_alike(labelled, [shortcut], 0)
    assert name == "watermarked" or kinds(alike) == []  # a copied mark is like the true one, but not exactly
    for old, new in zip(labelled.pictures, alike.pictures, strict=True):
        assert new is old or (originals[new.digest], new.path) == (old.digest, old.path)
    assert all(p.pixels().shape[1::-1] == p.size() for p in alike.pictures[::5])


def test_a_nuisance_on_most_negatives_is_counted_and_only_they_are_edited():
    labelled = LabelledSet.binary(photos(100, count=20), photos(0, framed) + photos(50, count=4))
    [shortcut] = find_shortcuts(labelled)
    assert shortcut.sentence == "80% of the negatives have a white border, against 0% of the positives."
    assert shortcut.auc == pytest.approx(0.9)
    assert set(made_alike(labelled, [shortcut], 0)[1].values()) == {p.digest for p in photos(0, framed)}
    assert msgspec.json.decode(msgspec.json.encode(shortcut), type=Shortcut) == shortcut


def test_a_large_mark_is_copied_to_the_other_side():
    watermarked = NUISANCES["watermarked"][0]
    labelled = planted(watermarked)
    alike, _ = made_alike(labelled, find_shortcuts(labelled), 0)
    plain = labelled.negatives[0].pixels().astype(float)
    added, true = alike.negatives[0].pixels() - plain, photos(100, watermarked)[0].pixels() - plain
    assert np.corrcoef(added.ravel(), true.ravel())[0, 1] > 0.5  # sixteen pictures show it only roughly


def test_a_mark_is_found_inside_a_border():
    labelled = planted(lambda image: framed(stamped(image)))
    shortcuts = find_shortcuts(labelled)
    assert {shortcut.kind for shortcut in shortcuts} == {"border", "mark"}
    assert {digest for each in shortcuts for digest in each.examples} <= {
        p.digest for p in labelled.positives
    }
    assert kinds(made_alike(labelled, shortcuts, 0)[0]) == []


def test_backdrops_of_two_colours_are_mixed():
    labelled = LabelledSet.binary(
        photos(0, on_backdrop), photos(100, lambda image: on_backdrop(image, "gray"))
    )
    [shortcut] = find_shortcuts(labelled)
    assert "#ffffff" in shortcut.sentence
    alike, _ = made_alike(labelled, [shortcut], 0)
    for side in (alike.positives, alike.negatives):
        assert sum(p.pixels()[0, 0, 0] > 200 for p in side) == COUNT // 2


def striped(image):
    rows = (np.arange(image.height) // (image.width // 20) % 2)[:, None, None]
    return Image.fromarray(
        np.broadcast_to(5 + 240 * rows * (1, 1, 1) - 4 * rows * (0, 9, 9), np.shape(image)).astype(np.uint8)
    )


def with_red_thing(image):
    left, top = image.width * 7 % 90, image.height * 7 % 60
    ImageDraw.Draw(image).ellipse((left, top, left + 60, top + 50), (220, 20, 20))
    return image


@pytest.mark.parametrize("attribute", [None, with_red_thing])
def test_an_attribute_is_no_shortcut(attribute):
    assert kinds(planted(attribute)) == []


def test_what_fills_the_frame_is_no_border_backdrop_or_cast():
    wooden = mapped(lambda rgb: rgb.mean(axis=2, keepdims=True) * (1, 0.7, 0.4) + rgb / 10)
    assert not {"border", "background"} & set(kinds(planted(striped)))
    assert "cast" not in kinds(planted(wooden))
    assert "background" not in kinds(LabelledSet.binary(photos(0, striped), photos(100, on_backdrop)))


def test_red_is_not_turned_grey_to_match_grey_negatives():
    labelled = LabelledSet.binary(photos(0, with_red_thing), photos(100, NUISANCES["grey"][0]))
    [shortcut] = find_shortcuts(labelled)
    assert made_alike(labelled, [shortcut], 0) == (labelled, {})


def test_a_nuisance_on_both_sides_is_no_shortcut():
    assert kinds(LabelledSet.binary(photos(0, framed), photos(100, framed))) == []


@pytest.mark.parametrize("name", ["shrunk", "framed", "blurred"])
def test_neither_an_accepted_kind_nor_its_effects_are_reported(name):
    change, kind, _ = NUISANCES[name]
    assert kinds(planted(change), [kind]) == []


def test_a_few_pictures_show_only_what_is_perfect_and_gross():
    assert kinds(planted(framed, 5)) == ["border"]
    assert kinds(planted(framed, 4)) == kinds(LabelledSet.binary(photos(0))) == []
    assert kinds(LabelledSet.binary(photos(0, framed, 4) + photos(50, count=1), photos(100, count=5))) == []


def test_false_alarms_are_no_commoner_than_the_significance_says():
    values, alarms = np.arange(14.0), []
    for rows in combinations(range(14), 6):
        sample = Sample((), np.isin(values, rows), values, measure, 0.05)
        alarms.append(sample.contrast(values, 0.6, 0.1, side=True) is not None)
    assert 0.01 < np.mean(alarms) <= 0.05


@pytest.mark.parametrize("quality", [5, 10, 20, 40])
def test_the_first_jpeg_quality_is_read_from_a_picture_saved_again(quality):
    assert measure(picture(compressed(compressed(scene(1), quality), 90)))["jpeg_quality"] == pytest.approx(
        quality, rel=0.15
    )


def test_blocks_are_seen_where_the_steps_are_not_the_usual_ones():
    def coarse(image):
        image.save(buffer := io.BytesIO(), "JPEG", qtables=[[50, 23, 67, *[97] * 61]] * 2)
        return Image.open(buffer)

    [shortcut] = find_shortcuts(planted(coarse))
    assert "blocks" in shortcut.sentence
    assert len(made_alike(planted(coarse), [shortcut], 0)[1]) == COUNT


def test_order_and_names_change_nothing(monkeypatch):
    monkeypatch.setattr(search, "MOST_PICTURES", 12)
    labelled = planted(NUISANCES["shrunk"][0])
    turned = LabelledSet.binary(
        *([replace(p, path=p.path.with_name("x")) for p in side[::-1]] for side in labelled.classes.values())
    )
    [first], [second] = find_shortcuts(labelled), find_shortcuts(turned)
    assert first == replace(second, example_paths=first.example_paths)
    assert (
        made_alike(labelled, [first], 1)[1]
        == made_alike(turned, [first], 1)[1]
        != made_alike(turned, [first], 2)[1]
    )


def test_masks_are_cropped_alike_and_trust_carries_over(tmp_path):
    marked = with_red_thing(scene(200))
    photo = picture(framed(marked))
    ink = (photo.pixels() == (220, 20, 20)).all(axis=2, keepdims=True) * np.uint8([0, 0, 0, 255])
    Image.fromarray(ink).save(tmp_path / "black on transparent.png")
    mask = Picture.from_file(tmp_path / "black on transparent.png")
    labelled = LabelledSet.binary(
        [photo, *photos(0, framed)], photos(100), {photo.digest: mask}, [photo.digest]
    )
    alike, _ = made_alike(labelled, find_shortcuts(labelled), 0)
    cropped = alike.positives[0]
    assert cropped.size() == pytest.approx(marked.size, abs=6) and set(alike.trusted) == {cropped.digest}
    assert (
        read_mask(alike.masks[cropped.digest], cropped) == (cropped.pixels() == (220, 20, 20)).all(axis=2)
    ).all()


def test_files_stay_as_they_are_and_edited_pictures_travel(tmp_path):
    for n in range(8):
        framed(scene(n)).save(tmp_path / f"{n}.png")
    (tmp_path / "broken.png").write_text("no picture")
    files = {path: path.read_bytes() for path in sorted(tmp_path.iterdir())}
    labelled = LabelledSet.binary(map(Picture.from_file, files), photos(100))
    alike, _ = made_alike(labelled, find_shortcuts(labelled), 0)
    cropped = alike.positives[0]
    assert isinstance(cropped, EditedPicture) and cropped.content is None
    assert alike.positives[-1] is labelled.positives[-1]
    assert all(path.read_bytes() == content for path, content in files.items())
    sent, pixels = pickle.dumps(cropped.portable()), cropped.pixels()
    cropped.path.unlink()
    assert (pickle.loads(sent).pixels() == pixels).all() and max(pickle.loads(sent).pixels(50).shape) == 50


def test_odd_pictures_are_measured_and_edited():
    odd = [
        picture(Image.new("RGB", size, n * 60))
        for n, size in enumerate([(1, 1), (2000, 3), (2, 90), (30, 30)])
    ]
    for name in ("stamped", "shrunk", "square", "framed"):
        labelled = LabelledSet.binary(photos(0, NUISANCES[name][0]), (*photos(100), *odd))
        alike, originals = made_alike(labelled, find_shortcuts(labelled), 0)
        assert originals and all(p.pixels().shape[1::-1] == p.size() for p in alike.negatives[-4:])


def test_progress_never_falls():
    labelled = planted(framed)
    for job in (
        lambda o: find_shortcuts(labelled, (), o),
        lambda o: made_alike(labelled, find_shortcuts(labelled), 0, o),
    ):
        job((seen := []).append)
        fractions = [progress.fraction for progress in seen]
        assert fractions == sorted(fractions) and 0.5 < fractions[-1] <= 1

import numpy as np
import pytest

from attrstudio.demo import sets
from attrstudio.demo.scenes import ATTRIBUTES, scene
from attrstudio.images.decode import load_image


@pytest.mark.parametrize("attribute", ATTRIBUTES)
def test_a_scene_follows_its_seed_and_has_a_mask_only_where_present(attribute):
    made = scene(attribute, True, 1)
    assert np.array_equal(made.rgb, scene(attribute, True, 1).rgb)
    assert not np.array_equal(made.rgb, scene(attribute, True, 2).rgb)
    assert 0.06 < made.mask.mean() < 0.5
    assert not scene(attribute, False, 1).mask.any()


@pytest.mark.parametrize("seed", range(6))
def test_red_lies_inside_its_mask_and_nowhere_else(seed):
    made = scene("red", seed % 2 == 0, seed)
    red = made.rgb[..., 0] > 2.0 * made.rgb[..., 1:].max(axis=2)
    assert (red != made.mask).mean() < 0.015


def test_a_set_has_wrong_labels_and_masks_and_mends_itself():
    made = sets.demo_set("red", count=5, tests=1)
    assert len(list(made.positive.iterdir())) == len(list(made.negative.iterdir())) == 5
    assert [path.parent for path in made.wrong] == [made.positive]
    [test], [mask] = made.test_positive.iterdir(), made.masks.iterdir()
    assert load_image(test).shape == load_image(mask).shape
    content = test.read_bytes()
    test.unlink()
    assert sets.demo_set("red", count=5, tests=1) == made
    assert test.read_bytes() == content


def test_a_set_is_made_elsewhere_when_the_cache_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(sets, "cache_folder", lambda: tmp_path / "file")
    assert len(list(sets.demo_set("round", count=1, tests=0).positive.iterdir())) == 1

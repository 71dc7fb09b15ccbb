from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

from attrstudio.base.errors import AttrstudioError
from attrstudio.features.networks.siglip2_text import unit
from attrstudio.images.picture import Picture
from attrstudio.library import index, layout, records, results
from attrstudio.library import library as library_module
from attrstudio.library.library import Library, networks
from tests.library.towers import PAINTS, paint

LEFT, RIGHT = np.s_[5:9, 2:5], np.s_[5:9, 9:12]  # cells inside the two patches


@dataclass
class Reddish:
    """A model that notes what it is asked."""

    name: str = "first"
    threshold: float = 0.05
    networks: tuple = ("dinov2",)
    calls: list = field(default_factory=list)

    def score(self, picture):
        self.calls.append("score")
        return float((picture.pixels()[..., 0] > 200).mean())

    def detect(self, picture):
        self.calls.append("detect")
        return SimpleNamespace(labels=(picture.pixels()[..., 0] > 200) * 1, likelihood=np.array([0.0, 1.0]))


@pytest.fixture(autouse=True)
def fingerprints(monkeypatch):
    monkeypatch.setattr(library_module, "fingerprint", lambda model: model.name)


def first(found, count):
    return [hit.picture.path.stem for hit in found.hits(0, count)]


def number_of(found, name):
    return next(hit.number for hit in found.hits() if hit.picture.path.stem == name)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("striped", "together apart striped blue-striped"),
        ("crimson", "together apart red"),  # which the text tower does not know
        ("blue or green", "blue blue-striped green"),
        ("red and not striped", "red"),
        ("striped and not (red or blue)", "striped"),
    ],
)
def test_what_is_asked_for_comes_first(library, query, expected):
    assert set(first(library.search(query), len(expected.split()))) == set(expected.split())


def test_terms_in_one_region_beat_terms_that_lie_apart(library, monkeypatch):
    found = library.search("red and striped")
    assert first(found, 2) == ["together", "apart"]
    monkeypatch.setattr(results, "_APART", 1)
    kept = found.scores / library.search("red and striped").scores
    assert kept[number_of(found, "together")] > 0.9 > 0.5 > kept[number_of(found, "apart")]


def test_regions_are_read_only_for_the_leading_hits(library, monkeypatch):
    library.search("striped")
    asked, regions = [], index.Index.regions
    monkeypatch.setattr(
        index.Index, "regions", lambda self, slots: asked.extend(slots) or regions(self, slots)
    )
    monkeypatch.setattr(results, "_LEADING", 3)
    assert first(library.search("red and striped"), 2) == ["together", "apart"]
    assert len(asked) == 3


def test_pages_are_parts_of_one_ranking_even_among_equal_scores():
    scores = np.random.default_rng(0).integers(0, 5, 50) / 4
    expected = sorted(range(50), key=lambda place: -scores[place])
    for count in 0, 1, 17, 50, 60:
        assert results.best(scores, count).tolist() == expected[:count]


def test_a_hit_shows_where_each_term_lies(library):
    found = library.search("red and striped")
    maps = found.where(number_of(found, "apart"))
    assert maps["striped"][RIGHT].min() > 0.5 > maps["striped"][LEFT].max()
    assert maps["red"][::8, ::8][LEFT].min() > 0.5 > maps["red"][::8, ::8][RIGHT].max()


def test_a_narrow_band_of_another_colour_leaves_no_hole_in_a_colour(library, photos):
    rgb = np.full((256, 256, 3), 150, np.uint8)
    rgb[40:216, 40:118] = rgb[40:216, 138:216] = PAINTS["red"]
    Image.fromarray(rgb).save(photos / "belted.png")
    library.update()
    found = library.search("red")
    where = found.where(number_of(found, "belted"))["red"]
    assert where[60:196, 60:196].min() > 0.5 > where[:20].max()


def test_a_model_is_a_term_whose_scores_and_maps_are_kept(library, photos, seen):
    models = {"My  Red": (model := Reddish())}
    assert networks("my red", models) == ("siglip2", "dinov2")
    assert networks("striped", models) == ("siglip2", "siglip2-text")
    unscored = library.search("not my red", models)
    assert np.isnan(unscored.values).all() and not unscored.scores.any()
    assert not library.search("my red and striped", models).scores.any() and not model.calls
    for _ in range(2):
        library = Library([photos])
        library.update(models)
        found = library.search("my red and striped", models)
        assert first(found, 2) == ["together", "apart"]
    assert (model.calls.count("score"), model.calls.count("detect"), seen) == (12, 12, [])
    hit = found.hits(0, 1)[0]
    assert hit.values[0] == model.score(hit.picture)
    assert found.where(hit.number)["my red"][50, [20, 80]].tolist() == [1, 0]
    assert library.search("my red", models).scores[hit.number] > 0.5  # as it is above the threshold


def test_models_long_unused_lose_their_scores(library, monkeypatch):
    monkeypatch.setattr(index, "_KEPT_MODELS", 2)
    counts = [library.update({"x": Reddish(name)}).measured for name in "abacab"]
    assert counts == [12, 12, 0, 12, 0, 12]


def test_a_table_has_a_column_for_each_term(library):
    library.update(models := {"mine": Reddish()})
    table = library.table(["Striped", "mine", "striped"], models)
    assert (table.terms, table.values.shape) == (("striped", "mine"), (12, 2))
    assert (table.values[number_of(table, "red")] > [0.3, 0.1]).tolist() == [False, True]
    assert library.table([]).values.shape == (12, 0)


def test_more_like_a_picture_or_a_region_of_it(library, tmp_path):
    picture = Picture.from_file(paint(tmp_path / "outside.png", "green", "blue striped"))
    mask = np.zeros((14, 14), bool)
    mask[3:11, :7] = True
    assert first(library.like(picture, mask), 1) == ["green"]
    assert first(library.like(picture, (0.5, 0.2, 1, 0.8)), 1) == ["blue-striped"]
    assert first(library.like(library.search("red and striped").hits()[1].picture), 1) == ["apart"]
    for nothing in mask & False, (0.5, 0.5, 0.2, 0.9):
        with pytest.raises(AttrstudioError, match="empty"):
            library.like(picture, nothing)


def test_rounded_records_keep_cosines_despite_a_huge_channel():
    random = np.random.default_rng(0)
    vectors = unit(random.normal(size=(18, 768)) + 20 * (np.arange(768) == 5))
    cells, rgb = vectors[np.arange(196) % 18], np.zeros((112, 112, 3), np.uint8)
    rgb[:4, -8:] = 220, 0, 0
    direction, regions = records.rotated(vectors[3]), records.regions_record(cells, rgb)[None]
    assert records.cell_cosines(regions, direction).ravel() == pytest.approx(cells @ vectors[3], abs=0.025)
    assert records.overview_record(vectors[0], rgb)["vector"] @ direction * records.STEP == pytest.approx(
        vectors[0] @ vectors[3], abs=0.002
    )
    assert records.cell_colours(regions, 0).ravel() == pytest.approx(0.5 * (np.arange(196) == 13), abs=0.05)


def test_the_map_keeps_clusters_together_beyond_its_landmarks(monkeypatch):
    monkeypatch.setattr(layout, "_LANDMARKS", 60)
    random = np.random.default_rng(0)
    kinds = random.integers(0, 4, 500)
    vectors = unit(random.normal(size=(4, 768))[kinds] + random.normal(size=(500, 768)))

    class Made:
        spread = library_module.Contents.spread

        def vectors(self, numbers):
            return vectors[numbers]

        def __len__(self):
            return 500

    places = layout.layout(Made())
    centres = [places[kinds == kind].mean(axis=0) for kind in range(4)]
    assert (cdist(places, centres).argmin(axis=1) == kinds).all()
    assert 0 <= places.min() < places.max() <= 1


@pytest.mark.parametrize("part", ["", "plain", "red.png", "nothing"])
def test_a_small_collection_has_a_map_too(library, photos, part):
    contents = Library([Path(photos, part)]).contents()
    places = layout.layout(contents)
    assert places.shape == (len(contents), 2) and np.isfinite(places).all()


def test_a_picture_vector_leans_to_what_is_central_and_unlike_the_edge():
    pooled, ground, subject = np.eye(3, 768, dtype=np.float32)
    cells = np.tile(ground, (14, 14, 1))
    cells[5:9, 5:9] = subject  # a twelfth of the picture
    vector = records.picture_vector(pooled, cells)
    assert vector @ pooled == pytest.approx(0.5**0.5)
    assert vector @ subject > vector @ ground > 0

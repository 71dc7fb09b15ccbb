import csv
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from attrstudio.api.segmentation_model import SegmentationModel
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Cancelled
from attrstudio.cli.main import main
from attrstudio.crf import labelled as training_data
from attrstudio.crf.canvas import class_canvas
from attrstudio.crf.labelled import LabelledPicture
from attrstudio.crf.labels import read_label_set
from attrstudio.crf.learn import train_segmenter
from attrstudio.crf.lecture import fit_greenness
from attrstudio.crf.segmenter import SEGMENTER_FILE, feature_titles
from attrstudio.crf.settings import SegmentSettings
from attrstudio.crf.strokes import Stroke, held_by_strokes, paint_strokes
from attrstudio.demo.pasture import pasture_scene, pasture_set
from attrstudio.images.picture import Picture
from tests.crf.scenes import COLOURS, NAMES, scene, write_set

DATA = Path(__file__).parent.parent / "data"
SKY = Stroke(0, ((0.05, 0.08), (0.9, 0.08)), 0.02)
GROUND = Stroke(1, ((0.05, 0.92), (0.9, 0.92)), 0.02)
BOX = Stroke(2, ((0.5, 0.45), (0.55, 0.6)), 0.03)


def run(*arguments):
    main([str(each) for each in arguments])


def picture(seed):
    return Picture.from_pixels(scene(seed)[0], f"{seed}.png")


def accuracy(segmentation, seed):
    return (segmentation.class_map((61, 40)) == scene(seed)[1]).mean()


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("set"))


@pytest.fixture(scope="module")
def found(folders):
    return read_label_set(*folders)


@pytest.fixture(scope="module")
def model(folders):
    path = folders[0].parent / "boxes.crf"
    run(
        "crf", "train", "--images", folders[0], "--labels", folders[1], "--classes", folders[2], "--out", path
    )
    return path


def examples(found):
    return [LabelledPicture(each.picture, each) for each in found.labelled]


@pytest.mark.parametrize("flags", [(), ("--unary-only",)])
def test_apply_writes_the_classes_colours_upright_and_at_full_size(model, tmp_path, capsys, flags):
    rgb, truth = scene(50)
    for name in ("a", "b"):
        (tmp_path / "in" / name).mkdir(parents=True)
    large = Image.fromarray(np.rot90(rgb.repeat(2, 0).repeat(2, 1)))
    large.getexif()[0x0112] = 6
    large.save(tmp_path / "in/a/1.JPG", exif=large.getexif(), quality=98, subsampling=0)
    Image.fromarray(rgb).save(tmp_path / "in/b/1.png")
    (tmp_path / "in/b/2.jpg").write_text("<html>")
    run("crf", "apply", model, tmp_path / "in", "--out", tmp_path / "out", *flags)
    with (tmp_path / "out/labels.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [Path(row["path"]).name for row in rows] == ["1.JPG", "1.png"]
    for row, scale in zip(rows, (2, 1), strict=True):
        colours = np.asarray(Image.open(tmp_path / "out" / row["labels"]).convert("RGB"))
        assert (colours == COLOURS[truth.repeat(scale, 0).repeat(scale, 1)]).all(2).mean() > 0.95
    assert "2.jpg: a web page" in capsys.readouterr().err


@pytest.mark.parametrize("size", [(1, 1), (900, 2), (50, 50)])
def test_flat_and_tiny_pictures_get_a_result(model, size):
    flat = Picture.from_pixels(np.full((size[1], size[0], 3), (110, 160, 230)), "flat")
    result = SEGMENTER_FILE.load(model).segment(flat)
    assert np.isfinite(result.marginals).all()
    assert result.class_map(size).shape == size[::-1]


def test_the_python_interface_gives_the_command_lines_model(folders, model, tmp_path):
    SegmentationModel.train(*map(str, folders)).save(tmp_path / "again.crf")
    assert (tmp_path / "again.crf").read_bytes() == model.read_bytes()
    loaded = SegmentationModel.load(model)
    assert loaded.classes == NAMES
    assert (loaded.segment(folders[0] / "1.png") == scene(1)[1]).mean() > 0.95


def test_the_report_and_the_titles_fit_the_model(model):
    segmenter = SEGMENTER_FILE.load(model)
    assert segmenter.report.held_out and segmenter.report.contestants[0].accuracy > 0.95
    assert len(feature_titles(segmenter.settings, segmenter.classes)) == len(segmenter.weights.vector())


def test_a_model_of_format_1_still_gives_its_answers():
    assert accuracy(SEGMENTER_FILE.load(DATA / "segmenter-1.crf").segment(picture(60)), 60) > 0.93


@given(st.data())
def test_a_damaged_model_gives_a_message_or_the_same_model(tmp_path_factory, data):
    content = bytearray((DATA / "lecture-1.crf").read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path = tmp_path_factory.mktemp("damaged") / "model.crf"
    path.write_bytes(content)
    try:
        loaded = SEGMENTER_FILE.load(path)
    except AttrstudioError:
        return
    assert (
        loaded.weights.vector().tolist()
        == SEGMENTER_FILE.load(DATA / "lecture-1.crf").weights.vector().tolist()
    )


def test_labels_of_one_class_get_one_line(folders, tmp_path, capsys):
    shutil.copytree(folders[1], tmp_path / "labels")
    for path in (tmp_path / "labels").iterdir():
        Image.new("RGB", (61, 40), (0, 0, 200)).save(path)
    with pytest.raises(SystemExit):
        run("crf", "train", "--images", folders[0], "--labels", tmp_path / "labels", "--classes", folders[2],
            "--out", tmp_path / "x.crf")  # fmt: skip
    assert (
        capsys.readouterr().err
        == 'attrstudio: The labels show only one class, "sky". At least two are needed.\n'
    )
    assert not (tmp_path / "x.crf").exists()


def test_many_pictures_are_sampled_within_bounds(found, monkeypatch):
    monkeypatch.setattr(training_data, "MAX_ROWS", 120)
    monkeypatch.setattr(training_data, "MAX_NODES", 200)
    segmenter, _ = train_segmenter(examples(found), found.classes, SegmentSettings())
    assert len(segmenter.classifier.landmarks) == 120
    assert segmenter.history[0].inference_calls == 2 and segmenter.report.pictures == 6
    assert accuracy(segmenter.segment(picture(51)), 51) > 0.93


def test_progress_never_falls_and_every_stage_can_be_cancelled(found):
    seen = []
    train_segmenter(examples(found)[:2], found.classes, SegmentSettings(), seen.append)
    assert np.all(np.diff([progress.fraction for progress in seen]) > -1e-9)
    for stage in {progress.stage for progress in seen}:

        def cancel(progress, stage=stage):
            if progress.stage == stage:
                raise Cancelled

        with pytest.raises(Cancelled):
            train_segmenter(examples(found)[:2], found.classes, SegmentSettings(), cancel)


def test_three_strokes_segment_their_picture_and_train_a_model_for_others(found):
    strokes = SKY, GROUND, BOX
    assert accuracy(class_canvas(None, 3, picture(0)).segment(strokes), 0) > 0.93
    segmenter, _ = train_segmenter(
        [LabelledPicture(picture(0), strokes=strokes)], found.classes, SegmentSettings()
    )
    assert not segmenter.report.held_out
    assert accuracy(segmenter.segment(picture(52)), 52) > 0.9


def test_one_class_of_strokes_claims_only_what_it_covers():
    labels = class_canvas(None, 3, picture(0)).segment([SKY]).class_map((61, 40))
    assert labels[3, 30] == 0 and (labels[15:] == -1).all()


def test_without_strokes_the_canvas_shows_the_models_answer(model):
    segmenter = SEGMENTER_FILE.load(model)
    on_canvas = class_canvas(segmenter, 4, picture(53)).segment([])
    np.testing.assert_allclose(
        on_canvas.marginals[:, :3], segmenter.segment(picture(53)).marginals, atol=0.02
    )


@given(
    st.lists(
        st.tuples(st.integers(-1, 3), st.floats(0, 0.99), st.floats(0, 0.99), st.sampled_from([0, 0.05])),
        max_size=5,
    )
)
def test_strokes_are_hard_constraints_whatever_the_model_says(model, dabs):
    canvas = class_canvas(SEGMENTER_FILE.load(model), 4, picture(54))
    strokes = [Stroke(label, ((x, y),), radius) for label, x, y, radius in dabs]
    result, held = canvas.segment(strokes), held_by_strokes(strokes, canvas.regions, 4)
    np.testing.assert_allclose(result.marginals[held >= 0, held[held >= 0]], 1)
    painted = paint_strokes(strokes, canvas.regions, (122, 80))
    np.testing.assert_array_equal(result.class_map((122, 80))[painted >= 0], painted[painted >= 0])


def test_a_click_takes_a_superpixel_and_the_eraser_frees_it():
    regions = np.arange(4, dtype=np.uint16).repeat(10)[None].repeat(10, 0)
    click = Stroke(1, ((0.6, 0.5),), 0)
    assert held_by_strokes([click], regions, 2).tolist() == [-1, -1, 1, -1]
    assert held_by_strokes([click, replace(click, label=-1, radius=0.3)], regions, 2).tolist() == [-1] * 4


def test_the_lectures_two_features_against_the_mrf(found):
    made = pasture_set(count=6, unlabelled=2)
    cows = read_label_set(made.images, made.labels, made.classes)
    segmenter, _ = train_segmenter(examples(cows), cows.classes, SegmentSettings(lecture=True))
    crf, unary, mrf = segmenter.report.contestants
    assert len(segmenter.weights.vector()) == 2 and (segmenter.weights.vector() > 0).all()
    assert crf.accuracy > unary.accuracy + 0.01 and mrf.accuracy > unary.accuracy > 0.9
    assert crf.inference_calls % 6 == 0 and 2 <= mrf.inference_calls < crf.inference_calls / 3
    np.testing.assert_allclose(segmenter.history[-1].expected, segmenter.history[-1].empirical, atol=0.01)
    rgb, cow = pasture_scene(99)
    assert (segmenter.segment(Picture.from_pixels(rgb, "cow")).class_map((400, 300)) == cow).mean() > 0.96
    with pytest.raises(AttrstudioError, match="two classes apart, and there are 3"):
        train_segmenter(examples(found), found.classes, SegmentSettings(lecture=True))


def test_a_black_cow_counts_against_grass_as_much_as_a_brown_one():
    lab = np.array([[50, -15, 30], [10, 0, 0], [40, 15, 20]], np.float32)  # grass, black, brown
    regions = SimpleNamespace(colours=lab, areas=np.ones(3), pairs=np.array([[0, 1], [0, 2]]))
    fitted = fit_greenness([(regions, np.array([0, 1, 1]))])
    grass, black, brown = fitted.graph(regions).scores[:, 0, 0]
    assert grass > 0.99 and brown < -0.99 and black < 0.7 * brown


@pytest.mark.deep
def test_deep_cues(found):
    from attrstudio.features.networks import weights

    weights.obtain(["dinov2"])
    segmenter, _ = train_segmenter(examples(found)[:3], found.classes, SegmentSettings(deep=True))
    assert len(segmenter.classifier.projections[0].mean) == 384
    assert accuracy(segmenter.segment(picture(55)), 55) > 0.85

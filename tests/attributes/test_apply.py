import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from attrstudio.attributes import apply
from attrstudio.attributes.resume import FILE_NAME, Ledger
from attrstudio.base.jobs import Cancelled
from attrstudio.base.tables import read_table
from attrstudio.images.find import find_pictures
from tests.attributes.shapes import learnt, scene


def write(folder, names):
    for seed, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(scene("red", True, seed)[0]).resize((400, 300)).save(folder / name)
    return find_pictures([folder]).pictures


def rows(out):
    return [row for _, row in read_table(out / "scores.csv", ["path"])]


def test_same_names_get_their_own_full_size_outputs_and_nothing_else_is_touched(tmp_path):
    write(tmp_path, ["a/1.jpg", "b/1.jpg", "a/1.png", "和平/größe #1 [a] 100%.jpg", "x" * 240 + ".jpg"])
    out = tmp_path / "out"
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    for _ in range(3):  # later runs find the first one's outputs among the pictures
        assert not apply.export_detections(
            learnt("red", "refined").model, find_pictures([tmp_path]).pictures, out
        )
    assert len({row["mask"] for row in rows(out)}) == len(list((out / "masks").iterdir())) == 5
    assert (out / "notes.txt").read_text() == "mine"
    mask = np.asarray(Image.open(out / rows(out)[0]["mask"]))
    assert mask.shape == (300, 400)
    assert set(np.unique(mask)) == {0, 255}
    raw = np.asarray(Image.open(out / rows(out)[0]["likelihood"]))
    assert (raw.dtype, raw.shape) == (np.float32, (240, 320))
    assert (raw > 0.5).mean() == pytest.approx((mask > 0).mean(), abs=0.02)


def test_a_file_that_vanishes_or_is_cut_off_is_listed(tmp_path):
    write(tmp_path, ["1.jpg", "2.png", "3.jpg"])
    (tmp_path / "3.jpg").write_bytes((tmp_path / "3.jpg").read_bytes()[:2000])
    pictures = find_pictures([tmp_path]).pictures
    pictures[0].path.unlink()
    skipped = apply.export_detections(learnt("red", "refined").model, pictures, tmp_path / "out")
    assert [item.reason[:7] for item in skipped] == ["no such", "damaged"]
    assert [Path(row["path"]).name for row in rows(tmp_path / "out")] == ["2.png"]


@pytest.mark.parametrize(("second", "left"), [("refined", 3), ("paper", 6)])
def test_an_interrupted_batch_resumes_unless_the_model_has_changed(tmp_path, second, left):
    pictures, out = write(tmp_path / "in", [f"{n}.png" for n in range(6)]), tmp_path / "out"

    def stop(progress):
        if progress.done == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        apply.export_detections(learnt("red", "refined").model, pictures, out, stop)
    seen = []
    apply.export_detections(learnt("red", second).model, pictures, out, seen.append)
    apply.export_detections(learnt("red", second).model, pictures, tmp_path / "straight")
    assert seen[-1].total == left
    assert rows(out) == rows(tmp_path / "straight")
    assert not (out / FILE_NAME).exists()


def test_a_ledger_of_version_1_still_opens(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "data/batch-1.ledger", tmp_path / FILE_NAME)
    assert Ledger(tmp_path / FILE_NAME, "job").scores == {"a-0123456789": 0.75}
    assert not Ledger(tmp_path / FILE_NAME, "another job").scores
    assert not (tmp_path / FILE_NAME).exists()  # or the first job would take the other's masks for its own

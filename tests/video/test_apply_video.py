from contextlib import contextmanager

import numpy as np
import pytest

from attrstudio.attributes.file import save_attribute
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.feature_store import MemoryStore, user_store
from attrstudio.base.jobs import Cancelled
from attrstudio.base.tables import read_table
from attrstudio.cli.main import main
from attrstudio.images.output import save_pixels
from attrstudio.video.apply import export_media, find_media
from attrstudio.video.sources import Frame, VideoFile
from attrstudio.video.writer import write_video
from tests.attributes.shapes import learnt
from tests.video.clips import cut, scene, slow_down, write_clip


@pytest.fixture
def model(tmp_path):
    save_attribute(learnt("red", "refined"), path := tmp_path / "red.attr")
    return path


def table(path):
    return [row for _, row in read_table(path, ["path"])]


def test_a_video_gives_timed_scores_its_spans_and_an_overlaid_copy(tmp_path, model, monkeypatch):
    slow_down(clip := write_clip(tmp_path / "clip.mp4", range(8, 12), 16), 8, 2)
    monkeypatch.setattr(type(user_store()), "put", lambda *_: pytest.fail("a frame was stored"))
    main(["apply", str(model), str(clip), "--out", str(out := tmp_path / "out")])
    rows = table(out / "scores.csv")
    assert [float(row["time"]) for row in rows] == pytest.approx(np.r_[0:8, 8:24:2] / 20)
    assert [row["present"] for row in rows] == list("0000000011110000")
    assert table(out / "spans.csv") == [{"path": str(clip), "start": "0.4", "end": "0.8"}]
    with VideoFile(out / rows[0]["overlay"]) as overlaid, VideoFile(clip) as plain:
        for seconds, painted in ((0.2, False), (0.7, True)):
            assert overlaid.seek(seconds) and plain.seek(seconds)
            assert (np.abs(overlaid.frame().rgb - plain.frame().rgb.astype(int)).max() > 80) == painted


def test_several_models_take_videos_among_pictures(tmp_path, model, capsys):
    save_pixels(scene(0)[0], (folder := tmp_path / "in") / "photo.png")
    write_clip(folder / "whole.mp4")
    cut(write_clip(folder / "broken.mp4"))
    (other := tmp_path / "other.attr").write_bytes(model.read_bytes())
    main(
        [
            "apply",
            *map(str, (model, other, folder)),
            "--out",
            str(tmp_path),
            "--every",
            "0.5",
            "--scores-only",
        ]
    )
    assert "broken.mp4: the video is cut off" in capsys.readouterr().err
    cells = [(row["time"], row["other present"]) for row in table(tmp_path / "scores.csv")]
    assert cells == [("", "1"), ("0.0", "0"), ("0.5", "1"), ("1.0", "0")]
    assert [row["attribute"] for row in table(tmp_path / "spans.csv")] == ["red", "other"]


def test_an_interrupted_run_leaves_no_old_table_and_a_foreign_one_is_refused(tmp_path):
    save_pixels(scene(1)[0], tmp_path / "in/photo.png")
    models, media = {"": learnt("red", "refined").model}, find_media([tmp_path / "in"])
    media.pictures[0].store._memory = kept = MemoryStore()
    export_media(models, media, tmp_path)
    assert not kept._entries

    def stop(progress):
        raise Cancelled

    with pytest.raises(Cancelled):
        export_media(models, media, tmp_path, stop)
    assert not (tmp_path / "scores.csv").exists()
    (tmp_path / "scores.csv").write_text("pupil,mark")
    with pytest.raises(AttrstudioError, match="not from an earlier run"):
        export_media(models, media, tmp_path)
    assert (tmp_path / "scores.csv").read_text() == "pupil,mark"


@contextmanager
def file_limit(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("short", [3, 3000])
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.mp4"])
def test_a_write_that_falls_short_is_an_error_and_leaves_nothing(tmp_path, name, short):
    rgb = np.random.default_rng(0).integers(0, 255, (96, 96, 3), np.uint8)

    def write(path):
        if name == "a.mp4":
            write_video([Frame(index / 9, rgb) for index in range(3)], path, 9)
        else:
            save_pixels(rgb[..., 0] / np.float32(255) if name == "a.tif" else rgb, path)

    write(whole := tmp_path / name)
    with pytest.raises(AttrstudioError, match="Cannot write"), file_limit(whole.stat().st_size - short):
        write(tmp_path / "out" / name)
    assert not list((tmp_path / "out").iterdir())

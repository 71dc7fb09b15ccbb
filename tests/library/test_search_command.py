import re
import shlex
from pathlib import Path

import pytest

import attrstudio
from attrstudio.attributes.file import save_attribute
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Cancelled
from attrstudio.base.tables import read_table
from attrstudio.cli.main import main
from attrstudio.features.networks import weights
from attrstudio.features.networks.siglip2 import SIGLIP2
from attrstudio.images.picture import Picture
from attrstudio.library.export import export_pictures
from attrstudio.library.index import index_folder
from tests.attributes.shapes import learnt
from tests.library.towers import paint


@pytest.fixture(autouse=True)
def here(photos, monkeypatch):
    monkeypatch.chdir(photos.parent)


def search(query, *flags):
    main(["search", "photos", query, "--out", "found.csv", *flags])
    return [row for _, row in read_table(Path("found.csv"), ["path"])]


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit):
        search(*arguments)
    return capsys.readouterr().err


def test_the_command_and_the_function_give_the_same_rows(photos, capsys):
    (photos / "notes.txt").write_text("hello")
    rows = search("red and striped and not score")
    assert "notes.txt: not a picture" in capsys.readouterr().err
    assert (list(rows[0]), len(rows)) == (["path", "score", "red", "striped", '"score"'], 12)
    assert rows[0]["path"] == str(photos / "together.png")
    with pytest.warns(UserWarning, match="notes.txt"):
        found = attrstudio.search("photos", "red and striped and not score")
    assert [{name: str(cell) for name, cell in row.items()} for row in found] == rows
    assert [row["score"] for row in found] == sorted((row["score"] for row in found), reverse=True)


def test_a_model_is_named_by_its_file_or_its_attribute(capsys):
    save_attribute(attribute := learnt("red", "paper"), Path("mine.attr"))
    for name in "mine", "red":
        row = search(f"{name} and striped", "--model", "mine.attr")[0]
        assert float(row[name]) == pytest.approx(attribute.model.score(Picture.from_file(row["path"])))
    found = attrstudio.search("photos", "red and striped", [attrstudio.AttributeModel.load("mine.attr")])
    assert found[0]["red"] == float(row["red"])
    assert 'does not use the model "mine"' in refusal(capsys, "mien", "--model", "mine.attr")
    assert "Two of the models" in refusal(capsys, "mine", *["--model", "mine.attr"] * 2)


def test_only_a_table_that_a_search_left_is_replaced(capsys):
    search("red")
    assert "blue" in search("blue")[0]
    for theirs in Path("found.csv").read_bytes() + b"my note", b"path,score\n":
        Path("found.csv").write_bytes(theirs)
        assert "Choose another name" in refusal(capsys, "red")
        assert Path("found.csv").read_bytes() == theirs


def test_the_command_rebuilds_a_damaged_index():
    expected = search("red")
    Path("found.csv").unlink()
    (index_folder() / "index.sqlite").write_bytes(b"damaged" * 1000)
    assert search("red") == expected


def test_a_download_is_announced_with_its_size_but_not_for_a_mistyped_query(capsys, monkeypatch):
    obtained = []
    monkeypatch.setattr(weights, "missing", lambda names: (SIGLIP2,))
    monkeypatch.setattr(weights, "obtain", lambda names, observer: obtained.extend(names))
    assert refusal(capsys, "red and") == "attrstudio: A word is missing here. See character 8: red and>><<\n"
    assert not obtained
    search("red")
    assert "SigLIP 2: 1500 MB" in capsys.readouterr().err
    assert obtained == ["siglip2", "siglip2-text"]


def test_a_folder_without_pictures_is_an_error():
    Path("empty").mkdir()
    for folder, problem in ("empty", "no pictures"), ("absent", "does not exist"):
        with pytest.raises(AttrstudioError, match=problem):
            attrstudio.search(folder, "red")


def test_a_cluster_gives_the_same_rows(monkeypatch, tmp_path, seen):
    distributed = pytest.importorskip("distributed")
    expected = search("red and striped")
    Path("found.csv").unlink()
    monkeypatch.setenv("ATTRSTUDIO_CACHE", str(tmp_path / "other"))
    # Its worker is in this process, where the stand-in towers are.
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", host="127.0.0.1",
        scheduler_port=0, dashboard_address="127.0.0.1:0", worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:  # fmt: skip
        assert search("red and striped", "--scheduler", cluster.scheduler_address) == expected
        assert cluster.workers[0].state.executed_count >= 12


def test_chosen_pictures_are_copied_whole_or_not_at_all_and_replace_nothing(photos):
    paths = [photos / "red.png", paint(photos / "more" / "RED.png", "red", "red"), photos / "blue.png"]
    pictures, out = [Picture.from_file(path) for path in paths], Path("chosen")

    def cancel(progress):
        if progress.done == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        export_pictures(pictures, out, cancel)
    assert not list(out.iterdir())
    export_pictures(pictures, out)
    with pytest.raises(AttrstudioError, match="not empty"):
        export_pictures(pictures[:1], out)
    assert sorted(path.read_bytes() for path in out.iterdir()) == sorted(path.read_bytes() for path in paths)
    assert (out / "blue.png").exists()


def test_the_manual_s_examples_run():
    """tests/test_docs.py leaves them out, as they need the towers."""
    page = (Path(__file__).parents[2] / "docs" / "searching.md").read_text("utf-8")
    save_attribute(learnt("red", "paper"), Path("rust.attr"))
    commands, scripts = (
        re.findall(r"^attrstudio (.*)", page, re.M),
        re.findall(r"```py\n(.*?)```", page, re.S),
    )
    assert commands and scripts
    for command in commands:
        main(shlex.split(command))
    for script in scripts:
        exec(script, {})

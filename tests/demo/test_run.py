from functools import partial

from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.tables import read_table
from attrstudio.cli.main import main
from attrstudio.demo import run, sets
from attrstudio.images.decode import load_image


def test_with_no_display_the_demo_says_so_and_writes_overlays(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("attrstudio.gui.launch.has_display", lambda: False)
    monkeypatch.setattr(run, "ATTRIBUTES", ("red",))
    monkeypatch.setattr(run, "LearnSettings", partial(LearnSettings, clutter=False, augment=False))
    monkeypatch.setattr(run, "demo_set", partial(sets.demo_set, count=8, tests=3))
    main(["demo"])
    out, errors = capsys.readouterr()
    assert "no display" in errors
    assert "generated" in out
    folder = tmp_path / "attrstudio-demo" / "red"
    rows = [row for _, row in read_table(folder / "scores.csv", ["score"])]
    assert min(float(row["score"]) for row in rows[:3]) > max(float(row["score"]) for row in rows[3:])
    assert load_image(folder / rows[0]["overlay"]).shape == (300, 400, 3)
    assert (folder / "report.html").exists()

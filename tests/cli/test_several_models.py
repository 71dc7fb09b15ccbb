import shutil

import pytest

from attrstudio import AttributeModel
from attrstudio.base.tables import read_table
from attrstudio.cli.main import main
from tests.release.golden import DATA, PICTURES

MODELS = DATA / "refined-1.attr", DATA / "paper-1.attr"


def test_each_model_has_its_columns_and_its_folder(tmp_path, capsys):
    shutil.copytree(PICTURES[0].parent, tmp_path / "photos")
    for _ in range(2):  # the first run's outputs lie among the pictures, and are no input to the second
        main(["apply", *map(str, MODELS), str(tmp_path / "photos"), "--out", str(tmp_path / "photos")])
    assert ".attr" not in capsys.readouterr().err
    rows = [row for _, row in read_table(tmp_path / "photos/scores.csv", ["path"])]
    assert len(rows) == len(PICTURES) == len(list((tmp_path / "photos/paper-1/masks").iterdir()))
    for file in MODELS:
        found = AttributeModel.load(file).detect(rows[0]["path"])
        assert float(rows[0][file.stem]) == pytest.approx(found.score)
        assert rows[0][f"{file.stem} present"] == str(int(found.present))


@pytest.mark.parametrize(
    ("paths", "cause"), [(MODELS, "pictures"), ((MODELS[0], MODELS[0], DATA), "its own")]
)
def test_models_without_pictures_or_of_one_name_are_refused(tmp_path, capsys, paths, cause):
    with pytest.raises(SystemExit):
        main(["apply", *map(str, paths), "--out", str(tmp_path)])
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())

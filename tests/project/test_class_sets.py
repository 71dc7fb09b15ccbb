from pathlib import Path

from attrstudio.datasets.sources import SourceFile
from attrstudio.images.picture import Picture
from attrstudio.project import intake
from attrstudio.project.classes import ClassSet
from attrstudio.project.relink import with_replacements
from attrstudio.project.state import Project, Study

FILED = {"cat": "abcdx", "dog": "efgxt", "owl": "hi"}
FILES = tuple(
    SourceFile(f"{name}/{key}", name, "test" if key in "dt" else "train", key)
    for name, keys in FILED.items()
    for key in keys
)
KNOWN = {file.digest: Picture(file.digest, Path(file.path)) for file in FILES}
PETS = Study(
    "pets", classes=ClassSet(FILES), decisions={"b": "dog", "e": "cat", "c": "exclude", "f": "unsure"}
)


def test_a_class_becomes_an_attribute_with_the_decisions_its_conflicts_and_its_test_split():
    (cat,) = intake.class_attributes(PETS, ["cat"], KNOWN)
    assert (cat.name, "".join(cat.positive), "".join(cat.negative)) == ("cat", "axe", "bgxhi")
    assert (cat.truth.positive, cat.truth.negative) == (("d",), ("t",))
    assert cat.decisions == {"e": "positive", "b": "negative"}
    assert PETS.classes.sizes_after(PETS.decisions | {"x": "owl"}) == {"cat": 3, "dog": 4, "owl": 3}


def test_a_conflict_outlives_the_sampling_of_negatives(monkeypatch):
    monkeypatch.setattr(intake, "MOST_NEGATIVES", 1)
    assert intake.class_attributes(PETS, ["cat"], KNOWN)[0].negative == ("b", "x")


def test_a_changed_file_keeps_its_class_and_loses_its_decision():
    project = with_replacements(Project((PETS,)), {"b": Picture("new", Path("cat/b"))})
    assert project.study.classes.labels["new"] == ("cat",) and "b" not in project.digests()
    assert "new" not in project.study.decisions

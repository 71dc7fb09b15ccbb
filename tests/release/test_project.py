import json
import shutil
import zipfile

import msgspec

from tests.release.golden import DATA
from tests.release.measurements import project_and_places


def as_far_as(stored, now):
    """`now` without the fields that later versions added."""
    if isinstance(stored, dict) and stored:
        return {key: as_far_as(value, now[key]) for key, value in stored.items()}
    if isinstance(stored, list):
        return [as_far_as(*pair) for pair in zip(stored, now, strict=True)]
    return now


def test_a_released_project_that_fills_every_field_opens_whole(tmp_path):
    shutil.copy(DATA / "full-project-1.state", tmp_path / "project.state")
    project, places = project_and_places(tmp_path)
    with zipfile.ZipFile(DATA / "full-project-1.state") as archive:
        stored = json.loads(archive.read("content.json"))
    for study in stored["project"]["studies"]:  # renamed since
        study["mask_weights"] = study.pop("tidying")
        for inputs in filter(None, (run["inputs"] for run in study["runs"])):
            inputs["positive"], inputs["negative"] = inputs.pop("positives"), inputs.pop("negatives")
    assert as_far_as(stored["project"], msgspec.to_builtins(project)) == stored["project"]
    assert places == stored["places"] | {"b" * 64: "/photos/rayé.jpg"}
    assert project.study.corrections["a" * 64].mask.startswith(b"\x89PNG")
    assert project.segment.trained_on
    assert not project.segment.is_stale  # its fingerprint is a hash of stored fields

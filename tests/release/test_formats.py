import json
import zipfile

import pytest

from tests.release.formats import FORMATS, field_lines, record_file
from tests.release.golden import DATA

RELEASED = {
    "attribute model",
    "segmentation model",
    "project",
    "collection record",
    "unfinished batch",
    "manifest",
}


def header(path):
    if zipfile.is_zipfile(path) and path.suffix != ".npz":
        with zipfile.ZipFile(path) as archive:
            return json.loads(archive.read("format.json"))
    return json.loads(path.read_bytes()) if path.suffix == ".json" else {}


def test_every_released_format_is_found():
    assert FORMATS.keys() >= RELEASED


@pytest.mark.parametrize("name", FORMATS)
def test_fields_change_only_with_the_version(name):
    record = record_file(name, FORMATS[name].version)
    assert record.exists(), "Record the new version: python -m tests.release.formats"
    recorded = set(record.read_text("utf-8").splitlines())
    assert set(field_lines(FORMATS[name])) == recorded, "Add an upgrade, as docs/formats.md describes."


@pytest.mark.parametrize("name", FORMATS)
def test_each_version_has_a_sample_that_opens(name):
    file_format, versions = FORMATS[name], set()
    for path in DATA.glob("*.*"):
        if (found := header(path)).get("format") == f"attrstudio {name}":
            versions.add(found["version"])
            if path.suffix == ".json":
                file_format.decode(path.read_bytes(), path.read_bytes(), path)
            else:
                file_format.load(path)
    assert versions == set(range(1, file_format.version + 1)), "Save a small file of each in tests/data."

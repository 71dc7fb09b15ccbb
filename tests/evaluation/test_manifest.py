import json
from dataclasses import replace
from pathlib import Path

import pytest

from attrstudio import AttrstudioError
from attrstudio.evaluation import manifest

SAVED = Path(__file__).parents[1] / "data/manifest-1.json"


def test_a_renamed_setting_is_named_with_its_file(tmp_path):
    content = json.loads(SAVED.read_bytes())
    content["settings"]["sead"] = content["settings"].pop("seed")
    (tmp_path / "run.json").write_text(json.dumps(content))
    with pytest.raises(AttrstudioError, match=r"run\.json .*'sead' is unknown and .*'seed' is missing"):
        manifest.read_manifest(tmp_path / "run.json")


def test_an_older_manifest_is_upgraded_even_after_an_editor_added_a_byte_order_mark(tmp_path, monkeypatch):
    upgrades = (*manifest._FORMAT.upgrades, lambda old: old | {"name": "upgraded"})
    monkeypatch.setattr(manifest, "_FORMAT", replace(manifest._FORMAT, upgrades=upgrades))
    (tmp_path / "run.json").write_text(SAVED.read_text("utf-8"), "utf-8-sig")
    assert manifest.read_manifest(tmp_path / "run.json").name == "upgraded"

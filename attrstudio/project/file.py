"""The file that holds a project's state, and where its pictures were last seen."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from attrstudio.attributes.settings import upgrade_settings
from attrstudio.base.errors import DamagedFile
from attrstudio.base.storage import FileFormat
from attrstudio.images.picture import Picture
from attrstudio.project.state import Project, unused_name

STATE_FILE, BACKUP_FILE = "project.state", "project.state.backup"


@dataclass(frozen=True)
class _Stored:
    project: Project
    folder: str  # where the project lay, so that pictures which moved along with it are found
    places: dict[str, str]  # by digest


def _to_version_2(stored: Any) -> Any:
    """Test sets and runs' inputs have one shape, corrected masks are among the inputs, and names differ."""
    studies = stored["project"]["studies"]
    for place, study in enumerate(studies):
        study["name"] = unused_name(study["name"], [earlier["name"] for earlier in studies[:place]])
        study["mask_weights"], study["truth"]["trusted"] = study.pop("tidying", []), []
        study["truth"] |= {"corrected": {}, "unsorted": []}
        study |= {"unsorted": [], "unanswered": [], "classes": None}
        study["review"] |= {"pair": ["", ""], "kept_copies": []}
        for correction in study["corrections"].values():
            correction |= {"boxes": [], "start": ""}
        for run in study["runs"]:
            run |= {"threshold": None, "automatic": False, "name": ""}
        for owner in (study, *study["runs"]):
            upgrade_settings(owner["settings"])
        for inputs in filter(None, (run["inputs"] for run in study["runs"])):
            inputs |= {"positive": inputs.pop("positives"), "negative": inputs.pop("negatives")}
            inputs |= {"masks": {}, "corrected": {}, "unsorted": []}
    return stored


_FORMAT = FileFormat("project", _Stored, (_to_version_2,))


@lru_cache(maxsize=250_000)  # a save asks for every path in turn, so one too many would miss them all
def _encode(path: Path) -> str:
    """Percent-encoded, since a file's name need not be valid text."""
    return quote(os.fsencode(path.as_posix()), safe="/: ")


def _decode(place: str) -> str:
    return os.fsdecode(unquote_to_bytes(place))


def write_state(folder: Path, project: Project, pictures: Mapping[str, Picture]) -> None:
    places = {digest: _encode(pictures[digest].path) for digest in sorted(project.digests())}
    _FORMAT.save(_Stored(project, _encode(folder), places), folder / STATE_FILE)


def read_state(folder: Path, name: str = STATE_FILE) -> tuple[Project, dict[str, Picture]]:
    stored = _FORMAT.load(folder / name)
    plain_names = all(each == Path(each).name for each in stored.project.attachments())
    if not plain_names or not stored.project.digests() <= stored.places.keys():
        raise DamagedFile(f"{folder / name} is damaged, or is no attrstudio project.")
    former = Path(_decode(stored.folder))
    return stored.project, {
        digest: Picture(digest, _follow(Path(_decode(place)), former, folder))
        for digest, place in stored.places.items()
    }


def _follow(path: Path, former: Path, folder: Path) -> Path:
    """Where a picture lies if it moved along with the project; otherwise where it was."""
    if former == folder or path.anchor != former.anchor:
        return path
    moved = Path(os.path.normpath(folder / os.path.relpath(path, former)))
    went_along = path.is_relative_to(former) or not os.path.exists(path)  # noqa: PTH110 (never raises)
    return moved if went_along and os.path.exists(moved) else path  # noqa: PTH110

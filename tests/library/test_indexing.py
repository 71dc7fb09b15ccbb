import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.feature_store import user_store
from attrstudio.base.jobs import Cancelled
from attrstudio.library.index import index_folder
from attrstudio.library.library import Library
from tests.library.towers import paint


def ranking(library, query="red and striped"):
    return [(hit.picture.name, round(hit.score, 5)) for hit in library.search(query).hits()]


def names(library):
    return {name for name, _ in ranking(library)}


def test_only_new_and_edited_pictures_are_measured(library, photos, seen):
    assert Library([photos]).update(observer=lambda progress: progress.total and pytest.fail()).measured == 0
    (photos / "red.png").rename(photos / "plain" / "moved.png")
    shutil.copy(photos / "blue.png", photos / "copy.png")
    (photos / "apart.png").unlink()
    paint(photos / "new.png", "green", "blue")
    paint(photos / "together.png", "green", "green")
    assert library.update().measured == len(seen) == 2
    assert names(library) == {path.name for path in photos.rglob("*.png")}
    assert ranking(library, "green")[0][0] == "together.png"
    assert ranking(library, "red")[0][0] == "moved.png"


def test_libraries_share_the_index_but_see_only_their_own_folders(library, photos, seen):
    paint(photos.with_name("photos-2") / "other.png", "blue", "blue")
    Library([photos.with_name("photos-2")]).update()
    assert len(Library([photos / "plain"]).contents()) == 5
    assert len(Library([photos, photos / "plain"]).contents()) == 12
    assert len(Library([photos / "red.png"]).contents()) == 1
    assert Library([]).search("red and striped").hits() == []


def test_the_index_is_small_and_the_feature_store_stays_empty(library, photos):
    assert user_store().size() == 0
    assert sum(path.stat().st_size for path in index_folder().glob("*.bin")) < 12 * 9400


def test_it_can_be_searched_while_it_is_indexed_and_goes_on_after_a_cancel(photos):
    library, counts = Library([photos]), []

    def observer(progress):
        if progress.done:
            counts.append(len(ranking(library)))
        if progress.done == 5:
            raise Cancelled

    with pytest.raises(Cancelled):
        library.update(observer=observer)
    assert counts == [1, 2, 3, 4, 5]
    assert library.update().measured == 7


def test_it_goes_on_after_a_kill(photos, tmp_path):
    code = (
        "import os, sys, pytest; from tests.library.towers import stand_in\n"
        "from attrstudio.library.library import Library; stand_in(pytest.MonkeyPatch(), sys.argv[2])\n"
        "Library([sys.argv[1]]).update(observer=lambda progress: progress.done == 4 and os._exit(9))"
    )
    root = Path(__file__).parents[2]
    assert subprocess.run([sys.executable, "-c", code, photos, tmp_path / "cache"], cwd=root).returncode == 9
    assert Library([photos]).update().measured == 8


def test_unreadable_files_are_listed_with_reasons_until_they_are_mended(library, photos):
    (photos / "notes.txt").write_text("hello")
    (photos / "red.png").write_bytes((photos / "red.png").read_bytes()[:100])
    for _ in range(2):
        reasons = {Path(item.path).name: item.reason[:13] for item in library.update().skipped}
        assert reasons == {"notes.txt": "not a picture", "red.png": "damaged or cu"}
        assert "red.png" not in names(library)
    (photos / "notes.txt").unlink()
    paint(photos / "red.png", "red")
    assert library.update().skipped == ()
    assert "red.png" in names(library)


@pytest.mark.linux
def test_a_name_that_is_not_unicode_is_kept(library, photos):
    paint(photos / os.fsdecode(b"caf\xe9.png"), "green", "green")
    library.update()
    assert library.search("green").hits(0, 1)[0].picture.pixels().shape == (112, 112, 3)


def test_a_drive_that_is_away_loses_nothing(library, photos, tmp_path, seen):
    before = ranking(library)
    photos.rename(tmp_path / "away")
    assert library.update().missing == (photos,)
    assert ranking(library) == before
    assert library.search("red and striped").where(0)["red"].shape == (14, 14)
    photos.mkdir()  # as a mount point is left
    library.update()
    assert ranking(library) == []
    photos.rmdir()
    (tmp_path / "away").rename(photos)
    library.update()
    assert (ranking(library), seen) == (before, [])


DAMAGES = {
    "cut": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: b"\x55" * len(data),
    "holed": lambda data: data[:4096] + b"\x55" * 4096 + data[8192:],
    "emptied": lambda data: b"",
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", ["index.sqlite", "overviews.bin", "regions.bin"])
def test_a_damaged_index_is_rebuilt(library, photos, name, damage):
    before, path = ranking(library), index_folder() / name
    path.write_bytes(DAMAGES[damage](path.read_bytes()))
    library = Library([photos])
    ranking(library)  # may lack pictures, but does not fail
    assert library.update().measured
    assert ranking(library) == before


def test_an_index_that_cannot_be_written_says_so(photos, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(AttrstudioError, match="Cannot use the index"):
        Library([photos]).update()

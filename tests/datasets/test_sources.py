import json
import stat
import struct
import zipfile

import pytest
from PIL import Image

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Cancelled
from attrstudio.datasets.sources import Source, archive, is_source, read_source


def write(root, *names):
    """A different picture for each name."""
    for number, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, 3), (number, len(name), 0)).save(root / name, "PNG")


def outcomes(source):
    return {(file.path, file.label, file.skipped or file.split) for file in source.files}


@pytest.mark.parametrize(
    "layout",
    [
        {"cat/1.png": ("cat", ""), "dog/young/1.png": ("dog", ""), "cover.png": ("", "")},
        {"train/steam/1.png": ("train", ""), "car/1.png": ("car", "")},
        {
            "train/cat/1.png": ("cat", "train"),
            "valid/dog/1.png": ("dog", "valid"),
            "test/1.png": ("", "test"),
        },
        {"set/train/cat/1.png": ("cat", "train"), "set/train/dog/1.png": ("dog", "train")},
        {"cat/train/1.png": ("cat", "train"), "dog/test/1.png": ("dog", "test")},
        {"train/train/1.png": ("train", "train"), "test/car/1.png": ("car", "test")},
    ],
)
def test_folders_give_classes_and_splits(tmp_path, layout):
    write(tmp_path, *layout, "__MACOSX/cat/1.png")
    assert is_source(tmp_path)
    assert outcomes(read_source(tmp_path)) == {(path, *each) for path, each in layout.items()}


def test_every_file_has_a_record_and_no_class_is_taken_for_a_decision(tmp_path):
    write(tmp_path, "cat/1.png", "unsure/2.png")
    (tmp_path / "cat/empty.jpg").touch()
    (tmp_path / "review.csv").write_text("path,label,suspicion,decision\ncat/1.png,bird,1,\n")
    source = read_source(tmp_path)
    assert list(source.labelled.classes) == ["cat", "unsure (class)"]
    assert [each.path for each in source.skipped] == ["review.csv", "cat/empty.jpg"]
    pictures = {picture.digest: picture for picture in source.labelled.pictures}
    assert Source.from_records(source.name, source.files, pictures) == source
    assert not any(map(is_source, [tmp_path / "cat", tmp_path / "review.csv", tmp_path / "cat/1.png"]))
    with pytest.raises(AttrstudioError, match="table of decisions"):
        read_source(tmp_path / "review.csv")
    with pytest.raises(AttrstudioError, match="at least two classes"):
        read_source(tmp_path / "cat")


def test_labels_differ_only_in_what_can_be_seen(tmp_path):
    write(tmp_path, "1.png", "2.png", "3.png", "4.png")
    rows = "1.png,é\0,Train\n2.png,e\u0301,train\n3.png,unsure,\n4.png,unsure (class),"
    (tmp_path / "t.csv").write_text(f"path,label,split\n{rows}", "utf-8")
    source = read_source(tmp_path)
    assert [len(each) for each in source.labelled.classes.values()] == [1, 1, 2]
    assert {file.split for file in source.files} == {"train", ""}


def test_a_list_of_classes_beside_their_folders_gives_no_labels(tmp_path):
    write(tmp_path, "cat/a.png", "dog/b.png")
    (tmp_path / "labels.csv").write_text("id,label\n0,cat\n1,dog\n")
    assert outcomes(read_source(tmp_path)) == {
        ("cat/a.png", "cat", ""),
        ("dog/b.png", "dog", ""),
        ("labels.csv", "", "not used for labels"),
    }


def test_each_row_of_a_spreadsheet_is_accounted_for(tmp_path):
    write(tmp_path, "a/1.png", "a/2.png", "a/größe.png", "b/1.png", "b/only.png", "c/a/gone.png", "b/no.png")
    rows = [
        ("a\\1.png", "cat"),
        ("D:\\old\\b\\1.PNG", "dog"),
        ("a/2.png", ""),
        ("a/gro\u0308ße.png", "cat"),
        ("only.png", "cat"),
        ("only.png", "dog"),
        ("1.png", "dog"),
        ("a/gone.png", "cat"),
        ("d/no.png", "cat"),
        ("https://example.org/b/no.png", "cat"),
    ]
    text = "sep=;\r\nPets;\r\nFile Name;Class;\r\n" + "".join(f"{p};{label};\r\n" for p, label in rows) + ";;"
    (tmp_path / "pets.csv").write_text(text, "utf-8-sig", newline="")
    source = read_source(tmp_path / "pets.csv")
    assert outcomes(source) == {
        ("a/1.png", "cat", ""),
        ("b/1.png", "dog", ""),
        ("a/2.png", "", ""),
        ("a/größe.png", "cat", ""),
        ("b/only.png", "cat", ""),
        ("b/only.png", "dog", ""),
        ("1.png", "dog", "its name could mean several pictures"),
        ("a/gone.png", "cat", "no such file"),
        ("d/no.png", "cat", "no such file"),
        ("https://example.org/b/no.png", "cat", "an address on the web, which is never fetched"),
    }
    assert (source.name, [p.name for p in source.labelled.unsorted]) == ("pets", ["2.png"])


def test_names_without_folder_or_extension_are_found_in_their_split(tmp_path):
    write(tmp_path, "train/1.png", "train/2.png", "test/1.png", "test/3.png")
    (tmp_path / "train.csv").write_text("id,label\n1,cat\n2,dog\n3,dog\n")
    assert outcomes(read_source(tmp_path / "train.csv")) == {
        ("train/1.png", "cat", "train"),
        ("train/2.png", "dog", "train"),
        ("3", "dog", "no such file"),
    }


def test_an_imagefolder_has_metadata_in_each_split(tmp_path):
    write(tmp_path, "train/1.png", "train/2.png", "test/1.png")
    (tmp_path / "train/metadata.csv").write_text("file_name,text,breed\n1.png,A pug.,pug\n")
    (tmp_path / "test/metadata.jsonl").write_text('{"file_name": "1.png", "label": 0}\n')
    assert outcomes(read_source(tmp_path)) == {
        ("train/1.png", "pug", "train"),
        ("train/2.png", "", "train"),
        ("test/1.png", "0", "test"),
    }


def choice(*labels, name="kind", **more):
    return {"result": [{"from_name": name, "type": "choices", "value": {"choices": labels}}], **more}


UPLOADS = [
    "/data/upload/7/0a1b2c3d-a.png",
    "/data/local-files/?d=pets/b%20b.png",
    "/data/upload/7/ffffffff-c.png",
]
LABEL_STUDIO = {
    "json": json.dumps(
        [
            {"data": {"photo": UPLOADS[0]}, "annotations": [choice("cat"), choice("x", was_cancelled=True)]},
            {"data": {"photo": UPLOADS[1]}, "annotations": [choice("cat"), choice("dog")]},
            {"data": {"photo": UPLOADS[2]}, "annotations": [], "predictions": [choice("cat")]},
        ]
    ),
    "min.json": json.dumps(
        [
            {"photo": UPLOADS[0], "id": 1, "kind": "cat", "annotator": 1, "annotation_id": 1},
            {"photo": UPLOADS[1], "id": 2, "kind": {"choices": ["cat", "dog"]}, "annotation_id": 2},
            {"photo": UPLOADS[2], "id": 3},
        ]
    ),
    "csv": f"annotation_id,annotator,id,kind,lead_time,photo\n1,1,1,cat,2.5,{UPLOADS[0]}\n"
    f'2,1,2,"{{""choices"": [""cat"", ""dog""]}}",1,{UPLOADS[1]}\n,,3,,,{UPLOADS[2]}\n',
}


@pytest.mark.parametrize("kind", LABEL_STUDIO)
def test_label_studios_exports_agree(tmp_path, kind):
    write(tmp_path, "a.png", "b b.png", "upload/ffffffff-c.png")
    (tmp_path / f"export.{kind}").write_text(LABEL_STUDIO[kind])
    expected = {("a.png", "cat"), ("b b.png", "cat"), ("b b.png", "dog"), ("upload/ffffffff-c.png", "")}
    for path in (tmp_path, tmp_path / f"export.{kind}"):
        assert {(file.path, file.label) for file in read_source(path).files} == expected


def test_two_uploads_of_one_name_do_not_share_a_picture(tmp_path):
    write(tmp_path, "a.png")
    rows = [{"image": f"/data/upload/1/{n * 8}-a.png", "choice": n} for n in "12"]
    (tmp_path / "t.json").write_text(json.dumps(rows))
    with pytest.raises(AttrstudioError, match="could mean several"):
        read_source(tmp_path / "t.json")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.json", '[{"data": ', "damaged or cut off"),
        ("t.json", '{"images": []}', "not a classification export"),
        ("t.json", '{"classes": ["a"], "labels": {"1": 1}}', "class number 1"),
        (
            "t.json",
            json.dumps(
                [{"data": {"image": "1.png"}, "annotations": [choice("a"), choice("b", name="size")]}]
            ),
            "kind, size",
        ),
        ("t.jsonl", '{"file_name": "1.png", "label": 1}\n{', "line 2"),
        (
            "t.xml",
            '<annotations><image name="1.png"><box label="a"/></image></annotations>',
            "no picture a tag",
        ),
        ("t.csv", "1.png,cat\n", "header row"),
        ("t.csv", "path,label\n1.png,cat\n2.png,dog", "Put the pictures"),
        ("t.xlsx", "", "CSV UTF-8"),
        ("t.zip", "", "not a zip"),
    ],
)
def test_a_file_that_gives_no_classes_says_why(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(AttrstudioError, match=message):
        read_source(tmp_path / name, unpack_to=tmp_path)


def zipped(tmp_path, *members):
    """Each member is a name or a `ZipInfo`, and holds a picture; or such a name and its text."""
    with zipfile.ZipFile(tmp_path / "pets.zip", "w", zipfile.ZIP_DEFLATED) as file:
        for number, member in enumerate(members):
            Image.new("RGB", (4, 3), (number, 0, 0)).save(tmp_path / "outside.png")
            file.writestr(
                *member if isinstance(member, tuple) else (member, (tmp_path / "outside.png").read_bytes())
            )
    return tmp_path / "pets.zip"


def test_a_cvat_project_in_a_zip_names_only_its_own_files(tmp_path):
    xml = f"""<annotations><version>1.1</version>
      <image name="1.png" subset="Train"><tag label="cat"/><box label="ear"/></image>
      <image name="1.png" subset="Test"><tag label="dog"/></image>
      <image name="{tmp_path / "outside.png"}"><tag label="dog"/></image></annotations>"""
    path = zipped(tmp_path, "images/Train/1.png", "images/Test/1.png", ("annotations.xml", xml))
    assert outcomes(read_source(path, unpack_to=tmp_path / "ours")) == {
        ("images/Train/1.png", "cat", "Train"),
        ("images/Test/1.png", "dog", "Test"),
        (str(tmp_path / "outside.png"), "dog", "no such file"),
    }


def test_a_zip_is_unpacked_once_to_a_lasting_folder(tmp_path):
    def cancel(progress):
        if progress.done:
            raise Cancelled

    path = zipped(tmp_path, "pets/cat/1.png", "pets\\dog\\1.png", "__MACOSX/pets/._1.png", "pets/.DS_Store")
    with pytest.raises(Cancelled):
        read_source(path, cancel, tmp_path / "ours")
    assert not any((tmp_path / "ours").iterdir())
    first = read_source(path, unpack_to=tmp_path / "ours")
    assert outcomes(first) == {("pets/cat/1.png", "cat", ""), ("pets/dog/1.png", "dog", "")}
    first.labelled.pictures[0].path.unlink()
    assert read_source(path, unpack_to=tmp_path / "ours") == first
    assert first.labelled.pictures[0].size() == (4, 3)


LINK = zipfile.ZipInfo("cat/link.png")
LINK.external_attr = (stat.S_IFLNK | 0o777) << 16


@pytest.mark.parametrize(
    ("member", "message"),
    [
        ("../up.png", "leaves its folder"),
        ("cat\\..\\..\\up.png", "leaves its folder"),
        ("/absolute.png", "leaves its folder"),
        ("C:/drive.png", "leaves its folder"),
        (LINK, "is a link"),
        ("cat/./1.png", "two files named"),
        (("large", "0" * 2000), "would unpack to"),
        ("dog/2.png", "the limit is 2"),
    ],
)
def test_a_harmful_zip_is_refused_before_anything_is_written(tmp_path, monkeypatch, member, message):
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    monkeypatch.setattr(archive, "MAX_FILES", 3 if isinstance(member, tuple) else 2)
    with pytest.raises(AttrstudioError, match=message):
        read_source(zipped(tmp_path, "cat/1.png", "dog/1.png", member), unpack_to=tmp_path / "ours")
    assert not (tmp_path / "ours").exists()


def test_a_zip_that_understates_its_size_is_stopped(tmp_path):
    path = zipped(tmp_path, "cat/1.png", "dog/1.png", ("large", "0" * 54321))
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 54321), struct.pack("<I", 10)))
    with pytest.raises(AttrstudioError, match="damaged"):
        read_source(path, unpack_to=tmp_path / "ours")
    assert not any((tmp_path / "ours").iterdir())


def test_a_table_of_decisions_is_known_by_its_columns(tmp_path):
    for text, expected in (("Title\npath,decision\n", False), ("path,label,decision_date\n", True)):
        (tmp_path / "a.csv").write_text(text)
        assert is_source(tmp_path / "a.csv") == expected

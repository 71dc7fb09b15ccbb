"""The half of `other_tools.py` that runs beside the other tools. Each check skips without its library."""

import hashlib
import json
import shutil
import sys
import traceback
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from urllib.parse import unquote

WORK = Path(sys.argv[1])
FINAL = json.loads((WORK / "final.json").read_text())


def check(pairs) -> None:
    """The tool's (path, label) pairs are the final labels."""
    seen = [(hashlib.sha256(Path(path).read_bytes()).hexdigest(), label) for path, label in pairs if label]
    assert sorted(seen) == sorted(FINAL.items()), seen


def hugging_face() -> None:
    import datasets

    for name in ("imagefolder", "folders"):
        splits = datasets.load_dataset("imagefolder", data_dir=str(WORK / name))
        assert set(splits) == {"train", "validation", "test"}
        pairs = []
        for split in splits.values():
            text = getattr(split.features["label"], "int2str", str)
            rows = split.cast_column("image", datasets.Image(decode=False))
            pairs += [(row["image"]["path"], text(row["label"])) for row in rows]
        check(pairs)


def datumaro_cvat() -> None:
    import datumaro

    dataset = datumaro.Dataset.import_from(str(WORK / "cvat"), "cvat")
    names = dataset.categories()[datumaro.AnnotationType.label]
    check((item.media.path, names[tag.label].name) for item in dataset for tag in item.annotations)
    dataset.export(str(WORK / "from-datumaro-cvat"), "cvat", save_media=True)


def label_studio() -> None:
    from label_studio_sdk.converter import Converter
    from label_studio_sdk.label_interface import LabelInterface

    folder = WORK / "label-studio"
    config, tasks = (folder / "label_config.xml").read_text(), json.loads((folder / "tasks.json").read_text())
    interface = LabelInterface(config)
    interface.validate()
    for number, task in enumerate(tasks):
        assert interface.validate_task({"data": task["data"]})
        assert all(map(interface.validate_annotation, task["annotations"]))
        task["id"] = number  # as its server would
    (WORK / "served.json").write_text(json.dumps(tasks))
    for format in ("JSON_MIN", "CSV"):
        out = WORK / f"from-label-studio-{format}"
        shutil.copytree(folder / "images", out / "images")
        Converter(config, str(WORK)).convert(str(WORK / "served.json"), str(out), format, is_dir=False)
    rows = json.loads((WORK / "from-label-studio-JSON_MIN/result.json").read_text())
    check((folder / unquote(row["image"].partition("?d=")[2]), row.get("choice")) for row in rows)


def fiftyone_classification() -> None:
    """With the importer and the exporter that `Dataset` uses, which need no database."""
    from fiftyone.utils import data

    with data.FiftyOneImageClassificationDatasetImporter(str(WORK / "fiftyone")) as importer:
        samples = [(path, label) for path, _, label in importer]
    check((path, label and label.label) for path, label in samples)
    out, pictures = str(WORK / "from-fiftyone"), str(WORK / "fiftyone/data")
    with data.FiftyOneImageClassificationDatasetExporter(out, rel_dir=pictures) as exporter:
        for path, label in samples:
            exporter.export_sample(path, label)


def coco() -> None:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    truth = COCO(str(WORK / "coco/corrected-masks.json"))
    assert all((WORK / "coco" / image["file_name"]).is_file() for image in truth.imgs.values())
    perfect = [
        {"image_id": each["image_id"], "category_id": 1, "segmentation": truth.annToRLE(each), "score": 1}
        for each in truth.anns.values()
    ]
    scorer = COCOeval(truth, truth.loadRes(perfect), "segm")
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    assert scorer.stats[0] > 0.9999


CHECKS = {
    "datasets": hugging_face,
    "datumaro": datumaro_cvat,
    "label-studio-sdk": label_studio,
    "fiftyone": fiftyone_classification,
    "pycocotools": coco,
}
failed = False
for library, load in CHECKS.items():
    try:
        title = f"{library} {version(library)}"
    except PackageNotFoundError:
        print(f"{library}: skipped, not installed")
        continue
    try:
        load()
        print(f"{title}: loaded")
    except Exception:
        traceback.print_exc()
        print(f"{title}: FAILED")
        failed = True
sys.exit(failed)

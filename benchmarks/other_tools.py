"""Load each export with the library of the tool that it is for, and read that tool's own export back.

    python benchmarks/other_tools.py OTHER_PYTHON

OTHER_PYTHON belongs to an environment with any of: datasets, pillow, datumaro, fiftyone, label-studio-sdk and
pycocotools. It runs `other_tools_load.py`, and needs no attrstudio.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from attrstudio.attributes.corrections import export_corrections, store_mask
from attrstudio.cleaning.cleaned import export_cleaned
from attrstudio.cleaning.exports import FORMATS
from attrstudio.cleaning.review_set import describe_set
from attrstudio.datasets.sources import read_source
from attrstudio.images.output import save_pixels

OFFLINE = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "FIFTYONE_DO_NOT_TRACK": "true",
    "FIFTYONE_DISABLE_SERVICES": "1",
    "DO_NOT_TRACK": "1",
    "CI": "true",  # OpenVINO's telemetry, which Datumaro uses, is off under it
}


def main(python: str, work: Path) -> None:
    random = np.random.default_rng(0)
    for split in ("train", "val", "test"):
        for label in ("red shirt", "größe & co", "007"):
            for name in ("1.jpg", "1.png", "a b.v2.jpg"):
                save_pixels(
                    random.integers(0, 256, (40, 60, 3), np.uint8), work / "set" / split / label / name
                )
    source = read_source(work / "set")
    first, second, third = (picture.digest for picture in source.labelled.classes["007"][:3])
    decisions = {first: "red shirt", second: "exclude", third: "unsure"}
    final = {file.digest: decisions.get(file.digest, file.label) for file in source.files}
    final = {digest: label for digest, label in final.items() if label not in ("exclude", "unsure")}
    (work / "final.json").write_text(json.dumps(final))
    found = describe_set(source.labelled, False)
    for format in FORMATS:
        export_cleaned(found, decisions, work / format, source=source, format=format)
    masks = [(picture, store_mask(random.random((40, 60)) > 0.5)) for picture in source.labelled.pictures[:3]]
    export_corrections("red", masks, work / "coco")

    homes = {"HF_HOME": str(work / "hf"), "HOME": str(work)}
    loader = Path(__file__).with_name("other_tools_load.py")
    loaded = subprocess.run([python, loader, work], env=os.environ | OFFLINE | homes, check=False)
    for path in sorted(work.glob("from-*")):
        labels = {file.digest: file.label for file in read_source(path).files if file.digest and file.label}
        assert labels == final, path.name
        print(f"{path.name}: read back")
    sys.exit(loaded.returncode)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))

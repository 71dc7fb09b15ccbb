"""The demo's scenes as folders of files, as a user would bring them."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from attrstudio.base.executor import LOCAL
from attrstudio.base.folders import cache_folder
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.demo.scenes import scene
from attrstudio.images.output import save_pixels

VERSION = 2  # raise it whenever the scenes change
NOTICE = "These scenes are generated, and a fifth of the positives are wrongly labelled on purpose."


@dataclass(frozen=True)
class DemoSet:
    name: str
    positive: Path
    negative: Path
    test_positive: Path  # test labels are all right
    test_negative: Path
    masks: Path  # of the test positives: PNGs with the same stems
    wrong: tuple[Path, ...]  # the positives that lack the attribute


@cache
def _scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="attrstudio-demo-")


def scenes_folder() -> Path:
    folder = cache_folder() / f"demo-{VERSION}"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else Path(_scratch().name)


def demo_set(name: str, observer: Observer = ignore, *, count: int = 24, tests: int = 8) -> DemoSet:
    """`count` training and `tests` test scenes on each side. Only the files that are missing are made."""
    root = scenes_folder() / f"{name}-{count}-{tests}"
    plan: list[tuple[Path, bool]] = []
    for folder, size in (
        ("positive", count),
        ("negative", count),
        ("test/positive", tests),
        ("test/negative", tests),
    ):
        for index in range(size):
            present = folder.endswith("positive") and not (folder == "positive" and index % 5 == 3)
            plan.append((root / folder / f"generated-{len(plan):03}.jpg", present))

    def make(seed: int) -> None:
        path, present = plan[seed]
        mask = root / "masks" / f"{path.stem}.png" if path.parent == root / "test/positive" else None
        if not path.exists() or (mask and not mask.exists()):
            made = scene(name, present, seed)
            save_pixels(made.rgb, path)
            if mask:
                save_pixels(made.mask, mask)

    list(counted(LOCAL.map(make, range(len(plan))), len(plan), "Generating scenes", observer))
    sides = root / "positive", root / "negative", root / "test/positive", root / "test/negative"
    wrong = tuple(path for path, present in plan[:count] if not present)
    return DemoSet(name, *sides, root / "masks", wrong)

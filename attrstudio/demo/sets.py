"""The demo's scenes as folders of files, as a user would bring them."""

import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

from attrstudio.base.arrays import Array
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


def write_missing_scenes(
    files: Sequence[tuple[Path, Path | None]], draw: Callable[[int], tuple[Array, Array]], observer: Observer
) -> None:
    """`draw(n)` gives the pixels for the nth pair of files: a picture, and its label image if it gets one."""

    def write(seed: int) -> None:
        if not all(path.exists() for path in files[seed] if path):
            for pixels, path in zip(draw(seed), files[seed], strict=True):
                if path:
                    save_pixels(pixels, path)

    list(counted(LOCAL.map(write, range(len(files))), len(files), "Generating scenes", observer))


def demo_set(name: str, observer: Observer = ignore, *, count: int = 24, tests: int = 8) -> DemoSet:
    """`count` training and `tests` test scenes on each side. Only the files that are missing are made."""
    root = scenes_folder() / f"{name}-{count}-{tests}"
    plan: list[tuple[Path, bool]] = []
    sides = root / "positive", root / "negative", root / "test/positive", root / "test/negative"
    for folder, size in zip(sides, (count, count, tests, tests), strict=True):
        for index in range(size):
            present = folder.name == "positive" and not (folder == sides[0] and index % 5 == 3)
            plan.append((folder / f"generated-{len(plan):03}.jpg", present))

    files = [(p, root / "masks" / f"{p.stem}.png" if p.parent == sides[2] else None) for p, _ in plan]
    write_missing_scenes(files, lambda seed: astuple(scene(name, plan[seed][1], seed)), observer)
    wrong = tuple(path for path, present in plan[:count] if not present)
    return DemoSet(name, *sides, root / "masks", wrong)

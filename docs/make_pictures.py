"""Make the README's animation and the welcome screen's samples from the demo's real results.

QT_QPA_PLATFORM=offscreen python docs/make_pictures.py
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QTimer

from attrstudio.base.arrays import Array
from attrstudio.gui.common import theme
from attrstudio.gui.common.pixels import to_array
from attrstudio.gui.common.session import Session
from attrstudio.gui.present.window import LIVE, Presentation
from attrstudio.gui.shell.application import run
from attrstudio.gui.shell.demo import NAMES
from attrstudio.gui.shell.window import MainWindow
from attrstudio.images.picture import Picture

ROOT = Path(__file__).resolve().parent.parent
SAMPLE_SIDE = 344
FILM_SIZE = 960, 540
STEP_MS, PAUSE_MS = 550, 2600


def save_sample(session: Session, name: str) -> None:
    """The test scene that is masked best, with its overlay to the right of a slanted line."""
    model, masks = session.model, session.study.truth.masks
    assert model is not None

    def true_mask(picture: Picture) -> Array:
        return session.document.pictures[masks[picture.digest]].pixels(SAMPLE_SIDE)[..., 0] > 127

    def overlap(picture: Picture) -> float:
        truth = true_mask(picture)
        mask = model.detect(picture).mask(picture.pixels(SAMPLE_SIDE))
        return (mask & truth).sum() / (mask | truth).sum()

    scenes = session.pictures(masks)
    print(f"{name}: mean IoU {np.mean([overlap(scene) for scene in scenes]):.2f}. {model.sentence}")
    picture = max(scenes, key=overlap)
    rgb, found = picture.pixels(SAMPLE_SIDE), model.detect(picture)
    rows, columns = np.indices(rgb.shape[:2])
    slant = columns + 0.25 * rows
    side = (slant - np.median(slant[true_mask(picture)]))[..., None]
    line = np.clip(1.8 - abs(side), 0, 1)
    sample = np.where(side > 0, found.overlay(rgb), rgb) * (1 - line) + 255 * line
    Image.fromarray(sample.astype(np.uint8)).save(ROOT / f"resources/welcome/{name}.jpg", quality=88)


def save_film(shown: Presentation) -> Iterator[None]:
    """Every slide of the presentation, with a pause at the end of each step."""
    frames, durations = [], []
    shown.showNormal()
    shown.resize(*FILM_SIZE)
    yield
    shown.go(0)
    while shown.step != LIVE:
        while True:
            is_last = not shown.timer.isActive()
            frames.append(Image.fromarray(to_array(shown.drawn.toImage())[..., :3]))
            durations.append(PAUSE_MS if is_last else STEP_MS)
            if is_last:
                break
            shown.timer.timeout.emit()
        shown.go(1)
    shown.close()
    first, *rest = frames
    first.save(ROOT / "docs/demo.webp", save_all=True, append_images=rest, duration=durations, quality=72)


def steps(window: MainWindow) -> Iterator[None]:
    """Each `yield` waits until the window is idle."""
    session = window.session
    theme.apply("dark")
    window.demo.start()
    yield
    window.present()
    yield
    assert isinstance(window.presentation, Presentation)
    yield from save_film(window.presentation)
    for name, study in zip(NAMES, session.project.studies, strict=True):
        session.select_study(study.id)
        if not study.runs:
            session.learn()
        yield
        save_sample(session, name)
    window.close()


def begin(window: MainWindow) -> None:
    script = steps(window)
    idle_ticks = 0

    def tick() -> None:
        nonlocal idle_ticks
        idle_ticks = idle_ticks + 1 if window.session.jobs.idle else 0
        if idle_ticks == 5:
            idle_ticks = 0
            next(script, None)

    timer = QTimer(window, interval=100)
    timer.timeout.connect(tick)
    timer.start()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"XDG_CONFIG_HOME": scratch, "XDG_DATA_HOME": scratch}
        (ROOT / "resources/welcome").mkdir(exist_ok=True)
        run(begin)

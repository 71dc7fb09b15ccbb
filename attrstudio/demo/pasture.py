"""Generated cows on grass, with label images, for the lecture's two-feature CRF.

Bare patches in the grass and green stains on the cows mislead greenness, so that agreement has work to do.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, ignore, span
from attrstudio.base.tables import write_table
from attrstudio.crf.labels import read_label_set
from attrstudio.crf.settings import SegmentSettings
from attrstudio.demo.render import HEIGHT, WIDTH, noise
from attrstudio.demo.sets import scenes_folder, write_missing_scenes
from attrstudio.images.find import find_pictures
from attrstudio.images.picture import Picture
from attrstudio.project.segment import SegmentState

CLASSES = {"grass": (170, 225, 90), "cow": (170, 60, 230)}
_COATS = np.array([(0.46, 0.27, 0.16), (0.13, 0.12, 0.12), (0.6, 0.4, 0.24)], np.float32)
# A cow from the side, in half-lengths of her body: y runs down, and the hooves are at 1.05.
_OUTLINE = (
    (-0.98, -0.5), (-0.75, -0.6), (-0.1, -0.52), (0.5, -0.62), (0.85, -0.62), (1.05, -0.78), (1.25, -0.76),
    (1.38, -0.52), (1.58, -0.26), (1.5, -0.08), (1.3, -0.1), (1.05, -0.2), (0.9, 0.1), (0.78, 0.38),
    (0.74, 0.75), (0.76, 1.05), (0.56, 1.05), (0.54, 0.72), (0.5, 0.5), (0.44, 0.7), (0.42, 1), (0.24, 1),
    (0.24, 0.7), (0.22, 0.46), (-0.2, 0.52), (-0.42, 0.44), (-0.5, 0.72), (-0.44, 1.0), (-0.62, 1.0),
    (-0.68, 0.68), (-0.68, 0.42), (-0.8, 0.7), (-0.76, 1.05), (-0.96, 1.05), (-1.02, 0.62), (-0.96, 0.3),
    (-1.06, -0.1),
)  # fmt: skip


@dataclass(frozen=True)
class Pasture:
    images: Path
    labels: Path
    classes: Path
    unlabelled: Path  # more scenes, to try the model on


def pasture_scene(seed: int) -> tuple[Array, Array]:
    """RGB pixels, and where the cow is."""
    random, size = np.random.default_rng([7, seed]), (WIDTH, HEIGHT)

    def mottle(columns: int, rows: int) -> Array:
        return noise(random, size, (columns, rows))[..., None]

    def patches(columns: int, rows: int, level: float, sharpness: float) -> Array:
        return np.clip((mottle(columns, rows) + 0.2 * mottle(90, 50) - level) * sharpness, 0, 1)

    depth = np.linspace(1, 0, HEIGHT, dtype=np.float32)[:, None, None]
    grass = (
        np.array((0.3, 0.5, 0.17), np.float32)
        + depth * np.array((0.16, 0.12, 0.13), np.float32)
        + mottle(5, 6) * np.array((0.03, 0.01, 0), np.float32)
    )
    grass += patches(17, 20, 1.15, 2.5) * (np.array((0.56, 0.47, 0.31), np.float32) - grass)
    grass *= 1 + 0.07 * mottle(260, 70) * (1.2 - depth) + 0.03 * mottle(50, 60)

    scale, facing = random.uniform(82, 108), random.choice((-1, 1))
    centre = np.array([WIDTH / 2 - facing * 0.25 * scale, HEIGHT / 2]) + random.uniform(-1, 1, 2) * (42, 22)

    def shape(draw: list[tuple[float, float, float, float, float]], outline: bool = False) -> Array:
        """Ellipses as x, y, two radii and an angle, in the cow's own measure."""
        canvas = np.zeros((HEIGHT, WIDTH), np.uint8)
        if outline:
            corners = np.array(_OUTLINE) * (facing, 1) * scale + centre
            cv2.fillPoly(canvas, [corners.round().astype(np.int32)], (255,))
            canvas = np.where(
                cv2.GaussianBlur(canvas, (0, 0), 3.5) > 120, np.array(255, np.uint8), np.array(0, np.uint8)
            )
        for x, y, long, short, angle in draw:
            place = centre + np.array((facing * x, y)) * scale
            cv2.ellipse(
                canvas,
                (tuple(place), (2 * long * scale, 2 * short * scale), float(facing * angle)),
                (255,),
                -1,
            )
        return cv2.GaussianBlur(canvas.astype(np.float32) / 255, (0, 0), 0.8)[..., None]

    ear, horn, tail = (
        (0.95, -0.76, 0.17, 0.075, 25),
        (1.15, -0.85, 0.11, 0.03, -70),
        (-1.1, -0.05, 0.45, 0.035, 100),
    )
    cow = shape([ear, horn, tail, (-1.17, 0.42, 0.13, 0.06, 95)], outline=True)
    coat = _COATS[seed % len(_COATS)] + np.zeros_like(grass)
    coat += patches(11, 9, 0.35, 9) * (np.array((0.93, 0.91, 0.86), np.float32) - coat)
    coat += 0.75 * patches(19, 15, 1.2, 2.5) * (np.array((0.42, 0.55, 0.27), np.float32) - coat)
    coat += shape([(1.49, -0.19, 0.15, 0.1, 115)]) * (np.array((0.85, 0.62, 0.58), np.float32) - coat)
    coat *= 1 - shape([(1.24, -0.54, 0.035, 0.035, 0), (1.51, -0.23, 0.025, 0.018, 0)])
    rounded = cv2.GaussianBlur(cow, (0, 0), 11)[..., None]
    coat *= (0.55 + 0.35 * rounded + 0.15 * np.roll(rounded, -14, 0)) * (1 + 0.025 * mottle(200, 120))
    grass *= 1 - 0.4 * cv2.GaussianBlur(shape([(0, 1.0, 1.25, 0.16, 0)]), (0, 0), 7)[..., None]
    return (np.clip(grass + cow * (coat - grass), 0, 1) * 255).astype(np.uint8), cow[..., 0] > 0.5


def pasture_set(observer: Observer = ignore, *, count: int = 12, unlabelled: int = 4) -> Pasture:
    """The scenes as files, as a user would bring them. Only those that are missing are made."""
    root = scenes_folder() / f"pasture-{count}-{unlabelled}"
    made = Pasture(root / "images", root / "labels", root / "classes.csv", root / "unlabelled")

    def draw(seed: int) -> tuple[Array, Array]:
        rgb, cow = pasture_scene(seed)
        return rgb, np.array(list(CLASSES.values()), np.uint8)[cow.astype(int)]

    stems = [f"generated-{seed:03}" for seed in range(count + unlabelled)]
    labelled = [(made.images / f"{stem}.jpg", made.labels / f"{stem}.png") for stem in stems[:count]]
    others = [(made.unlabelled / f"{stem}.jpg", None) for stem in stems[count:]]
    write_missing_scenes([*labelled, *others], draw, observer)
    write_table(
        made.classes, ("name", "red", "green", "blue"), ((name, *rgb) for name, rgb in CLASSES.items())
    )
    return made


def lecture_example(
    observer: Observer = ignore, *, count: int = 12
) -> tuple[SegmentState, tuple[Picture, ...]]:
    """The scenes as a project holds them, ready to train, and every picture that this refers to."""
    made = pasture_set(span(observer, 0, 0.9), count=count, unlabelled=count // 3)
    found = read_label_set(made.images, made.labels, made.classes, span(observer, 0.9, 1))
    unlabelled = find_pictures([made.unlabelled]).pictures
    state = SegmentState(settings=SegmentSettings(lecture=True)).added(each.digest for each in unlabelled)
    return state.with_label_set(found), (*unlabelled, *found.pictures)

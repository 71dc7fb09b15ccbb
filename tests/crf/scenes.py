"""Tiny pictures with known labels: a blue sky over green ground, and a red box."""

import numpy as np
from PIL import Image

NAMES = ("sky", "ground", "box")
COLOURS = np.uint8([(0, 0, 200), (0, 200, 0), (200, 0, 0)])
_LOOKS = np.array([(110, 160, 230), (70, 140, 50), (200, 60, 40)])


def scene(seed, size=(61, 40)):
    rng = np.random.default_rng(seed)
    labels = np.zeros(size[::-1], np.uint8)
    labels[rng.integers(16, 24) :] = 1
    x, y = rng.integers(18, 28), rng.integers(10, 14)
    labels[y : y + 18, x : x + 20] = 2
    return np.clip(_LOOKS[labels] + rng.normal(0, 10, (*labels.shape, 3)), 0, 255).astype(np.uint8), labels


def write_set(folder, count=6, label_image=lambda labels: Image.fromarray(COLOURS[labels])):
    """Folders of pictures and label images, and a class list."""
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    for seed in range(count):
        rgb, labels = scene(seed)
        Image.fromarray(rgb).save(folder / f"images/{seed}.png")
        label_image(labels).save(folder / f"labels/{seed}.png")
    rows = [f"{name},{r},{g},{b}" for name, (r, g, b) in zip(NAMES, COLOURS, strict=True)]
    (folder / "classes.csv").write_text("\n".join(["name,red,green,blue", *rows, ""]))
    return folder / "images", folder / "labels", folder / "classes.csv"

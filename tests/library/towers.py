"""Stand-ins for SigLIP's towers, which know stripes, and pictures for them to look at."""

import zlib

import numpy as np
from PIL import Image

from attrstudio.features.networks import siglip2, siglip2_text, weights
from attrstudio.features.networks.siglip2 import Siglip2Features
from attrstudio.features.networks.siglip2_text import unit

PAINTS = {"red": (210, 25, 25), "blue": (30, 60, 210), "green": (30, 170, 50)}


def meaning(word):
    return unit(np.random.default_rng(zlib.crc32(word.encode())).normal(size=768))


def picture_tower(rgb):
    square = np.asarray(Image.fromarray(rgb).resize((112, 112)), float)
    cells = square.reshape(14, 8, 14, 8, 3).transpose(0, 2, 1, 3, 4)
    striped = np.abs(np.diff(cells, axis=2)).mean(axis=(2, 3, 4)) > 8
    vectors = 3 * meaning("picture") + striped[..., None] * meaning("striped")
    for name, paint in PAINTS.items():
        painted = (np.abs(cells - paint).max(axis=4) < 40).mean(axis=(2, 3)) > 0.3
        vectors = vectors + painted[..., None] * meaning(name)
    pooled = vectors[0, 0] + 4 * (vectors - vectors[0, 0]).mean(axis=(0, 1))
    return Siglip2Features(pooled.astype(np.float16), vectors.astype(np.float16))


def text_tower(text):
    return meaning(next((word for word in ("striped", *PAINTS) if word in text), text))


def stand_in(monkeypatch, cache):
    """Returns the list of the pixels that the picture tower is given from now on."""
    seen = []
    monkeypatch.setenv("ATTRSTUDIO_CACHE", str(cache))
    monkeypatch.setattr(siglip2, "run_siglip2", lambda rgb: seen.append(rgb) or picture_tower(rgb))
    monkeypatch.setattr(siglip2_text, "run_siglip2_text", text_tower)
    monkeypatch.setattr(weights, "missing", lambda names: ())
    return seen


def paint(path, left="", right="", grey=150):
    """Two patches on grey, each described like "red", "striped" or "red striped"."""
    rgb = np.full((112, 112, 3), grey, np.uint8)
    for words, patch in (left, rgb[32:80, 8:48]), (right, rgb[32:80, 64:104]):
        patch[:] = next((PAINTS[word] for word in words.split() if word in PAINTS), grey)
        if "striped" in words:
            patch[::4] = 0
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(rgb).save(path)
    return path


def fill(folder):
    """Twelve pictures, named for what they show."""
    scenes = {
        "together": ("red striped", ""), "apart": ("red", "striped"), "red": ("", "red"),
        "striped": ("", "striped"), "blue-striped": ("", "blue striped"), "green": ("green", ""),
        "blue": ("blue", ""),
    }  # fmt: skip
    for name, patches in scenes.items():
        paint(folder / f"{name}.png", *patches)
    for number in range(5):
        paint(folder / "plain" / f"{number}.png", grey=140 + number)
    return folder

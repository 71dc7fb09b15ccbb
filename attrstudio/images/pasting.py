"""Paste a shrunken positive into a negative. Web positives fill the frame; real objects do not."""

import cv2
import numpy as np

from attrstudio.base.arrays import Array


def paste(positive: Array, negative: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The RGB result, and the mask of the pasted part, which is also turned, bent and lit anew."""
    height, width = negative.shape[:2]
    ys, xs = np.mgrid[:height, :width].astype(np.float32)
    radii = rng.uniform(0.2, 0.42, 2) * min(np.sqrt(height * width), 1.3 * min(height, width))
    centre = rng.uniform(0.3, 0.7, 2) * (width, height)
    turn = rng.uniform(0, 2 * np.pi)
    across, down = xs - np.float32(centre[0]), ys - np.float32(centre[1])
    u, v = (float(np.cos(turn + lag)) * across + float(np.sin(turn + lag)) * down for lag in (0, np.pi / 2))

    def waves(size: float) -> Array:
        coarse = rng.normal(0, size, (5, 5)).astype(np.float32)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)

    mask = np.hypot(u / float(radii[0]), v / float(radii[1])) + waves(0.15) < 1
    scale = float(rng.uniform(1.0, 2.2) * radii.max() / min(positive.shape[:2]))
    small = cv2.resize(positive, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    from_x, from_y = u + waves(3) + small.shape[1] / 2, v + waves(3) + small.shape[0] / 2
    patch = cv2.remap(small, from_x, from_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    light = np.exp(waves(0.15) + rng.uniform(-0.5, 0.1))[..., None]
    haze = rng.uniform(0, 0.45)
    lit = np.clip((patch * np.float32(1 - haze) + np.float32(haze * rng.uniform(90, 255))) * light, 0, 255)
    return np.where(mask[..., None], lit.astype(np.uint8), negative), mask

"""The silhouettes of the demo's objects: closed polygons within -1 to 1, with y downwards."""

from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array


@dataclass(frozen=True)
class Shape:
    outline: Array  # points × 2
    cloth: bool  # cloth has folds; the rest is glazed


def _rounded(points: Array, passes: int, cut: float = 0.25) -> Array:
    """Chaikin's corner cutting."""
    for _ in range(passes):
        step = np.roll(points, -1, axis=0) - points
        points = np.stack([points + cut * step, points + (1 - cut) * step], axis=1).reshape(-1, 2)
    return points


def _mirrored(*right_half: tuple[float, float], cloth: bool = False, cut: float = 0.25) -> Shape:
    half = np.array(right_half, float)
    return Shape(_rounded(_rounded(np.r_[half, half[::-1] * (-1, 1)], 1, cut), 2), cloth)


def _star() -> Shape:
    angles = np.arange(10) * np.pi / 5
    radii = np.where(np.arange(10) % 2, 0.52, 1.1)
    return Shape(
        _rounded(_rounded(np.c_[radii * np.sin(angles), 0.1 - radii * np.cos(angles)], 1, 0.12), 2), True
    )


def _flag() -> Shape:
    x = np.linspace(-1, 1, 24)
    wave = 0.09 * np.sin(3.6 * x)
    return Shape(np.r_[np.c_[x, wave - 0.62], np.c_[x, wave + 0.62][::-1]], True)


_TURN = np.linspace(0, 2 * np.pi, 96, endpoint=False)
BALL = Shape(0.8 * np.c_[np.cos(_TURN), np.sin(_TURN)], False)

# fmt: off
SHIRT = _mirrored((0.1, -0.68), (0.24, -0.88), (0.58, -0.76), (1, -0.26), (0.74, -0.02), (0.54, -0.24),
                  (0.56, 0.9), cloth=True, cut=0.1)
DRESS = _mirrored((0.08, -0.78), (0.2, -1), (0.36, -0.96), (0.42, -0.55), (0.26, -0.2), (0.6, 0.35),
                  (0.84, 0.88), (0.3, 1), cloth=True, cut=0.14)
CUSHION = _mirrored((0.3, -0.68), (0.92, -0.82), (0.78, -0.25), (0.78, 0.25), (0.92, 0.82), (0.3, 0.68),
                    cloth=True, cut=0.16)
VASE = _mirrored((0.44, -1), (0.42, -0.92), (0.2, -0.7), (0.3, -0.48), (0.76, -0.2), (0.62, 0.45),
                 (0.3, 0.88), (0.42, 0.96), (0.4, 1))
BOTTLE = _mirrored((0.13, -1), (0.15, -0.94), (0.13, -0.48), (0.42, -0.2), (0.42, 0.1), (0.42, 0.92),
                   (0.4, 1))
BEAKER = _mirrored((0.66, -0.88), (0.42, 0.88), cut=0.05)
KITE = _mirrored((0.01, -1), (0.74, -0.3), (0.01, 1), cloth=True, cut=0.03)
# fmt: on

BROAD = (SHIRT, DRESS, CUSHION, VASE, BEAKER, _flag())  # with room for a pattern
NOT_ROUND = (SHIRT, DRESS, BOTTLE, KITE, _star(), _flag(), VASE)

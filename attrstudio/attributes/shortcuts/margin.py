"""Whether the two sides have the same ground round their subjects.

A cast, an exposure or a backdrop changes the margin too. If it is the same, what differs is a thing in the
picture, such as a red ball that brings the only dark pixels, and that is the attribute.
"""

import numpy as np

from attrstudio.attributes.shortcuts.sample import Sample
from attrstudio.attributes.shortcuts.views import Views
from attrstudio.base.arrays import Array

_WIDTH = 0.05  # of each side
_SAME = 4  # levels


def measure(views: Views) -> dict[str, Array]:
    """The margin's quartiles in red, green and blue."""
    rgb = views.rgb[::2, ::2]
    rows, columns = (max(1, round(_WIDTH * side)) for side in rgb.shape[:2])
    strips = rgb[:rows], rgb[-rows:], rgb[:, :columns], rgb[:, -columns:]
    return {
        "margin_colours": np.quantile(
            np.concatenate([each.reshape(-1, 3) for each in strips]), (0.25, 0.75), axis=0
        )
    }


def is_alike(sample: Sample) -> bool:
    here, there = (
        np.median(sample["margin_colours"][sample.positive == side], axis=0) for side in (True, False)
    )
    return bool(abs(here - there).max() <= _SAME)

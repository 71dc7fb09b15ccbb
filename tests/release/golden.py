"""What release 0.1.0 measured on the pictures here. Saved models hold tables over these values.

`python -m tests.release.golden` records the cases that have no values yet, and never changes the others.

Another processor or library may round differently and move a border by a pixel, which renumbers regions.
So values are read at fixed points of the picture, and a few points may differ.
"""

from functools import partial
from pathlib import Path

import numpy as np

from attrstudio import AttributeModel, SegmentationModel
from tests.release import measurements

HERE = Path(__file__).parent
DATA = HERE.parent / "data"
PICTURES = [HERE / f"pictures/{name}.png" for name in ("striped", "dotted", "pasture", "box")]
NAMED_CUES = (
    "hue", "saturation", "chroma", "lightness",
    "scale", "contrast", "alignment", "local_alignment", "wide_alignment", "right_angles", "two_sidedness",
    "evenness", "wide_evenness", "crispness", "blobs", "saddles", "one_polarity", "skew", "fineness",
    "finer_detail", "finer_alignment", "periodicity", "alternation", "continuity", "order", "lattice",
    "elongation", "curvedness", "compactness", "raggedness", "area",
    "parallel", "relative_area", "edge_contrast", "enclosure", "neighbour_shape",
    "twins", "aligned_twins", "neighbour_twins",
)  # fmt: skip
_POINTS_A_SIDE, _WIDEST = 8, 6


def at_points(measure, path, *, borders=False):
    labels, values = measure(path)
    rows, columns = (
        ((np.arange(_POINTS_A_SIDE) + 0.5) * side / _POINTS_A_SIDE).astype(int) for side in labels.shape
    )
    regions = labels[np.ix_(rows, columns)].ravel()
    found = {name: _narrowed(array[regions].reshape(len(regions), -1)) for name, array in values.items()}
    if borders:
        found["borders"] = (labels[1:, 1:] != labels[:-1, 1:]) | (labels[1:, 1:] != labels[1:, :-1])
    return found


def _narrowed(values):
    """A long vector is kept as a few random sums. NumPy promises never to change RandomState's numbers."""
    if values.shape[1] > _WIDEST:
        values = values @ np.random.RandomState(0).randn(values.shape[1], 3)
    return values if values.dtype == np.uint8 else values.astype(np.float32)


def attribute_results(file, path):
    found = AttributeModel.load(DATA / file).detect(path)
    likelihoods = at_points(partial(measurements.attribute_likelihoods, model=DATA / file), path)
    # Masks are drawn more finely now, from the same likelihoods.
    return {"score": np.array([found.score])} | likelihoods


def segmenter_results(file, path):
    model = SegmentationModel.load(DATA / file)
    marginals = at_points(partial(measurements.class_marginals, model=DATA / file), path)
    return {"map": model.segment(path), "unary_map": model.segment(path, unary_only=True)} | marginals


# Each gives arrays by name for a picture's path. Those that begin with "deep" need the network.
CASES = {
    "cues": partial(at_points, partial(measurements.refined_cues, keys=NAMED_CUES)),
    "superpixels": partial(at_points, measurements.superpixel_geometry, borders=True),
    "segments": partial(at_points, measurements.paper_properties, borders=True),
    "descriptors": partial(at_points, measurements.crf_descriptors, borders=True),
    "deep-cues": partial(
        at_points, partial(measurements.refined_cues, keys=("deep_texture", "deep_material"))
    ),
    "deep-descriptors": partial(at_points, measurements.deep_crf_descriptors),
    **{
        file: partial(attribute_results, file)
        for file in ("paper-1.attr", "refined-1.attr", "five-families-1.attr", "deep-1.attr")
    },
    **{file: partial(segmenter_results, file) for file in ("segmenter-1.crf", "lecture-1.crf", "deep-1.crf")},
}


def measured(case):
    """Each array, joined over the pictures."""
    results = [CASES[case](path) for path in PICTURES]
    return {
        name: np.concatenate(
            [r[name].ravel() if name.endswith(("map", "borders")) else r[name] for r in results]
        )
        for name in results[0]
    }


def values_file(case):
    return HERE / f"values/{case}.npz"


if __name__ == "__main__":
    for case in CASES:
        if not values_file(case).exists():
            np.savez_compressed(values_file(case), **measured(case))

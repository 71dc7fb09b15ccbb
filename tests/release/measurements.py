"""The only file here that imports private modules. When they move, mend this file and never the values.

A function of a picture gives a label map (height × width) and, by name, arrays with a row for each region.
"""

import numpy as np

from attrstudio.attributes.file import load_attribute
from attrstudio.attributes.paper.geometry import pair_values, shape_values
from attrstudio.crf.segmenter import SEGMENTER_FILE
from attrstudio.crf.views import measure
from attrstudio.features.codebook import patches
from attrstudio.features.cues.registry import read_cues
from attrstudio.features.descriptors import class_superpixels, descriptors
from attrstudio.features.segments import segments
from attrstudio.features.superpixels import superpixels
from attrstudio.images.picture import Picture
from attrstudio.project.file import read_state


def _named(value, names):
    return {name: getattr(value, name) for name in names.split()}


def refined_cues(path, keys):
    picture = Picture.from_file(path)
    return superpixels(picture).labels, read_cues(picture, keys)


def superpixel_geometry(path):
    found = superpixels(Picture.from_file(path))
    return found.labels, _named(found, "areas centres colours")


def paper_properties(path):
    """Each segment's own properties, its layout against the largest segment, and its mean patch."""
    picture = Picture.from_file(path)
    found, sample = segments(picture), patches(picture)
    count = len(found.areas)
    layout = pair_values(found, np.c_[np.arange(count), np.full(count, found.areas.argmax())])[:, -2:]
    names = ("elongation", "curvedness", "compactness", "fractal", "area", "orientation", "relative_area")
    values = dict(zip(names, np.c_[shape_values(found), layout].T, strict=True))
    sizes = np.diff(sample.starts, append=len(sample.values))
    values["patches"] = np.add.reduceat(sample.weighted(), sample.starts) / sizes[:, None]
    return found.labels, values | {"patch_count": sizes} | _named(found, "centres colours")


def crf_descriptors(path):
    picture = Picture.from_file(path)
    values = _named(descriptors(picture), "colour patterns gradients fine coarse")
    return class_superpixels(picture).labels, values


def deep_crf_descriptors(path):
    measured = measure(Picture.from_file(path), True)
    return measured.regions.labels, dict(zip(("middle", "late"), measured.families, strict=True))


def attribute_likelihoods(path, model):
    found = load_attribute(model).model.detect(Picture.from_file(path))
    return found.labels, {"likelihood": found.likelihood}


def class_marginals(path, model):
    segmenter, picture = SEGMENTER_FILE.load(model), Picture.from_file(path)
    full, unary = segmenter.segment(picture), segmenter.segment(picture, edges=False)
    return full.regions, {"marginals": full.marginals, "unary_log": np.log(unary.marginals + 1e-30)}


def project_and_places(folder):
    project, pictures = read_state(folder)
    return project, {digest: picture.path.as_posix() for digest, picture in pictures.items()}

"""A person's corrections to an attribute's masks. They are never predictions, and nothing scores them."""

import io
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image
from scipy.special import logit

from attrstudio.attributes.contract import Model
from attrstudio.attributes.mask_crf import MaskWeights, evidence_graph, learn_mask_weights
from attrstudio.base.arrays import Array
from attrstudio.base.errors import UnreadableImage
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import Observer, counted, ignore, span
from attrstudio.base.storage import atomic_file
from attrstudio.crf.canvas import Canvas
from attrstudio.crf.model import potentials
from attrstudio.crf.strokes import Stroke
from attrstudio.crf.training import Step
from attrstudio.crf.views import squared_distances
from attrstudio.features.regions import region_means
from attrstudio.features.superpixels import Superpixels, superpixels
from attrstudio.images.decode import fitted, opened
from attrstudio.images.find import Skipped
from attrstudio.images.output import output_stem, save_pixels
from attrstudio.images.overlay import resize_labels, resize_mask
from attrstudio.images.picture import Picture

STORED_SIDE = 1400  # as large as a picture is shown for painting
_SAME_COLOUR, _NEARBY = 12.0, 45.0  # in CIELAB, and in working pixels


def evidence(model: Model, picture: Picture) -> tuple[Array, Superpixels]:
    """Each superpixel's log odds, whatever regions the model itself uses."""
    found, regions = model.detect(picture), superpixels(picture)
    odds = logit(np.clip(found.likelihood, 0.003, 0.997))
    # The model's own mask says on which side of the threshold a region lies.
    odds = np.where(found.foreground, np.maximum(odds, 0.1), np.minimum(odds, -0.1))
    return _means(odds[resize_labels(found.labels, _size(regions))], regions), regions


def attribute_canvas(model: Model, mask_weights: MaskWeights, picture: Picture) -> Canvas:
    odds, regions = evidence(model, picture)
    features = np.c_[regions.colours / _SAME_COLOUR, regions.centres / _NEARBY]
    field = potentials(evidence_graph(odds, regions), mask_weights.weights)
    likeness = np.exp(-0.5 * squared_distances(features, features).astype(float))
    return Canvas(regions.labels, field, np.c_[np.zeros(len(odds)), odds], likeness, 4, 2)


def corrected_mask(canvas: Canvas, strokes: Sequence[Stroke], picture: Picture) -> bytes:
    """The mask as a project stores it, a one-bit PNG, so that no later model changes it."""
    size = picture.size()
    mask = canvas.segment(strokes).class_map(fitted(size, min(STORED_SIDE, max(size)))) == 1
    file = io.BytesIO()
    Image.fromarray(mask).save(file, "PNG")
    return file.getvalue()


def open_mask(stored: bytes, size: tuple[int, int]) -> Array:
    with opened(io.BytesIO(stored)) as image:
        return resize_mask(np.asarray(image.convert("L")) > 127, size)


def learn_from_corrections(
    model: Model, masks: Sequence[tuple[Picture, bytes]], observer: Observer = ignore
) -> tuple[MaskWeights, tuple[Step, ...]]:
    """Whole masks are the labels: strokes lie just where the model errs, and would teach it the opposite."""

    def example(item: tuple[Picture, bytes]) -> tuple[Array, Superpixels, Array] | None:
        try:
            odds, regions = evidence(model, item[0])
        except UnreadableImage:
            return None
        return odds, regions, _means(open_mask(item[1], _size(regions)), regions) > 0.5

    examples = counted(LOCAL.map(example, masks), len(masks), "Measuring pictures", span(observer, 0, 0.5))
    return learn_mask_weights([each for each in examples if each], span(observer, 0.5, 1))


def export_corrections(
    name: str, masks: Sequence[tuple[Picture, bytes]], out: Path, observer: Observer = ignore
) -> tuple[Skipped, ...]:
    """Write corrected-masks/*.png (0 and 255) and corrected-masks.json (COCO), upright and at full size."""
    images, annotations, skipped = [], [], []
    for number, (picture, stored) in enumerate(counted(masks, len(masks), "Writing masks", observer), 1):
        try:
            width, height = picture.size()
            mask = open_mask(stored, (width, height))
        except UnreadableImage as error:
            skipped.append(Skipped(str(picture.path), error.reason))
            continue
        file = f"corrected-masks/{output_stem(picture)}.png"
        save_pixels(mask, out / file)
        path = str(picture.path).encode(errors="replace").decode()
        images.append({"id": number, "file_name": path, "width": width, "height": height, "mask_file": file})
        if mask.any():
            annotations.append({"id": number, "image_id": number, "category_id": 1, **_coco_shape(mask)})
    info = {"description": "Masks corrected by hand in attrstudio, starting from a model's"}
    coco = {
        "info": info,
        "images": images,
        "annotations": annotations,
        "categories": [{"id": 1, "name": name}],
    }
    with atomic_file(out / "corrected-masks.json") as output:
        output.write(msgspec.json.encode(coco))
    return tuple(skipped)


def _coco_shape(mask: Array) -> dict[str, object]:
    """COCO's run lengths go down the columns, and start with a run of background."""
    flat = mask.ravel("F")
    runs = np.diff(np.r_[0, np.flatnonzero(np.diff(flat, prepend=False)), len(flat)])
    (left, right), (top, bottom) = (np.flatnonzero(mask.any(axis))[[0, -1]].tolist() for axis in (0, 1))
    return {
        "segmentation": {"size": mask.shape, "counts": runs.tolist()},
        "iscrowd": 1,  # a region rather than one object, which is what COCO keeps as run lengths
        "area": int(mask.sum()),
        "bbox": [left, top, right + 1 - left, bottom + 1 - top],
    }


def _size(regions: Superpixels) -> tuple[int, int]:
    return regions.labels.shape[1], regions.labels.shape[0]


def _means(values: Array, regions: Superpixels) -> Array:
    return region_means(
        regions.labels, len(regions.areas), np.ascontiguousarray(values[..., None], np.float32)
    )[:, 0]

"""Store and export the masks that a person corrected. They are never predictions, and nothing scores them."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np
from PIL import ExifTags, Image

from attrstudio.base.arrays import Array
from attrstudio.base.atomic import atomic_file
from attrstudio.base.errors import UnreadableImage
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.base.outputs import Outputs
from attrstudio.datasets.masks import read_mask
from attrstudio.images.decode import fitted, opened
from attrstudio.images.find import Skipped
from attrstudio.images.output import has_output_stem, output_stem, save_pixels
from attrstudio.images.overlay import resize_mask
from attrstudio.images.picture import Picture

STORED_SIDE = 1400  # as large as a picture is shown for painting
_COCO, _DESCRIPTION = "corrected-masks.json", "Masks corrected by hand in attrstudio, starting from a model's"


def stored_size(picture: Picture) -> tuple[int, int]:
    size = picture.size()
    return fitted(size, min(STORED_SIDE, max(size)))


def store_mask(mask: Array) -> bytes:
    """A boolean mask as a project stores it, a one-bit PNG, so that no later model changes it."""
    file = io.BytesIO()
    Image.fromarray(mask).save(file, "PNG")
    return file.getvalue()


def open_mask(stored: bytes, size: tuple[int, int]) -> Array:
    with opened(io.BytesIO(stored)) as image:
        return resize_mask(np.asarray(image.convert("L")) > 127, size)


def store_mask_files(
    files: Mapping[Picture, Picture], observer: Observer = ignore
) -> tuple[dict[str, bytes], tuple[Skipped, ...]]:
    """From each picture's mask file. The stored masks are by their pictures' digests."""
    stored, skipped = {}, []
    for picture, file in counted(files.items(), len(files), "Reading masks", observer):
        try:
            mask = resize_mask(read_mask(file, picture), stored_size(picture))
        except UnreadableImage as error:
            skipped.append(Skipped(str(file.path), error.reason))
            continue
        if mask.any():
            stored[picture.digest] = store_mask(mask)
        else:
            skipped.append(Skipped(str(file.path), "the mask marks nothing"))
    return stored, tuple(skipped)


def export_corrections(
    name: str, masks: Sequence[tuple[Picture, bytes]], out: Path, observer: Observer = ignore
) -> tuple[Skipped, ...]:
    """Write corrected-masks/*.png (0 and 255), upright and at full size, and corrected-masks.json (COCO).

    Its pictures are copied to corrected-images/, so that the folder can be moved as a whole.
    """
    with Outputs(out, _is_released) as outputs:
        outputs.check([_COCO, *(_mask_name(picture) for picture, _ in masks)])
        return _export(name, masks, outputs, observer)


def _mask_name(picture: Picture) -> str:
    return f"corrected-masks/{output_stem(picture)}.png"


def _is_released(path: Path) -> bool:
    start = b'{"info":{"description":"' + _DESCRIPTION.encode()
    return has_output_stem(path) or path.read_bytes().startswith(start)


def _export(
    name: str, masks: Sequence[tuple[Picture, bytes]], outputs: Outputs, observer: Observer
) -> tuple[Skipped, ...]:
    images, annotations, skipped = [], [], []
    for number, (picture, stored) in enumerate(counted(masks, len(masks), "Writing masks", observer), 1):
        try:
            width, height = picture.size()
            mask = open_mask(stored, (width, height))
            path = _copy_upright(picture, outputs)
        except UnreadableImage as error:
            skipped.append(Skipped(str(picture.path), error.reason))
            continue
        with outputs.writing(file := _mask_name(picture)):
            save_pixels(mask, outputs.folder / file)
        images.append({"id": number, "file_name": path, "width": width, "height": height, "mask_file": file})
        if mask.any():
            annotations.append({"id": number, "image_id": number, "category_id": 1, **_coco_shape(mask)})
    coco = {
        "info": {"description": _DESCRIPTION},
        "images": images,
        "annotations": annotations,
        "categories": [{"id": 1, "name": name}],
    }
    with outputs.writing(_COCO), atomic_file(outputs.folder / _COCO) as output:
        output.write(msgspec.json.encode(coco))
    return tuple(skipped)


def _copy_upright(picture: Picture, outputs: Outputs) -> str:
    """Its path in the folder. COCO's readers differ on EXIF rotation, so a turned picture is saved anew."""
    content = picture.portable().content
    suffix = None
    if isinstance(content, bytes):
        with opened(io.BytesIO(content)) as image:
            if image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
                suffix = {"JPEG": ".jpg", "PNG": ".png"}.get(image.format or "")
    path = f"corrected-images/{output_stem(picture)}{suffix or '.png'}"
    with outputs.writing(path):
        if suffix and isinstance(content, bytes):
            with atomic_file(outputs.folder / path, durable=False) as file:
                file.write(content)
        else:
            save_pixels(picture.pixels(), outputs.folder / path)
    return path


def _coco_shape(mask: Array) -> dict[str, object]:
    """COCO's run lengths go down the columns, and start with a run of background."""
    flat = mask.ravel("F")
    runs = np.diff(np.r_[0, np.flatnonzero(np.diff(flat, prepend=False)), len(flat)])
    (left, right), (top, bottom) = (np.flatnonzero(mask.any(axis))[[0, -1]].tolist() for axis in (0, 1))
    return {
        "segmentation": {"size": mask.shape, "counts": runs.tolist()},
        "iscrowd": 0,  # readers ignore a crowd
        "area": int(mask.sum()),
        "bbox": [left, top, right + 1 - left, bottom + 1 - top],
    }

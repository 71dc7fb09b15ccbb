"""Learn a visual attribute from two folders of pictures, and see where it lies in new ones.

The names in `__all__` are the public interface. Every submodule is private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"
__all__ = [
    "AttributeClassifier",
    "AttributeModel",
    "AttrstudioError",
    "Finding",
    "SegmentationModel",
    "evaluate",
    "load_image",
    "review",
    "search",
]

if TYPE_CHECKING:
    from attrstudio.api.attribute_model import AttributeModel
    from attrstudio.api.classifier import AttributeClassifier
    from attrstudio.api.evaluate import evaluate
    from attrstudio.api.finding import Finding
    from attrstudio.api.review import review
    from attrstudio.api.search import search
    from attrstudio.api.segmentation_model import SegmentationModel
    from attrstudio.base.errors import AttrstudioError
    from attrstudio.images.decode import load_image

# Imported on first use, so that `--help` does not wait for NumPy.
_HOMES = {
    "AttributeModel": "api.attribute_model",
    "AttributeClassifier": "api.classifier",
    "Finding": "api.finding",
    "evaluate": "api.evaluate",
    "SegmentationModel": "api.segmentation_model",
    "AttrstudioError": "base.errors",
    "load_image": "images.decode",
    "review": "api.review",
    "search": "api.search",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'attrstudio' has no attribute {name!r}")
    return getattr(import_module(f"attrstudio.{_HOMES[name]}"), name)

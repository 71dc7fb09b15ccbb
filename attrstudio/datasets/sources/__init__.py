"""Read a labelled set from what people have: class folders, a zip, or a file of labels."""

from attrstudio.datasets.sources.read import is_source, read_source
from attrstudio.datasets.sources.source import Source, SourceFile

__all__ = ["Source", "SourceFile", "is_source", "read_source"]

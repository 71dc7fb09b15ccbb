"""What the command line and the Python interface share: index one folder, then answer one query."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import Model
from attrstudio.attributes.file import load_attribute
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, ignore
from attrstudio.images.find import Skipped
from attrstudio.library.library import Library, Models
from attrstudio.library.query import parse, term_name
from attrstudio.library.results import Results


def models_for(query: str, sources: Sequence[Path | Attribute]) -> dict[str, Model]:
    """The models by the terms that name them: a file's name without its suffix, or the attribute's."""
    terms, models = parse(query).terms(), {}
    for source in sources:
        attribute = load_attribute(source) if isinstance(source, Path) else source
        names = [source.stem, attribute.name] if isinstance(source, Path) else [attribute.name]
        name = next((name for name in map(term_name, names) if name in terms), None)
        if name is None:
            raise AttrstudioError(
                f'The query does not use the model "{names[0]}". Write that name as a term.'
            )
        if name in models:
            raise AttrstudioError(f'Two of the models are called "{name}". Give their files different names.')
        models[name] = attribute.model
    return models


def search_folder(
    folder: Path,
    query: str,
    models: Models,
    report: Callable[[Iterable[Skipped]], None],
    observer: Observer = ignore,
    executor: Executor = LOCAL,
) -> Results:
    """Files that cannot be read are reported; finding no picture is an error."""
    library = Library([folder])
    report(library.update(models, observer, executor).skipped)
    if not len(library.contents()):
        raise AttrstudioError(f"There are no pictures in {folder}.")
    return library.search(query, models, observer)

"""Keep a measurement in its picture's feature store."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, get_type_hints

from attrstudio.images.picture import Picture

T = TypeVar("T")


def stored(
    name: str, version: int, *, disk: bool = True
) -> Callable[[Callable[[Picture], T]], Callable[[Picture], T]]:
    """For a function from a picture to a dataclass of arrays.

    Raise `version` whenever the result changes, through its own constants or those of what it calls.
    """

    def decorate(measure: Callable[[Picture], T]) -> Callable[[Picture], T]:
        kind = get_type_hints(measure)["return"]

        @wraps(measure)
        def lookup(picture: Picture) -> T:
            key = f"{picture.digest[:40]}-{name}-{version}"
            if (arrays := picture.store.get(key, disk)) is None:
                picture.store.put(key, arrays := vars(measure(picture)), disk)
            return kind(**arrays)

        return lookup

    return decorate

"""Obtain the networks that learning would use."""

from collections.abc import Iterable

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, ignore
from attrstudio.features.networks import weights


def obtain_networks(needed: Iterable[str], wanted: Iterable[str], observer: Observer = ignore) -> str:
    """Returns why one that is only wanted could not be had, or nothing."""
    weights.obtain(needed, observer)
    try:
        weights.obtain(wanted, observer)
    except AttrstudioError as error:
        return f"Going on without one network. {error}"
    return ""

"""The one way in which hot loops are compiled."""

import sys
from collections.abc import Callable
from typing import Any

import numba

from attrstudio.base.folders import cache_folder

# A frozen application has no folder of sources to keep compiled code beside.
if getattr(sys, "frozen", False):
    numba.config.CACHE_DIR = str(cache_folder() / "compiled")  # type: ignore[attr-defined]

# Reordered sums let loops vectorise; infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "arcp"},
    "error_model": "numpy",
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, without the GIL. The code is kept beside the source or in the user's cache."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither place is writable
        return numba.njit(**_OPTIONS)(function)

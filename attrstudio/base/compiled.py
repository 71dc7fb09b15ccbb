"""The one way in which hot loops are compiled."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core import caching, event
from numba.core.runtime import rtsys

from attrstudio.base.folders import cache_folder
from attrstudio.base.jobs import COMPILING

# A frozen application has no folder of sources to keep compiled code beside.
if getattr(sys, "frozen", False):
    numba.config.CACHE_DIR = str(cache_folder() / "compiled")  # type: ignore[attr-defined]

# On a full disk numba would raise, though the code is ready to run. It has no public switch for this.
caching.Cache._guard_against_spurious_io_errors = lambda _: suppress(OSError)  # type: ignore

# Reordered sums let loops vectorise; infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "arcp"},
    "error_model": "numpy",
}


class _CompileWatch(event.Listener):
    """numba compiles one kernel at a time, and within it those that it calls."""

    _depth = 0

    def on_start(self, _: object) -> None:
        self._depth += 1
        COMPILING.set()

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if not self._depth:
            COMPILING.clear()


event.register("numba:compile", _CompileWatch())


class _QuickCache(caching.FunctionCache):
    """numba imports its whole compiler, and SciPy, to load compiled code, which needs only its runtime."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        return super().load_overload(signature, context.subtarget(refresh=partial(rtsys.initialize, context)))


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, without the GIL. The code is kept beside the source or in the user's cache."""
    try:
        compiled: Any = numba.njit(cache=True, **_OPTIONS)(function)
        compiled._cache = _QuickCache(function)
        return compiled
    except RuntimeError:  # neither place is writable
        return numba.njit(**_OPTIONS)(function)

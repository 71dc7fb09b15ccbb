"""Slow imports, for worker threads. The window appears before they are done."""

import threading
from importlib import import_module
from types import ModuleType

# Two threads that enter the same library by different modules can each be handed a half-made one.
_lock = threading.RLock()


def load(name: str) -> ModuleType:
    with _lock:
        return import_module(f"attrstudio.{name}")


def load_learners() -> None:
    """After this, importing from `attrstudio.attributes` is quick and safe on any thread."""
    for name in ("learn", "file", "apply"):
        load(f"attributes.{name}")

"""Finds compiled kernels by name, wherever they lie."""

import re
from importlib import import_module
from pathlib import Path

import attrstudio

SOURCE = Path(attrstudio.__file__).parent
KERNELS = [
    (name, ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts))
    for path in sorted(SOURCE.rglob("*.py"))
    for name in re.findall(r"^@kernel\b.*?^def (\w+)", path.read_text("utf-8"), re.M | re.S)
]


def compiled(name):
    """A test that asks for a kernel here must compare it with a library or with plain code."""
    [module] = [module for each, module in KERNELS if each == name]
    return getattr(import_module(module), name)

"""Settings are frozen dataclasses. Each field's label, help and range feed forms, flags and files."""

from dataclasses import dataclass, field, fields
from typing import Any

from attrstudio.base.errors import AttrstudioError


@dataclass(frozen=True)
class Description:
    label: str
    help: str
    choices: tuple[str, ...] = ()  # of a str, or of each item of a tuple
    limits: tuple[float, float] | None = None
    methods: tuple[str, ...] = ()  # the methods it matters to; empty for all


def setting(default: Any, label: str, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"description": Description(label, help, **details)})


def describe(settings: Any) -> dict[str, Description]:
    """The description of each field of a settings class or instance that a form or a flag can set."""
    return {item.name: item.metadata["description"] for item in fields(settings) if item.metadata}


def check(settings: Any) -> None:
    for name, description in describe(settings).items():
        value = getattr(settings, name)
        for item in value if isinstance(value, tuple) else (value,):
            if description.choices and item not in description.choices:
                raise AttrstudioError(f"{name} is {item!r}; choose from {', '.join(description.choices)}.")
            if description.limits and not description.limits[0] <= item <= description.limits[1]:
                low, high = description.limits
                raise AttrstudioError(f"{name} is {item}; it must lie between {low} and {high}.")

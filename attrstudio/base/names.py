"""File names as text."""

import os


def as_text(name: str) -> str:
    """A file's name need not be valid text, but what we store and show must be."""
    return os.fsencode(name).decode(errors="replace")

"""Errors whose message is written for the user."""


class AttrstudioError(Exception):
    """Something the user can mend. The message is one line that names the cause."""


class UnreadableImage(AttrstudioError):
    """A file that cannot be used as a picture."""

    def __init__(self, path: object, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class DamagedFile(AttrstudioError):
    """One of our own files that opens, but does not hold what it should."""


class FileInUse(AttrstudioError):
    """A file that cannot be replaced while another program has it open, as on Windows."""

"""Names for exported files and folders that any system accepts, and that none confuses."""

import re
import unicodedata
from collections.abc import Iterable

from PIL import Image

from attrstudio.images.decode import opened
from attrstudio.images.find import is_hidden
from attrstudio.images.picture import Picture

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]')
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)  # of Windows
_MAX_BYTES = 200


class Names:
    """Hands out the names inside one folder. They differ by more than case and accents' spelling."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._uses = dict.fromkeys(map(_key, taken), 1)

    def claim(self, wanted: str) -> str:
        name = safe = _safe(wanted)
        while _key(name) in self._uses:
            self._uses[_key(safe)] += 1
            name = f"{safe}-{self._uses[_key(safe)]}"
        self._uses[_key(name)] = 1
        return name

    def claim_all(self, wanted: Iterable[str]) -> dict[str, str]:
        """Names that are safe as they are choose first. "" stays ""."""
        ordered = sorted(set(wanted) - {""}, key=lambda name: (_safe(name) != name, name))
        return {"": ""} | {name: self.claim(name) for name in ordered}


def stem_and_suffix(name: str, picture: Picture) -> tuple[str, str]:
    """Other tools find pictures by their extensions, so a file without one gets its format's."""
    stem, dot, extension = name.rpartition(".")
    if stem and f".{extension.lower()}" in Image.registered_extensions():
        return stem, dot + extension
    with opened(picture.path) as image:
        return name, ".jpg" if image.format in ("JPEG", "MPO") else f".{image.format}".lower()


def _safe(name: str) -> str:
    name = _FORBIDDEN.sub("_", name).encode()[:_MAX_BYTES].decode(errors="ignore").strip(". ") or "_"
    return f"_{name}" if _DEVICES.match(name) or is_hidden(name) else name


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()

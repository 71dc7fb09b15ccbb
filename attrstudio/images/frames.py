"""A frame that is kept as a picture says in its file's name which recording it is from, and when.

So the fact needs no other record, and it survives Save As, a cleaned copy and the command line.
"""

import re
from typing import NamedTuple

from attrstudio.images.picture import Picture

_NAME = re.compile(r"-rec([0-9a-f]{8})-(\d+)ms")


class FrameOrigin(NamedTuple):
    recording: str  # eight hexadecimal digits
    milliseconds: int


def frame_name(title: str, recording: str, seconds: float) -> str:
    return f"{title}-rec{recording[:8]}-{round(1000 * seconds):07}ms.jpg"


def frame_origin(picture: Picture) -> FrameOrigin | None:
    found = _NAME.search(picture.path.name)
    return FrameOrigin(found[1], int(found[2])) if found else None

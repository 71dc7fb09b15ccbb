"""Tell a video file by its first bytes, since extensions often lie."""

import os
import struct
from pathlib import Path
from typing import IO

_MATROSKA, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"  # WebM too
_OTHER_STARTS = (b"\x00\x00\x01\xba", b"FLV\x01", b"\x30\x26\xb2\x75")  # MPEG, Flash, Windows Media
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide")  # of MP4 and QuickTime
_STILL_OR_SOUND = (b"hei", b"hev", b"mif", b"msf", b"avi", b"crx", b"M4A", b"M4B")  # brands of such boxes
_PACKET = 188  # bytes, in a transport stream; camcorders put four more before each
_START = 1024


def is_video(path: str | os.PathLike[str]) -> bool:
    try:
        with Path(path).open("rb") as file:
            start = file.read(_START)
    except OSError:
        return False
    return (
        (start[4:8] in _FIRST_BOXES and start[8:11] not in _STILL_OR_SOUND)
        or start.startswith((_MATROSKA, *_OTHER_STARTS))
        or start[8:12] == b"AVI "
        or (start.startswith(b"OggS") and b"theora" in start)
        or b"GGGGG" in (start[::_PACKET][:5], start[4 :: _PACKET + 4][:5])
    )


def is_cut_off(path: Path) -> bool:
    """Whether a video is shorter than it says. Decoders just stop there, as they do at a true end."""
    with path.open("rb") as file:
        return _stated_bytes(file) > os.fstat(file.fileno()).st_size


def _stated_bytes(file: IO[bytes]) -> int:
    """0 where the container does not say."""
    start = file.read(_START)
    if start[8:12] == b"AVI ":
        return 8 + int.from_bytes(start[4:8], "little")
    if start.startswith(_MATROSKA) and 4 < (place := start.find(_SEGMENT) + 4) < len(start):
        digits = 9 - start[place].bit_length()  # the leading zeros give the length of the number
        unknown = (1 << 7 * digits) - 1
        size = int.from_bytes(start[place : place + digits]) & unknown
        return 0 if size == unknown else place + digits + size
    end = 0
    while start[4:8] in _FIRST_BOXES and len(box := _box_at(file, end)) == 16:
        size, kind, long_size = struct.unpack(">I4sQ", box)
        size = long_size if size == 1 else size
        if size < 8 or not kind.isalnum():  # it runs to the end, or is a maker's own trailer
            break
        end += size
    return end


def _box_at(file: IO[bytes], place: int) -> bytes:
    file.seek(min(place, os.fstat(file.fileno()).st_size))
    return file.read(16)

"""The room that the browser has for each picture, so that none is scaled and its text keeps its size.

frames.js measures the frames and tells us in a cookie, which a reload sends too.
"""

import re
from typing import NamedTuple

from fastapi import Request

COOKIE = "treestep_frames"
LEAST, MOST = 40, 4000  # pixels


class Size(NamedTuple):
    """In CSS pixels at the usual size of type. Larger type, as in Present, makes the frame count as smaller."""

    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


def frame_size(request: Request, frame: str, usual: Size) -> Size:
    found = re.search(rf"(?:^|\.){frame}:(\d{{1,5}})x(\d{{1,5}})", request.cookies.get(COOKIE, ""), re.ASCII)
    return Size(*(min(max(int(side), LEAST), MOST) for side in found.groups())) if found else usual

"""The one line under a tree's picture. Short of room, it drops its hint, then − and +, and then shortens names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from app.drawing.text import fitted, width_of

SIZE = 13  # of its type
MOST_CLASSES = 4  # more are in a menu
EDGES, GAP, SWATCH, RAMP, MENU, MARKS, ZOOM = 6, 12, 26, 60, 150, 180, 112  # as in tree.css, each with its gap
SHORTEST, LONGEST = 68, 160  # the room for a class's name
BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z\d])")  # between words


class Legend(NamedTuple):
    names: list[str]  # of the classes, unless they are in a menu
    note: str
    has_zoom: bool


def fit_legend(
    width: int, classes: Sequence[str], ends: Sequence[str], note: str, is_hint: bool, marks: bool
) -> Legend:
    """`ends` are those of a numeric target. The note is a hint or the leaves' count. `marks` have a caption."""
    room, note_width = float(width - EDGES - MARKS * marks), width_of(note, SIZE) + GAP
    names = _within(classes, room - SWATCH * len(classes)) if 0 < len(classes) <= MOST_CLASSES else []
    if ends:
        room -= RAMP + sum(width_of(end, SIZE) + GAP for end in ends)
    else:
        room -= sum(width_of(name, SIZE) + SWATCH for name in names) or MENU
    has_note = room >= note_width + ZOOM * is_hint
    return Legend(names, note * has_note, room - note_width * has_note >= ZOOM)


def without_common_start(names: Sequence[str]) -> Sequence[str]:
    """ "…setosa" and "…virginica", for "Iris-setosa" and "Iris-virginica"."""
    starts = (found.end() for found in BREAK.finditer(names[0][:LONGEST]))
    start = max((at for at in starts if all(name[at:] and name[:at] == names[0][:at] for name in names)), default=0)
    return [f"…{name[start:]}" for name in names] if start > 2 and len(names) > 1 else names


def _within(names: Sequence[str], room: float) -> list[str]:
    """A beginning that all share goes first. Nothing, if they could no longer be told apart."""
    if _longest(names, room) < max(width_of(name, SIZE) for name in names):
        names = without_common_start(names)
    longest = _longest(names, room)
    short = [fitted(name, SIZE, max(longest, SHORTEST)) for name in names]
    fits = longest >= SHORTEST or sum(width_of(name, SIZE) for name in short) <= room
    return short if fits and len(set(short)) == len(names) else []


def _longest(names: Sequence[str], room: float) -> float:
    """That a name may be, when the short ones leave their share to the others."""
    for left, width in zip(range(len(names), 0, -1), sorted(width_of(name, SIZE) for name in names), strict=True):
        if width > room / left:
            return min(room / left, LONGEST)
        room -= width
    return LONGEST

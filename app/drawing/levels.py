"""Whether a picture fits its frame. It does if each level fits the width and all together the height.

So a change is judged by measuring one or two levels, and nothing is laid out until the end.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from app.drawing.shapes import SMALL, Form, Item, Shape, shape_of

ROOMS = 132, 104, 84, 68  # for a small box or a label, as its level gets more crowded
SQUEEZES: list[tuple[set[Form], Form, tuple[int, ...]]] = [
    ({"plain"}, "low", ROOMS[:2]),
    ({"plain", "low"}, "inline", (180, *ROOMS)),
]
GAP = 8  # between neighbours
DROP, INLINE_DROP = 10, 7  # the least that is left for the bands over a level
AIR = 8  # and what is added to that, unless it is needed for something urgent
FILLED = 0.85  # of a level's width, so that its boxes can stay near their parents
LEAST_SPAN, LEAST_HEIGHT = 56, SMALL + 20 + DROP  # that a small box and its label are likely to take


class Level(NamedTuple):
    """Too many for one row are staggered in two. Too many levels get low boxes, and then labels inline as well."""

    items: list[Item]
    shapes: list[Shape]
    form: Form
    rows: list[tuple[int, int]]  # the height of its labels and of its boxes. Items take the rows in turn.
    drop: int
    width: float
    height: int


def distances(shapes: list[Shape], form: Form) -> list[float]:
    """The least from each centre to the next. Staggered boxes need only leave room for their neighbours' bands."""
    if form == "staggered":
        return [max(left.span, right.span) / 2 + GAP - 2 for left, right in pairwise(shapes)]
    return [(left.span + right.span) / 2 + GAP for left, right in pairwise(shapes)]


def by_level(top: Item) -> Iterator[list[Item]]:
    items = [top]
    while items:
        yield items
        items = [child for item in items for child in item.children]


class Levels:
    def __init__(self, width: float, height: float, full_width: int) -> None:
        self.width, self.height, self.full_width = width, height, full_width
        self.all: list[Level] = []

    def start(self, top: Item, force: bool = False) -> bool:
        """Measure everything, as tightly as need be. False if it does not fit."""
        levels = []
        for items in by_level(top):
            if not (level := self._tightened(items) or (force and self._level(items, "plain", ROOMS[-1]))):
                return False
            levels.append(level)
        self.all = levels
        return self._squeeze(levels)

    def fits_across(self, items: list[Item], stagger: bool) -> bool:
        level = self._tightened(items)
        return level is not None and (stagger or level.form == "plain")

    def may_take(self, depth: int, count: int) -> bool:
        """A quick guess, which saves reading nodes that have no chance."""
        if depth < len(self.all):
            level = self.all[depth]
            return level.form in ("plain", "low") and level.width + count * LEAST_SPAN <= self.width * FILLED
        return count * LEAST_SPAN <= self.width and self.spare(self.all) >= LEAST_HEIGHT + AIR * depth

    def update(self, depths: range, urgent: bool) -> bool:
        """Take in a change to these levels, if it fits. Only an urgent one may make the picture more cramped."""
        levels = self.all.copy()
        for depth in depths:
            items = [child for item in levels[depth - 1].items for child in item.children] if depth else levels[0].items
            form = levels[depth].form if depth < len(levels) else "plain"
            level = self._tightened(items) if urgent else self._level(items, form, ROOMS[0])
            if not level or level.width > self.width:
                return False
            levels[depth : depth + 1] = [level]
        if fits := self._squeeze(levels) if urgent else self._is_airy(levels):
            self.all = levels
        return fits

    def spare(self, levels: list[Level]) -> float:
        return self.height - sum([level.height for level in levels])

    def _is_airy(self, levels: list[Level]) -> bool:
        spare = self.spare(levels)
        return spare >= AIR * (len(levels) - 1) or spare >= self.spare(self.all)

    def _squeeze(self, levels: list[Level]) -> bool:
        """Make levels lower, from the top, until all fit."""
        spare = self.spare(levels)
        for before, form, rooms in SQUEEZES:
            for depth, level in enumerate(levels):
                if spare < 0 and level.form in before and (low := self._narrowed(level.items, form, rooms)):
                    levels[depth], spare = low, spare + level.height - low.height
        return spare >= 0

    def _tightened(self, items: list[Item]) -> Level | None:
        return self._narrowed(items, "plain", ROOMS[:2]) or self._narrowed(items, "staggered", ROOMS)

    def _narrowed(self, items: list[Item], form: Form, rooms: tuple[int, ...]) -> Level | None:
        for room in rooms:
            if (level := self._level(items, form, room)).width <= self.width:
                return level
        return None

    def _level(self, items: list[Item], form: Form, room: int) -> Level:
        shapes = [shape_of(item, self.full_width, room, form) for item in items]
        drop = 0 if items[0].parent is None else INLINE_DROP if form == "inline" else DROP
        if form == "staggered" and len(shapes) > 1:
            above, height = _heights(shapes[1::2])
            rows = [_heights(shapes[::2]), (above + GAP // 2, height)]
            width = sum(distances(shapes, form)) + (shapes[0].span + shapes[-1].span) / 2
            return Level(items, shapes, form, rows, drop, width, drop + sum(rows[0]) + sum(rows[1]))
        row, width = _heights(shapes), sum([shape.span for shape in shapes]) + GAP * (len(shapes) - 1)
        return Level(items, shapes, form, [row], drop, width, drop + row[0] + row[1])


def _heights(shapes: list[Shape]) -> tuple[int, int]:
    return max([shape.above for shape in shapes]), max([shape.height for shape in shapes])

"""Where each box goes across the picture. Levels keep their order, so no bands cross."""

from collections.abc import Sequence
from itertools import accumulate

from app.drawing.levels import GAP, Level, distances
from app.drawing.shapes import Item

STRETCH = 1.3  # of the columns, at most

Places = dict[Item, float]


def columns(levels: Sequence[Level]) -> tuple[Places, float]:
    """Each item's centre if every subtree had a column to itself, and the width of that."""
    widths: dict[Item, float] = {}
    below: dict[Item, float] = {}
    for level in reversed(levels):
        for item, shape in zip(level.items, level.shapes, strict=True):
            below[item] = sum([widths[child] for child in item.children])
            widths[item] = max(below[item], shape.span / len(level.rows) + 2 * GAP)
    top = levels[0].items[0]
    centres = {top: 0.0}
    for level in levels:
        for item in level.items:
            left = centres[item] - below[item] / 2
            for child in item.children:
                centres[child] = left + widths[child] / 2
                left += widths[child]
    return centres, widths[top]


def placed(levels: Sequence[Level], centres: Places, wide: float, left: float, right: float) -> Places:
    """From the bottom up: ends of branches in their columns, scaled to the room, and parents over their children."""
    stretch, middle = min((right - left) / wide, STRETCH), (left + right) / 2
    xs: Places = {}
    for level in reversed(levels):
        wanted = [
            (xs[item.children[0]] + xs[item.children[-1]]) / 2 if item.children else middle + centres[item] * stretch
            for item in level.items
        ]
        air = min((right - left - level.width) / len(wanted), GAP)
        apart = [distance + air for distance in distances(level.shapes, level.form)]
        ends = left + level.shapes[0].span / 2, right - level.shapes[-1].span / 2
        xs.update(zip(level.items, spread(wanted, apart, *ends), strict=True))
    return xs


def spread(wanted: Sequence[float], apart: Sequence[float], low: float, high: float) -> list[float]:
    """The nearest places from `low` to `high` that are so far apart. It is isotonic regression, by pooling."""
    offsets = list(accumulate(apart, initial=0.0))
    pools: list[tuple[float, int]] = []  # neighbours that move as one: where, and how many
    for place, offset in zip(wanted, offsets, strict=True):
        mean, count = place - offset, 1
        while pools and pools[-1][0] > mean:
            other, others = pools.pop()
            mean, count = (mean * count + other * others) / (count + others), count + others
        pools.append((mean, count))
    high -= offsets[-1]
    starts = [min(max(mean, low), high) for mean, count in pools for _ in range(count)]
    return [start + offset for start, offset in zip(starts, offsets, strict=True)]

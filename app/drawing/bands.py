"""The coloured parts of a tree's picture: a node's class bar or histogram, and the band that leads to it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from app.drawing.palette import OTHERS, paint

MOST_SEGMENTS, MOST_STRANDS = 12, 5


class Stroke(NamedTuple):
    d: str
    colour: str
    width: float


def shares(counts: Sequence[float], most: int, least: float) -> list[tuple[str, float]]:
    """Colours and shares, in class order. Classes too small to see, or too many, come last as one."""
    total = sum(counts)
    largest = sorted(range(len(counts)), key=counts.__getitem__, reverse=True)[:most]
    kept = sorted(label for at, label in enumerate(largest) if counts[label] > (least * total if at else 0))
    parts = [(paint(label).colour, counts[label] / total) for label in kept]
    rest = 1 - sum(share for _, share in parts)
    return [*parts, (OTHERS, rest)] if parts and rest > least else parts


def class_bar(counts: Sequence[float], width: float, y: float) -> list[Stroke]:
    """With a hairline between classes, so that their number shows without colour."""
    strokes, left = [], -width / 2
    for colour, share in shares(counts, MOST_SEGMENTS, 0):
        if share > 1e-9:
            strokes.append(Stroke(f"M{left:.1f} {y:g}h{max(share * width - 1, 1):.1f}", colour, 8))
        left += share * width
    return strokes


def histogram(counts: Sequence[float], width: float, base: float, height: float, colour: str) -> list[Stroke]:
    step, most = width / len(counts), max(counts)
    bars = "".join(
        f"M{(at + 0.5) * step - width / 2:.1f} {base:g}v-{max(height * count / most, 1):.1f}"
        for at, count in enumerate(counts)
        if count
    )
    return [Stroke(f"M{-width / 2:g} {base + 0.5:g}h{width:g}", OTHERS, 1), Stroke(bars, colour, round(step - 1, 1))]


def band(
    parts: Sequence[tuple[str, float]], width: float, start: tuple[float, float], end: tuple[float, float]
) -> list[Stroke]:
    """An S from `start` down to `end`, as a strand for each part. The strands stay side by side through the bend."""
    (x0, y0), (x1, y1) = start, end
    bend = math.tan(math.atan2(2 * (x1 - x0), y1 - y0) / 2) / 0.75
    strokes, left = [], -width / 2
    for colour, share in parts:
        aside = left + share * width / 2
        a, b, middle = x0 + aside, x1 + aside, (y0 + y1) / 2 - aside * bend
        d = f"M{a:.1f} {y0:g}C{a:.1f} {middle:.1f} {b:.1f} {middle:.1f} {b:.1f} {y1:g}v12"
        strokes.append(Stroke(d, colour, round(share * width, 1)))
        left += share * width
    return strokes

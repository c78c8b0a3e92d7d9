"""The coloured parts of a tree's picture, as SVG: a node's class bar or histogram, and the band that leads to it."""

import math
from collections.abc import Sequence
from functools import lru_cache

from app.drawing.palette import OTHERS, paint

MOST_SEGMENTS, MOST_STRANDS = 12, 5
THINNEST_STRAND = 0.4

Parts = tuple[tuple[str, float], ...]  # colours, and their shares of the whole


def shares(counts: Sequence[float]) -> Parts:
    """In class order."""
    total = sum(counts)
    parts = tuple([(paint(label).colour, count / total) for label, count in enumerate(counts) if count > 0])
    return parts if len(parts) <= MOST_SEGMENTS else _largest(parts, MOST_SEGMENTS, 0)


def strands(parts: Parts, width: float) -> Parts:
    """Those that can be told apart in a band so wide."""
    least = THINNEST_STRAND / width
    if len(parts) <= MOST_STRANDS and min([share for _, share in parts], default=1) > least:
        return parts
    return _largest(parts, MOST_STRANDS, least)


def _largest(parts: Parts, most: int, least: float) -> Parts:
    """Those too small to see, or too many, come last as one."""
    first, *others = sorted(range(len(parts)), key=lambda at: -parts[at][1])[:most]
    kept = tuple(parts[at] for at in sorted([first, *others]) if at == first or parts[at][1] > least)
    rest = 1 - sum(share for _, share in kept)
    return (*kept, (OTHERS, rest)) if rest > least else kept


@lru_cache(maxsize=8192)
def bar(parts: Parts, width: int, y: float, thickness: int) -> str:
    """With a hairline between classes, so that their number shows without colour."""
    strokes, left = "", -width / 2
    for colour, share in parts:
        strokes += _stroke(f"M{left:.1f} {y:g}h{max(share * width - 1, 1):.1f}", colour, thickness)
        left += share * width
    return strokes


def histogram(counts: Sequence[float], width: float, base: float, height: float, colour: str) -> str:
    step, most = width / len(counts), max(counts)
    bars = "".join(
        f"M{(at + 0.5) * step - width / 2:.1f} {base:g}v-{max(height * count / most, 1):.1f}"
        for at, count in enumerate(counts)
        if count
    )
    return _stroke(f"M{-width / 2:g} {base + 0.5:g}h{width:g}", OTHERS, 1) + _stroke(bars, colour, step - 1)


def band(parts: Parts, width: float, x0: float, x1: float, ys: tuple[int, int, int, int]) -> str:
    """Straight down, in an S from x0 to x1, and straight down. Its strands stay side by side."""
    top, y0, y1, bottom = ys
    bend = math.tan(math.atan2(2 * (x1 - x0), y1 - y0) / 2) / 0.75
    strokes, left = "", -width / 2
    for colour, share in parts:
        aside = left + share * width / 2
        a, b, middle = f"{x0 + aside:.1f}", f"{x1 + aside:.1f}", round((y0 + y1) / 2 - aside * bend)
        d = f"M{a} {top}V{y0}C{a} {middle} {b} {middle} {b} {y1}V{bottom}"
        strokes += _stroke(d, colour, share * width)
        left += share * width
    return strokes


def _stroke(d: str, colour: str, width: float) -> str:
    return f'<path d="{d}" stroke="{colour}" stroke-width="{width:.3g}"/>'

"""Every chart's axes, scales, lines and marks. The macros of charts.html draw them."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from app.drawing.ticks import CategoryAxis, ChartAxis, LabelAxis, Ticks, label_width, shortened
from app.web.sizes import Size
from engine import Floats, Ints

Range = tuple[float, float]

LINE = 14  # the height of a label
BASELINE = 4  # below a label's middle
GAP = 6  # between labels side by side, and between a label and the plot
ACROSS, UP = 70, 40  # about so far apart are the ticks
LARGEST = sys.float_info.max


class Tick(NamedTuple):
    at: float  # in the picture
    label: str


class Label(NamedTuple):
    x: float
    y: float  # of its baseline
    text: str


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Note(NamedTuple):
    x: float  # of the point that it names
    y: float
    label: Label
    plate: Rect  # behind the label


@dataclass(frozen=True)
class Scale:
    """From values between `low` and `high` to positions between `start` and `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return round(float(self.start + self.share(value) * (self.end - self.start)), 1)

    def share(self, value: float) -> float:
        span = self.high / 2 - self.low / 2  # halved, since the whole may overflow
        return (value / 2 - self.low / 2) / span if span else 0.5

    def all(self, values: ArrayLike) -> Floats:
        values, span = np.asarray(values, float), self.high / 2 - self.low / 2
        share = (values / 2 - self.low / 2) / span if span else np.full_like(values, 0.5)
        positions: Floats = (self.start + share * (self.end - self.start)).round(1)
        return positions


def extent(*series: ArrayLike, pad: float = 0.05) -> Range:
    """The range of the finite values, widened by a share at each end."""
    values = np.concatenate([np.ravel(part) for part in series]).astype(float)
    if not len(values := values[np.isfinite(values)]):
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    room = high * pad - low * pad if high > low else abs(low) * 0.1 or 1.0
    return max(low - room, -LARGEST), min(high + room, LARGEST)


@dataclass(frozen=True)
class Frame:
    """A chart's size, its scales, and the labels of its axes."""

    width: float
    height: float
    x: Scale
    y: Scale
    strip: Scale | None = None
    grid: str = ""  # a path's `d`
    left_labels: Sequence[Label] = ()  # by where they end
    labels: Sequence[Label] = ()  # by their middles
    y_title: Label | None = None  # to be turned upright

    @classmethod
    def fit(
        cls,
        size: Size,
        x: ChartAxis,
        y: ChartAxis,
        *,
        above: ChartAxis | None = None,
        strip: tuple[ChartAxis, float] | None = None,
        top: float = 0,
        right: float = 0,
    ) -> "Frame":
        """With the margins that the labels need, and as many ticks as can be read.

        `above` labels the range of `x` a second time. `strip` is the axis and height of a second plot under the first.
        `top` and `right` are kept free, for the chart's own labels.
        """
        width, height = size
        over = top + (LINE * (1 + bool(above.title)) + GAP if above else LINE / 2)
        is_bare = isinstance(x, LabelAxis) and not x.ticks and not x.title
        floor = max(height - (LINE / 2 if is_bare else LINE * (1 + bool(x.title)) + GAP), over + 1)
        lower = Scale(strip[0].low, strip[0].high, floor, max(floor - strip[1], over + 1)) if strip else None
        up = Scale(y.low, y.high, max(lower.end - LINE, over + 1) if lower else floor, over)
        rows = _upright(y, up, width * 0.4)
        grid = [at for at, _ in rows] if not isinstance(y, CategoryAxis) else []
        if strip and lower:
            rows += _upright(strip[0], lower, width * 0.3)
        left = math.ceil(max((label_width(text) for _, text in rows), default=0)) + GAP + (LINE + 2) * bool(y.title)
        across, ticks = _level(x, left, max(width - max(right, 1), left + 1), width)

        labels = [Label(at, floor + LINE + 2, text) for at, text in ticks]
        middle, room = (across.start + across.end) / 2, across.end - across.start
        if x.title:
            labels.append(Label(middle, floor + 2 * LINE + 2, shortened(x.title, room)))
        if above:
            upper = _densest(above, room / ACROSS, room, lambda ticks: _spread(ticks, across, width))
            labels += [Label(at, over - 8, text) for at, text in _spread(upper, across, width)]
            if above.title:
                labels.append(Label(middle, over - 8 - LINE, shortened(above.title, room)))
        return cls(
            width,
            height,
            across,
            up,
            lower,
            "".join([f"M{left} {at:g}H{across.end:g}" for at in grid]),
            [Label(left - GAP, round(at + BASELINE, 1), text) for at, text in rows],
            labels,
            Label(LINE - 2, (up.start + over) / 2, shortened(y.title, up.start - over + LINE)) if y.title else None,
        )

    def line(self, xs: ArrayLike, ys: ArrayLike) -> str:
        return polyline(self.x.all(xs), self.y.all(ys))

    def band(self, xs: ArrayLike, one: ArrayLike, other: ArrayLike) -> str:
        """The area between two lines."""
        return self.line(np.append(xs, np.flip(xs)), np.append(one, np.flip(other))) + "z"

    def marks(self, xs: ArrayLike, ys: ArrayLike, shape: str) -> str:
        """One path's `d`, with a shape of the palette's at every point."""
        return _at_each(self.x.all(xs), self.y.all(ys), f"M%g %g{shape}")

    def notes(
        self, points: Sequence[tuple[float, float, str]], lines: Sequence[tuple[Floats, Floats]] = ()
    ) -> list[Note]:
        """Labels for a few points, given from left to right.

        They move sideways to stay apart and in the plot, and up or down to be clear of `lines`, whose xs must rise.
        """
        halves = [label_width(text) / 2 + 4 for _, _, text in points]
        notes, left = [], self.x.start
        for at, (x, y, text) in enumerate(points):
            middle = min(max(x, left + halves[at] + 1), self.width - halves[at] - 2 * sum(halves[at + 1 :]) - 2)
            left, right = middle - halves[at], middle + halves[at]
            taken = [(dot - 4, dot + 4) for _, dot, _ in points] + [_reach(*line, left, right) for line in lines]
            top = self._clear(y, taken)
            plate = Rect(round(left, 1), round(top, 1), round(right - left, 1), LINE)
            notes.append(Note(x, y, Label(round(middle, 1), round(top + LINE - 3, 1), text), plate))
            left = right
        return notes

    def _clear(self, y: float, taken: Sequence[Range]) -> float:
        """The top of a label near `y`: in the plot, and over as few of these ranges as can be."""
        tops = [top for low, high in taken for top in (low - LINE - 4, high + 4)]

        def cost(top: float) -> tuple[bool, int, float]:
            crossed = sum(low < top + LINE and top < high for low, high in taken)
            return not self.y.end <= top <= self.y.start - LINE, crossed, round(abs(top + LINE / 2 - y))

        return min(tops, key=cost)


def _reach(xs: Floats, ys: Floats, left: float, right: float) -> Range:
    """How far up and down a line goes between two places."""
    heights = np.interp(xs.clip(left, right), xs, ys)
    return float(heights.min()), float(heights.max())


def polyline(xs: Floats, ys: Floats) -> str:
    """A path's `d`, through places in the picture."""
    return _at_each(xs, ys, "L%g %g").replace("L", "M", 1)


def written(form: str, points: Floats | Ints) -> str:
    """Each row of `points` in this form. One format for all is much quicker than one for each."""
    return form * len(points) % tuple(points.ravel().tolist())


def _at_each(xs: Floats, ys: Floats, form: str) -> str:
    """For the places that are finite."""
    return written(form, np.array((xs, ys)).T[np.isfinite(xs + ys)])


def _upright(axis: ChartAxis, scale: Scale, room: float) -> list[Tick]:
    def placed(ticks: Ticks) -> list[Tick]:
        if isinstance(axis, CategoryAxis):
            ticks = [(value, shortened(text, room)) for value, text in ticks]
        fitting = [Tick(scale(value), text) for value, text in ticks if label_width(text) <= room]
        return _apart(fitting, lambda _: LINE - 1)

    return placed(_densest(axis, (scale.start - scale.end) / UP, None, placed))


def _level(axis: ChartAxis, start: float, end: float, width: float) -> tuple[Scale, list[Tick]]:
    """The axis ends early if its last label would otherwise stick out."""
    whole = Scale(axis.low, axis.high, start, end)

    def scale_for(ticks: Ticks) -> Scale:
        ends = [(whole.share(value), label_width(text) / 2) for value, text in (*ticks[:1], *ticks[-1:])]
        last = min((start + (width - half - start) / share for share, half in ends if share > 0.5), default=end)
        return whole if last >= end else Scale(axis.low, axis.high, start, max(math.floor(last), start + 1))

    ticks = _densest(axis, (end - start) / ACROSS, end - start, lambda ticks: _spread(ticks, scale_for(ticks), width))
    return (scale := scale_for(ticks)), _spread(ticks, scale, width)


def _spread(ticks: Ticks, scale: Scale, width: float) -> list[Tick]:
    """Those that can stand side by side within the picture."""
    placed = [(scale(value), label_width(text) / 2, text) for value, text in ticks]
    inside = [Tick(round(min(max(at, half), width - half), 1), text) for at, half, text in placed if 2 * half <= width]
    return _apart(inside, lambda text: label_width(text) + GAP)


def _apart(ticks: list[Tick], length_of: Callable[[str], float]) -> list[Tick]:
    """Without those that repeat an earlier label, or would touch one."""
    kept: dict[str, tuple[float, float]] = {}
    for at, text in ticks:
        half = length_of(text) / 2
        if text not in kept and all(abs(at - other) >= half + reach for other, reach in kept.values()):
            kept[text] = at, half
    return [Tick(at, text) for text, (at, _) in kept.items()]


def _densest(axis: ChartAxis, parts: float, length: float | None, placed: Callable[[Ticks], list[Tick]]) -> Ticks:
    """The first choice that has about so many parts and loses no tick. Or else the sparsest, to be thinned."""
    chosen: Ticks = ()
    for ticks in axis.choices(parts := max(parts, 2), length):
        if chosen and len(ticks) < 2:
            break
        if len(chosen := ticks) <= parts + 1.5 and len(placed(ticks)) == len(ticks):
            break
    return chosen


def spaced(count: int, most: int) -> Ints:
    """At most `most` of the indices below `count`, evenly spread, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)

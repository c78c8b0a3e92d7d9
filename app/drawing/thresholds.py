"""The score at every threshold of an attribute, over a strip of the node's rows."""

import json
import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from app.drawing.charts import Frame, Scale, Tick, extent, spaced
from app.drawing.palette import paint, ramp
from app.explanations.conditions import is_strict, threshold_text
from app.explanations.formatter import Formatter, joined
from app.web.figures import short
from engine import Bools, CandidateSplit, Column, Floats, Ints, Splitter

WIDTH, CURVE, LEFT = 460, 88, 62
MOST_POINTS, MOST_DOTS, MOST_LANES, SHADES = 160, 320, 24, 6
MOST_TIED = 6


class Stop(NamedTuple):
    """A threshold that the handle can rest at."""

    x: float
    y: float
    value: str
    score: str


class Dots(NamedTuple):
    colour: str
    d: str


@dataclass(frozen=True)
class ThresholdChart:
    frame: Frame
    stops: list[Stop]
    at: Stop | None
    line: str
    barred: str  # dots at the thresholds that the rules do not allow
    dots: list[Dots]
    lanes: list[Tick]
    ticks: list[Tick]
    height: float
    rows: int
    tied: str  # the thresholds that share the best score, if several do

    @property
    def data(self) -> str:
        return json.dumps(self.stops, separators=(",", ":"), ensure_ascii=False)

    @property
    def index(self) -> int:
        """Of the stop nearest to the handle."""
        return int(np.argmin([abs(stop.x - self.at.x) for stop in self.stops])) if self.at else 0


def threshold_chart(fmt: Formatter, splitter: Splitter, candidate: CandidateSplit) -> ThresholdChart | None:
    attribute, split = candidate.attribute, candidate.branching
    column, values = fmt.task.attributes[attribute], splitter.values(attribute)
    thresholds, gains, allowed = splitter.curve(attribute)
    if not len(thresholds) or max(map(abs, extent(thresholds, values, pad=0))) > 1e300:  # its width would overflow
        return None

    def spell(threshold: float) -> str:
        if column.round_steps:
            return threshold_text(fmt.task, attribute, threshold)
        if fmt.params.rpart and is_strict(fmt.task, threshold):
            return column.spell(float(f"{math.nextafter(threshold, math.inf):.15g}"))
        return column.spell(threshold)

    top = float(gains.max()) * 1.08 or 1.0
    frame = Frame.of(extent(values, thresholds, pad=0.02), (0, top), WIDTH, CURVE, left=LEFT, top=20, bottom=2, right=6)
    shown, at = _peaks(gains, allowed), None
    places = zip(frame.x.all(thresholds[shown]).tolist(), frame.y.all(gains[shown]).tolist(), strict=True)
    figures = zip(thresholds[shown].tolist(), gains[shown].tolist(), strict=True)
    stops = [Stop(x, y, spell(cut), fmt.figure(gain)) for (x, y), (cut, gain) in zip(places, figures, strict=True)]
    if split and (cut := split.boundary) is not None:
        gain = split.fall(fmt.measure).gain
        at = Stop(frame.x(cut), frame.y(min(gain, top)), spell(cut), fmt.figure(gain))
    best = gains[allowed].max(initial=0)
    level = thresholds[allowed & (gains >= best - splitter.tolerance(best))]
    dots, lanes, bottom = _strip(fmt, splitter, values, frame.x)
    barred = shown[~allowed[shown]]
    return ThresholdChart(
        frame,
        stops,
        at,
        frame.line(thresholds[shown], gains[shown]),
        frame.marks(thresholds[barred], gains[barred], "h0"),
        dots,
        lanes,
        _ticks(column, values, frame.x),
        bottom + 18,
        len(values),
        joined(map(spell, level.tolist()), MOST_TIED) if len(level) > 1 and best > 0 else "",
    )


def _ticks(column: Column, values: Floats, across: Scale) -> list[Tick]:
    if column.kind == "numeric":
        return across.ticks(4, column.spell, whole=column.is_date) if column.round_steps else across.ticks(6)
    codes = np.unique(values[~np.isnan(values)])
    return [Tick(across(code), column.spell(code)[:10]) for code in codes[spaced(len(codes), 6)]]


def _peaks(gains: Floats, allowed: Bools) -> Ints:
    """Of many thresholds, the best in each stretch, so that the best of all is among them."""
    if len(gains) <= MOST_POINTS:
        return np.arange(len(gains))
    edges, ranked = np.linspace(0, len(gains), MOST_POINTS + 1).astype(np.int64).tolist(), np.where(allowed, gains, -1)
    return np.array([start + int(ranked[start:end].argmax()) for start, end in pairwise(edges)])


def _strip(fmt: Formatter, splitter: Splitter, values: Floats, across: Scale) -> tuple[list[Dots], list[Tick], float]:
    """A lane for each class, or the target's own height. Returns the dots, the labels, and where the strip ends."""
    rows = np.flatnonzero(np.isfinite(values))
    rows = rows[spaced(len(rows), MOST_DOTS)]
    xs, target, top = across.all(values[rows]), splitter.rows.y[rows], CURVE + 11

    def path(ys: Floats, chosen: Bools) -> str:
        return "".join(f"M{x:g} {y:.0f}h0" for x, y in zip(xs[chosen].tolist(), ys[chosen].tolist(), strict=True))

    if fmt.task.regression:
        up = Scale(*extent(target, pad=0), top + 44, top)
        shade = ((up.start - up.all(target)) / 44 * (SHADES - 1)).round()
        dots = [Dots(ramp(at / (SHADES - 1)), path(up.all(target), shade == at)) for at in range(SHADES)]
        return dots, [Tick(up(value), short(value)) for value in (up.low, up.high)], top + 50
    labels = np.unique(target)[:MOST_LANES].astype(np.int64).tolist()
    lane, wobble = 12 if len(labels) <= 6 else 11, (rows * 7 % 5 - 2.0) * (len(rows) > 30)
    dots = [
        Dots(paint(label).colour, path(top + at * lane + wobble, target == label)) for at, label in enumerate(labels)
    ]
    names = [fmt.task.classes[label] for label in labels]
    lanes = [Tick(top + at * lane, name if len(name) <= 9 else name[:8] + "…") for at, name in enumerate(names)]
    return dots, lanes, top + len(labels) * lane - 4

"""The gain at every threshold of an attribute, over a strip of the node's rows."""

from typing import NamedTuple

import numpy as np

from app.drawing.charts import LINE, Frame, extent, written
from app.drawing.palette import OTHERS, paint, ramp
from app.drawing.ticks import CategoryAxis, ChartAxis, NumberAxis, axis_of
from app.explanations.thresholds import Thresholds, commonest
from app.web.sizes import Size
from engine import CandidateSplit, Floats, Ints

MOST_DOTS, FEW_DOTS, MOST_LANES, SHADES = 160, 40, 7, 6
TARGET_HEIGHT = 42
THINNEST, WIDE, FEW_WIDE, WIDEST = 3, 5, 8, 14  # of a dot
WOBBLE = np.arange(MOST_DOTS) * 7 % 5 - 2  # so that equal values do not hide one another


class Handle(NamedTuple):
    x: float
    y: float
    stop: int  # the nearest
    value: str
    score: str


class Strip(NamedTuple):
    axis: ChartAxis
    height: float
    places: Floats  # of each row, along the axis
    shades: Ints  # of each row, among:
    colours: list[str]


class ThresholdChart(NamedTuple):
    frame: Frame
    points: str  # of the line, one for each stop of the handle
    barred: str  # dots at the thresholds that the rules do not allow
    dots: list[tuple[str, int, str]]  # the rows, as a colour, a width and a path
    few_dots: bool
    handle: Handle | None


def threshold_chart(thresholds: Thresholds, candidate: CandidateSplit, size: Size) -> ThresholdChart:
    rows = np.isfinite(thresholds.values).nonzero()[0]
    rows = rows[:: len(rows) // MOST_DOTS + 1]
    values, strip = thresholds.values[rows], _strip(thresholds, thresholds.targets[rows])
    cuts, gains = thresholds.cuts[thresholds.stops], thresholds.gains[thresholds.stops]
    bottom, top = min(float(gains.min()), 0) * 1.08, max(float(gains.max()), 0) * 1.08  # a similarity may fall
    top = top if top > bottom else 1.0
    across = axis_of(thresholds.column, *extent(thresholds.values, cuts, pad=0.02))
    frame = Frame.fit(size, across, NumberAxis(bottom, top), top=LINE, strip=(strip.axis, strip.height))
    assert frame.strip

    line = np.array([frame.x.all(cuts), frame.y.all(gains)]).T
    few = len(rows) <= FEW_DOTS
    wobble = 0 if few or thresholds.fmt.task.regression else WOBBLE[: len(rows)]
    dots = np.array([frame.x.all(values), frame.strip.all(strip.places) + wobble]).T.round().astype(np.int64)
    widths = _widths(thresholds, rows, FEW_WIDE if few else WIDE)
    kinds = sorted(set(zip(strip.shades.tolist(), widths.tolist(), strict=True)))
    handle = None
    if (split := candidate.branching) and (cut := split.boundary) is not None:
        gain, x = split.fall(thresholds.fmt.measure).gain, frame.x(cut)
        stop = min(int(thresholds.stops.searchsorted(thresholds.index_of(candidate))), len(cuts) - 1)
        handle = Handle(
            x, frame.y(min(max(gain, bottom), top)), stop, thresholds.spell(cut), thresholds.fmt.figure(gain)
        )
    return ThresholdChart(
        frame,
        written("%g,%g ", line),
        written("M%g %gh0", line[~thresholds.allowed[thresholds.stops]]),
        [
            (strip.colours[at], width, written("M%d %dh0", dots[(strip.shades == at) & (widths == width)]))
            for at, width in kinds
        ],
        few,
        handle,
    )


def _widths(thresholds: Thresholds, rows: Ints, usual: int) -> Ints:
    """A dot's area goes with its row's frequency, its repeats in a sample, or its weight in AdaBoost."""
    task = thresholds.fmt.task
    is_member = task.settings.ensemble and not task.residuals_of
    if not is_member and not task.weight_name:
        return np.full(len(rows), usual)
    weights = thresholds.splitter.weights if is_member else thresholds.splitter.rows.size
    widths: Ints = (usual * np.sqrt(weights[rows] / weights.mean())).clip(THINNEST, WIDEST).round().astype(np.int64)
    return widths


def _strip(thresholds: Thresholds, target: Floats) -> Strip:
    """A lane for each class, or the target's own height."""
    task, stats = thresholds.fmt.task, thresholds.splitter.stats
    if task.regression:
        low, high = extent(target, pad=0)
        shades = np.interp(target, (low, high), (0, SHADES - 1)).round().astype(np.int64)
        colours = [ramp(at / (SHADES - 1)) for at in range(SHADES)]
        return Strip(NumberAxis(low, high), TARGET_HEIGHT, target, shades, colours)
    labels = commonest(stats, MOST_LANES)
    names, colours = [task.classes[label] for label in labels], [paint(label).colour for label in labels]
    if np.count_nonzero(stats) > len(labels):
        names, colours = [*names, "others"], [*colours, OTHERS]
    lane_of = np.full(len(stats), len(labels))
    lane_of[labels] = range(len(labels))
    lanes = lane_of[target.astype(np.int64)]
    return Strip(CategoryAxis(len(names) - 0.5, -0.5, names), LINE * len(names), lanes.astype(float), lanes, colours)

"""The curves of the ROC view, and their chart."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.drawing.charts import Frame, Note, written
from app.drawing.ticks import NumberAxis, shortened
from app.web.sizes import Size
from engine import Calls, Cutoffs, Floats

FEW_STOPS = 40  # which get a dot each
BENDS = 60  # more points on the line, since precision and lift do not go straight from one cut-off to the next
FEW_ROWS = 1e-12  # a share of them
RING = 8  # the handle's radius
NAME_WIDTH = 70  # of a class, in an axis's title

Points = tuple[Floats, Floats]


class Curve(NamedTuple):
    """In its texts, {} is the class."""

    name: str
    x_title: str
    y_title: str
    help: str
    point: Callable[[Calls], Points] | None  # calibration is of the probabilities, not of the calls


CURVES = {
    "roc": Curve(
        "ROC",
        "false positive rate",
        "recall of {}",
        "Each point is a cut-off, and rows that tie make one diagonal step. Guessing gives the dashed line.",
        lambda calls: (calls.false_positive_rate, calls.recall),
    ),
    "precision": Curve(
        "Precision–recall",
        "recall of {}",
        "precision",
        "A lower cut-off finds more of {}, less precisely. Guessing gives the dashed line, the base rate.",
        lambda calls: (calls.recall, calls.precision),
    ),
    "gains": Curve(
        "Gains",
        "rows called {}",
        "recall of {}",
        "How much of {} is found by taking the likeliest rows first. Guessing gives the dashed line.",
        lambda calls: (calls.share, calls.recall),
    ),
    "lift": Curve(
        "Lift",
        "rows called {}",
        "lift",
        "How many times commoner {} is among the rows called than among all. Guessing gives 1.",
        lambda calls: (calls.share, calls.lift),
    ),
    "calibration": Curve(
        "Calibration",
        "probability given to {}",
        "true share of {}",
        "Each dot is the rows in one tenth of the probabilities. Honest ones lie on the dashed line.",
        None,
    ),
}


class Chart(NamedTuple):
    frame: Frame
    line: str
    chance: str
    dots: list[tuple[float, float, float]]  # x, y and radius
    stops: str  # a polyline's points
    handle: tuple[float, float]
    marked: list[tuple[Note, str]]  # with its series


@dataclass(frozen=True)
class Plot:
    curve: Curve
    found: Cutoffs

    def chart(self, size: Size, name: str, stops: list[float], now: float, own: float, cheapest: float | None) -> Chart:
        """The numbers are cut-offs."""
        found, point, name = self.found, self.curve.point, shortened(name, NAME_WIDTH)
        if point:
            line = self._calling(np.union1d(found.at(stops).share, np.linspace(0, 1, BENDS)))
            dots = self._of(stops if len(stops) <= FEW_STOPS else [])
            chance, radii = point(found.by_chance(np.array([FEW_ROWS, 1]))), np.full(len(dots[0]), 2.5)
        else:
            bins = found.calibration
            line = dots = bins.predicted, bins.actual
            chance, radii = self._of([0, 1]), 2.5 + 5 * np.sqrt(bins.n / bins.n.max())
        predicted = point(found.own) if point and found.own.called.item() else self._of([own])
        highest, is_lift = 1.1 * np.concatenate((line[1], chance[1], predicted[1])).max(), self.curve is CURVES["lift"]
        across = NumberAxis(0, 1, title=self.curve.x_title.format(name), percent=bool(point))
        up = NumberAxis(
            0, highest if is_lift else min(highest, 1), title=self.curve.y_title.format(name), percent=not is_lift
        )
        frame = Frame.fit(size, across, up, top=2, right=RING)

        def placed(points: Points) -> Floats:
            return np.column_stack((frame.x.all(points[0]), frame.y.all(points[1])))

        marks = {tuple(placed(predicted)[0].tolist()): ("this run", "train")}
        if cheapest is not None:
            at = tuple(placed(self._of([cheapest]))[0].tolist())
            marks[at] = "this run, the cheapest" if at in marks else "cheapest", "other"
        rings = [(np.array([x, x + 1]), np.array([y - RING, y + RING])) for x, y in marks]  # the handle may come there
        notes = frame.notes([(x, y, marks[x, y][0]) for x, y in sorted(marks)], rings)
        return Chart(
            frame,
            frame.line(*line),
            frame.line(*chance),
            np.column_stack((placed(dots), radii.round(1))).tolist(),
            written("%g,%g ", placed(self._of(stops))),
            placed(self._of([now]))[0].tolist(),
            [(note, marks[note.x, note.y][1]) for note in notes],
        )

    def _calling(self, shares: Floats) -> Points:
        """Calling no rows has no precision, so that stands where calling a few does."""
        assert self.curve.point
        return self.curve.point(self.found.between(shares.clip(min=FEW_ROWS)))

    def _of(self, cutoffs: list[float]) -> Points:
        """In calibration, they stand on the diagonal."""
        return self._calling(self.found.at(cutoffs).share) if self.curve.point else (np.array(cutoffs),) * 2

"""What the Regions view shows of an ensemble, and how it says so."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.drawing.charts import LINE, Frame, Label, extent, written
from app.drawing.dependence import shading, staircase, stems
from app.drawing.palette import paint
from app.drawing.regions import region_frame
from app.drawing.scatter import places
from app.drawing.ticks import NumberAxis, shortened
from app.explanations.formatter import capital, joined
from app.runs.view import View
from app.web.figures import plural
from app.web.sizes import Size
from engine import Bools, Ensemble, Floats, GradientBoosting, Regions, ensemble_regions, member_sample, tree_regions

STRIP = 0.36  # of the height, for the plot under that of one attribute
LEAST_HEIGHT = 150  # with room for it
FEW_POINTS = 60  # whose residuals are drawn as lines too
MOST_CLASSES = 7  # whose shares are plotted


class Line(NamedTuple):
    look: str
    d: str
    colour: str = ""


class EnsembleChart:
    """Over one attribute there is a second plot: of the residuals, or of the classes' shares."""

    frame: Frame

    def __init__(self, view: View, ensemble: Ensemble, found: Regions, size: Size) -> None:
        self._view, self._ensemble, self._method, self._size = view, ensemble, ensemble.method, size
        self._round, self._name = view.member // ensemble.per_round, f"tree {view.member + 1:,}"
        self._tree, self.found = tree_regions(view.tree, found.points), found
        self._has_strip = found.is_alone and size.height >= LEAST_HEIGHT
        self.lines: list[Line] = []  # under the points
        self.steps = ""  # over them
        self.caption: Label | None = None
        self.weights: tuple[Floats | None, Bools | None] = None, None  # of the points, and which were not drawn

        what, more = self._steps() if found.is_steps else self._areas()
        self.shading = shading(view.task, self.found, self._tree, self.frame)
        what, sizes = what if ensemble.rounds else "No round is complete: this is the starting answer.", self._sizes()
        self.legend = [what, sizes or more * found.is_steps]  # always two lines, lest the picture change its size
        self.notes = list(filter(None, (what, more, sizes)))
        if not found.grid.settled.all() and (others := found.others):
            self.legend[0] = f"{self._so_far}, averaged over {plural(len(others), 'other attribute')}."
            self.notes.append(
                f"It is averaged over {joined(others)}: a split on one of them is taken every way, "
                "by its branches’ rows. This is called partial dependence."
            )
        if self.shading.chart.seams:
            self.notes.append(f"Dotted lines are the splits of {self._name}.")

    @property
    def places(self) -> tuple[Floats, Floats]:
        """Of the points. A few that lie apart along one attribute need no jitter, and books show them in a row."""
        points, frame = self.found.points, self.frame
        if self.found.is_alone and len(np.unique(points.x)) == len(points.x) <= FEW_POINTS:
            return frame.x.all(points.x.clip(*self.found.x.span)), frame.y.all(points.y)
        return places(self.found, frame)

    @property
    def _so_far(self) -> str:
        return plural(len(self._ensemble.predictor.members), "tree")

    def _areas(self) -> tuple[str, str]:
        """Gives what is drawn, and more about it."""
        found, task, shares = self.found, self._view.task, self.found.grid.shares
        measure = "probability" if self._method.vote != "class" else "share of the vote"
        if shares is None or not self._has_strip or len(task.classes) > MOST_CLASSES:
            self.frame = region_frame(found, self._size)
        else:
            labels = self._method.sorted_classes[len(task.classes) == 2 :].tolist()
            said = f"{measure} for {task.classes[labels[0]]}" if len(labels) == 1 else f"each class’s {measure}"
            height = self._with_strip(NumberAxis(0, 1.16, percent=True), said, 0.5 if len(labels) == 1 else 0)
            for label in labels:
                self.lines.append(
                    Line("share", staircase(found, self.frame, height(shares[0, :, label])), paint(label).colour)
                )
        if shares is None:
            return f"Colour: the {'sum' if self._method.on_residuals else 'mean'} of {self._so_far}.", ""
        more = f"The deeper a class’s colour, the further its {measure} is ahead of the next."
        return f"Shade: the {'probability from' if self._method.on_residuals else 'vote of'} {self._so_far}.", more

    def _steps(self) -> tuple[str, str]:
        """The sum or the mean, and beside it the sum before the tree on view, or else that tree."""
        found, is_sum = self.found, self._method.on_residuals
        other = ensemble_regions(self._ensemble, found.points, self._round, self._view.job) if is_sum else self._tree
        (low, high), (least, most) = found.y.span, extent(found.grid.prediction, other.grid.prediction, pad=0)
        if least < low or most > high:  # boosting may start far from the rows
            self.found = found = replace(found, y=found.y.cut(np.array(extent([low, high, least, most], pad=0.02))))
        if isinstance(self._method, GradientBoosting) and self._has_strip:
            self._residuals(self._method, other)
        else:
            self.frame = region_frame(found, self._size)
        self.steps, beside = (
            staircase(it, self.frame, self.frame.y.all(it.grid.prediction[0])) for it in (found, other)
        )
        self.lines.append(Line("earlier" if is_sum else "member thin", beside))
        if not is_sum:
            return f"Bold line: the mean of {self._so_far}; green: {self._name}.", ""
        earlier = f"Grey line: the sum before {self._name}." if self._round < self._ensemble.rounds else ""
        return f"Bold line: the start plus {self._so_far}.", earlier

    def _residuals(self, method: GradientBoosting, before: Regions) -> None:
        points, fitted = self.found.points, self._tree.grid.prediction[0]
        residuals = points.target - self._ensemble.sums(points.part, self._round).scores[points.rows, 0]
        are_signs = method.is_absolute and not self._ensemble.members[self._view.member].has_joined
        shown = np.where(residuals >= 0, 1.0, -1.0) if are_signs else residuals
        low, high = extent(shown, fitted, [0], pad=0.08)
        said = f"{'signs of the ' * are_signs}residuals, and {self._name}{' fitted to them' * (points.part == 'train')}"
        height = self._with_strip(NumberAxis(low, high + (high - low) * 0.16), said, 0)
        (xs, _), ys, is_few = self.places, height(shown), len(shown) <= FEW_POINTS
        if is_few:
            actual, predicted = self.frame.y.all([points.target, points.target - residuals])
            self.lines.append(Line("stems", stems(xs, height(shown * 0), ys)))
            if before.grid.settled.all():  # or else the line is not these rows' own prediction
                self.lines.append(Line("stems", stems(xs, predicted, actual)))
        dots = written("M%d %dh0", np.column_stack((xs, ys)).round())
        self.lines.append(Line("residuals" if is_few else "residuals dense", dots))
        self.lines.append(Line("member", staircase(self._tree, self.frame, height(fitted))))

    def _with_strip(self, axis: NumberAxis, caption: str, level: float) -> Callable[[Floats], Floats]:
        """Gives its scale. The axis must leave room at the top for the caption."""
        frame = self.frame = region_frame(self.found, self._size, (axis, round(STRIP * self._size.height)))
        assert frame.strip
        left, right = frame.x.start, frame.x.end
        self.caption = Label(left, frame.strip.end + LINE / 2, shortened(capital(caption), right - left))
        self.lines.append(Line("rule", f"M{left} {frame.strip(level)}H{right}"))
        return frame.strip.all

    def _sizes(self) -> str:
        """Boosting's points show what a finished round has left for the next."""
        points, is_after = self.found.points, self._round < self._ensemble.rounds
        if points.part != "train":
            return ""
        sample = member_sample(self._ensemble, self._view.member, is_after)
        counts, when = sample.counts[points.rows], f"{'after' if is_after else 'for'} {self._name}"
        weights: Floats | None
        if sample.weights is not None:
            weights, said = sample.weights[points.rows], f"Size: weight {when}."
        elif sample.residuals is None:
            weights, said = counts.clip(min=1), f"Size: draws for {self._name}."
        elif self.found.is_steps:
            weights, said = None, ""
        else:
            weights, said = abs(sample.residuals[points.rows]), f"Size: residual {when}."
        self.weights = weights, counts == 0
        left_out = "not drawn" if self._method.is_boosting else "out of bag"
        return said if counts.all() else f"{said} Hollow: {left_out}.".strip()

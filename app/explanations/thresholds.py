"""Every threshold of one attribute at one node: for the chart, and as textbooks tabulate them."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from app.explanations.arithmetic.digits import power_text
from app.explanations.candidates import subtraction
from app.explanations.conditions import is_strict, threshold_text
from app.explanations.criteria import GAIN_RATIO
from app.explanations.formatter import Formatter, capital, joined
from app.explanations.nodes import prediction_text
from app.explanations.tables import number_cells, number_heads
from app.runs.paging import Page
from engine import CandidateSplit, Floats, Ints, Splitter, cached_property

PAGE = 15  # each row of the table takes a pass over the node's rows
MOST_STOPS, MOST_TIED, MOST_CLASSES = 100, 6, 4


class ThresholdRow(NamedTuple):
    value: str
    sides: list[str]
    figures: list[str]
    best: bool
    barred: bool
    current: bool


class ThresholdTable(NamedTuple):
    key: str  # to what each side's cell holds
    head: list[str]  # of the figures
    rows: list[ThresholdRow]
    note: str
    page: Page


class Thresholds:
    def __init__(self, fmt: Formatter, splitter: Splitter, attribute: int) -> None:
        self.fmt, self.splitter, self.attribute = fmt, splitter, attribute
        self.column, self.values = fmt.task.attributes[attribute], splitter.values(attribute)
        self.cuts, self.gains, self.allowed = splitter.curve(attribute)
        self._merits = np.where(self.allowed, self.gains, -np.inf)

    def __len__(self) -> int:
        return len(self.cuts)

    def spell(self, cut: float) -> str:
        """Typed in again, this divides the node's rows in the same way."""
        task = self.fmt.task
        if self.column.kind != "numeric":
            return self.column.spell(cut)
        if self.fmt.params.rpart and not self.column.round_steps and is_strict(task, cut):
            middle = float(f"{math.nextafter(cut, math.inf):.15g}")  # as rpart writes it
            if not ((self.values > min(cut, middle)) & (self.values <= max(cut, middle))).any():
                return self.column.spell(middle)
        return threshold_text(task, self.attribute, cut)

    @property
    def targets(self) -> Floats:
        """Of the node's rows. The similarity's tree is grown on residuals over their hessians."""
        y, splitter = self.splitter.rows.y, self.splitter
        return y * splitter.weights / splitter.rows.size if self.fmt.criterion.rises else y

    @cached_property
    def best(self) -> list[int]:
        """Those that share the highest gain, among the allowed."""
        top = float(self._merits.max())
        return (self._merits >= top - self.splitter.tolerance(top)).nonzero()[0].tolist() if top > 0 else []

    @cached_property
    def tied(self) -> str:
        if len(self.best) < 2:
            return ""
        named = [self.spell(cut) for cut in self.cuts[self.best[:MOST_TIED]].tolist()]
        return joined(named + [""] * (len(self.best) - len(named)), MOST_TIED)

    @cached_property
    def stops(self) -> Ints:
        """Where the chart's handle can rest. Of many, the best in each stretch, so the best of all is among them."""
        stretch = -(-len(self) // MOST_STOPS)
        starts = np.arange(0, len(self), stretch)
        merits = np.full(len(starts) * stretch, -np.inf)
        merits[: len(self)] = self._merits
        stops: Ints = starts + merits.reshape(-1, stretch).argmax(axis=1)
        return stops

    def stop_labels(self) -> list[tuple[str, str]]:
        stops = zip(self.cuts[self.stops].tolist(), self.gains[self.stops].tolist(), strict=True)
        return [(self.spell(cut), self.fmt.figure(gain)) for cut, gain in stops]

    def table(self, current: CandidateSplit, number: int | None) -> ThresholdTable:
        """By default, the page that has the current cut."""
        fmt, at = self.fmt, self.index_of(current)
        page = Page(number or max(at, 0) // PAGE + 1, PAGE, len(self))
        tried = [self.splitter.trial(self.attribute, self.cuts.item(index)) for index in page.span]
        rows, power = [], fmt.power(self.splitter.stats)
        for index, candidate in zip(page.span, tried, strict=True):
            assert candidate.branching
            fall, sides = candidate.branching.fall(fmt.measure), candidate.branching.table[:2]
            figures = [fall.after, fall.gain, *([candidate.gain_ratio] if fmt.by_ratio else [])]
            rows.append(
                ThresholdRow(
                    self.spell(self.cuts.item(index)),
                    list(map(self._side, sides)),
                    [fmt.figure(each / 10.0**power) for each in figures],
                    best=index in self.best,
                    barred=not self.allowed[index],
                    current=index == at,
                )
            )
        head = [fmt.criterion.working[0].name, capital(fmt.criterion.fall), *[GAIN_RATIO.name] * fmt.by_ratio]
        if power:
            head = [f"{name} " + power_text(power).replace(" ", "\u00a0") for name in head]
        return ThresholdTable(self._key, head, rows, subtraction(fmt, tried)[0] + self._fine_print, page)

    def bands(self, candidate: CandidateSplit) -> list[float]:
        """Its thresholds if it has several, as far as they lie among the node's rows."""
        if not candidate.branching:
            return []
        test = candidate.branching.routes[: candidate.branching.routes[0]["length"]]
        if len(test) <= 2 or test[0]["exact"]:
            return []
        low, high = np.nanmin(self.values), np.nanmax(self.values)
        return [end for end in test["value"][:-1].tolist() if low <= end <= high and math.isfinite(end)]

    def index_of(self, candidate: CandidateSplit) -> int:
        """Of the threshold that divides the rows as it does, or -1."""
        if not candidate.branching or (cut := candidate.branching.boundary) is None:
            return -1
        return int(self.cuts.searchsorted(self.values[self.values <= cut].max(initial=-np.inf)))

    @cached_property
    def _classes(self) -> list[int]:
        return commonest(self.splitter.stats, MOST_CLASSES)

    @cached_property
    def _has_other_classes(self) -> bool:
        return bool(np.count_nonzero(self.splitter.stats) > len(self._classes))

    @property
    def _key(self) -> str:
        if self.fmt.task.regression:
            return " · ".join(number_heads(self.fmt)).lower()
        names = [self.fmt.task.classes[label] for label in self._classes]
        return " · ".join(names + ["others"] * self._has_other_classes) + self.fmt.weighing.key

    def _side(self, stats: Floats) -> str:
        fmt = self.fmt
        if fmt.task.regression:
            return " · ".join(number_cells(fmt, stats, partial(prediction_text, fmt.task)))
        counts = (
            stats[self._classes].tolist() + [float(np.delete(stats, self._classes).sum())] * self._has_other_classes
        )
        return " · ".join(map(fmt.count, counts))

    @property
    def _fine_print(self) -> str:
        said = " The threshold is chosen by gain; only attributes compete on gain ratio." * self.fmt.by_ratio
        said += " These figures leave out the threshold penalty." * self.fmt.params.threshold_penalty
        if self.fmt.task.settings.missing == "own_branch" and np.isnan(self.values).any():
            said += " Rows that lack a value count in the branch that they would take."
        return said


def commonest(stats: Floats, most: int) -> list[int]:
    """The classes present, in their own order. If there are too many, one place is left for the others."""
    present: list[int] = stats.nonzero()[0].tolist()
    return present if len(present) <= most else sorted(np.argsort(-stats, kind="stable")[: most - 1].tolist())

"""How an ensemble's trees add up to its answer for one example."""

from typing import NamedTuple

import numpy as np

from app.drawing.charts import Frame, extent, spaced
from app.drawing.palette import paint
from app.drawing.ticks import NumberAxis
from app.explanations import deciding
from app.explanations.formatter import Formatter
from app.explanations.pane import places_in
from app.runs.paging import Page
from app.runs.view import View
from app.web.figures import amount, plural
from app.web.sizes import Size
from engine import TIE, Contributions, Ensemble, Floats, GradientBoosting

PER_PAGE = 12
USUAL_SIZE = Size(365, 112)
MOST_POINTS = 200  # of a line
MOST_CLASSES = 3  # whose totals are followed
MOST_TERMS = 3  # of a sum of alphas


class Total(NamedTuple):
    label: int | None  # the number of its class
    name: str
    working: str
    result: str
    exponent: tuple[str, str] | None = None  # it follows the working, and has a rest after it


class Term(NamedTuple):
    number: int  # of its tree
    label: int | None  # the class that it votes for, or adds to
    cells: list[str]


class Chart(NamedTuple):
    size: Size
    frame: Frame
    lines: list[tuple[str, str]]  # each one's colour, if it is a class's, and path
    at: float | None  # the tree on view


class Tally:
    """The totals, a page of the terms with the tree on view, and for many trees a chart of the totals so far."""

    def __init__(self, view: View, ensemble: Ensemble, found: Contributions, likeliest: list[int]) -> None:
        self._view, self._ensemble, self._found = view, ensemble, found
        self._fmt, self._classes = Formatter(view.task, places_in(view.query)), view.task.classes
        self.count, self.link = len(found.weights), view.link_to("member")
        self.page = Page(view.member // PER_PAGE + 1, PER_PAGE, self.count)
        self.totals: list[Total] = []
        self.notes: list[str] = []
        self.columns: dict[str, list[str]] = {}  # by heading
        self.labels: list[int | None] = [None] * len(self.page.span)
        self.start = ""  # of the last column

        if isinstance(method := ensemble.method, GradientBoosting):
            self.measure, series = self._sum(method, likeliest[:MOST_CLASSES])
        elif method.vote == "class":
            self.measure, series = self._votes(likeliest[:MOST_CLASSES])
        else:
            self.measure, series = self._mean(likeliest[:MOST_CLASSES])
        self.notes += filter(None, [deciding.of_ensemble(self._fmt).strip()])
        self.chart = self._chart(series) if self.count > PER_PAGE and ensemble.rounds > 1 else None
        if view.member >= self.count:
            why = "Its round is not complete" if ensemble.members[view.member].has_joined else "It has not joined"
            self.notes.append(f"Tree {view.member + 1:,} has no say yet. {why}.")

    @property
    def terms(self) -> list[Term]:
        return [
            Term(number, label, cells)
            for number, label, *cells in zip(self.page.span, self.labels, *self.columns.values(), strict=True)
        ]

    def _votes(self, labels: list[int]) -> tuple[str, dict[int | None, Floats]]:
        votes, weights, is_weighted = self._found.answers[:, 0], self._found.weights, self._ensemble.method.is_boosting
        written, whole = self._fmt.plain if is_weighted else amount, weights.cumsum()
        totals = {label: (weights * (votes == label)).cumsum() for label in labels}
        self.labels = [int(votes[number]) for number in self.page.span]
        self.columns["Vote"] = [self._classes[int(votes[number])] for number in self.page.span]
        if is_weighted:
            self.columns["α"] = self._cells(weights)
        for place, (label, total) in enumerate(totals.items()):
            name, final = self._classes[label], total.item(-1)
            if is_weighted:
                alphas = weights[votes == label]
                terms = " + ".join(map(written, alphas[:MOST_TERMS].tolist())) + " + …" * (len(alphas) > MOST_TERMS)
                working = f"{terms} =" if len(alphas) > 1 else ""
                self.totals.append(Total(label, f"α for {name}", working, written(final)))
            else:
                self.totals.append(Total(label, name, "", f"{amount(final)} of {plural(self.count, 'vote')}"))
            if place < 2:
                self.columns[f"For {name}"] = [written(total.item(number)) for number in self.page.span]
        if len(labels) > 1 and abs(totals[labels[0]][-1] - totals[labels[1]][-1]) <= TIE * whole[-1]:
            order = "in sorted order" if self._ensemble.method.is_sklearn else "in the table"
            self.notes.append(f"A tie goes to the class that comes first {order}.")
        if is_weighted and self._ensemble.method.is_sklearn:
            self.notes.append("The percentages are scikit-learn’s: a softmax of the shares of α, and so milder.")
        return "Share of the vote", {label: total / np.where(whole, whole, 1) for label, total in totals.items()}

    def _mean(self, labels: list[int]) -> tuple[str, dict[int | None, Floats]]:
        answers, plain, series = self._found.answers, self._fmt.plain, dict[int | None, Floats]()
        for label in labels if self._classes else [None]:
            total = answers[:, label or 0].cumsum()
            series[label] = total / np.arange(1, self.count + 1)
            name = "Mean" if label is None else f"P({self._classes[label]})"
            self.totals.append(Total(label, name, f"{plain(total[-1])} / {self.count:,} =", plain(series[label][-1])))
        first = self.totals[0]
        self.columns["Predicts" if first.label is None else first.name] = self._cells(answers[:, first.label or 0])
        self.columns["Mean so far"] = self._cells(series[first.label])
        return "Mean probability" if labels else "Mean", series

    def _sum(self, method: GradientBoosting, labels: list[int]) -> tuple[str, dict[int | None, Floats]]:
        values, rate, plain = self._found.answers[:, 0], self._found.weights.item(0), self._fmt.plain
        added = values.reshape(-1, len(method.columns)).cumsum(axis=0)  # [round, a member of it]
        scores, series = method.initial[method.columns] + rate * added, dict[int | None, Floats]()
        is_many = len(method.columns) > 1
        for column in labels if is_many else method.columns:
            at, label = method.columns.index(column), column if self._classes else None
            name = "Sum" if label is None else f"{'Score' if is_many else 'Log odds'} of {self._classes[label]}"
            term = plain(added[-1, at]) if added[-1, at] >= 0 else f"({plain(added[-1, at])})"
            working = f"{plain(method.initial[column])} + {self._fmt.given(rate)} × {term} ="
            self.totals.append(Total(label, name, working, plain(scores[-1, at])))
            series[label] = scores[:, at]
        if is_many:
            self.labels = [method.column_of(number) for number in self.page.span]
            self.columns["Class"] = [self._classes[method.column_of(number)] for number in self.page.span]
        elif not self.page.start:
            self.start = plain(method.initial[method.columns[0]])
        self.columns["Leaf"], self.columns[f"× {self._fmt.given(rate)}"] = (
            self._cells(values),
            self._cells(rate * values),
        )
        self.columns["Sum so far"] = self._cells(scores.ravel())
        self.notes.append("Start + learning rate × the sum of the leaves.")
        if (label := self.totals[0].label) is not None:
            self.totals.append(self._probability(label, is_many))
        return "Score" if is_many else self.totals[0].name, series

    def _probability(self, label: int, is_many: bool) -> Total:
        sums, plain = self._found.sums, self._fmt.plain
        score, name = sums.scores.item(label), f"P({self._classes[label]})"
        result = plain(self._ensemble.method.shares(sums).item(label))
        if not is_many:
            return Total(label, name, "1 / (1 + e", result, (plain(-score), ") ="))
        self.notes[-1] += " P divides by the sum of e to every class’s score."
        with np.errstate(over="ignore"):
            return Total(label, name, "e", result, (plain(score), f" / {plain(np.exp(sums.scores).sum())} ="))

    def _cells(self, figures: Floats) -> list[str]:
        return list(map(self._fmt.plain, figures[self.page.start : self.page.end].tolist()))

    def _chart(self, series: dict[int | None, Floats]) -> Chart:
        ensemble, size = self._ensemble, self._view.size("tally", USUAL_SIZE)
        shown, at = spaced(ensemble.rounds, MOST_POINTS), self._view.member // ensemble.per_round + 1
        is_share = bool(self._classes) and not ensemble.method.on_residuals
        up = NumberAxis(0, 1, percent=True) if is_share else NumberAxis(*extent(*series.values()))
        frame = Frame.fit(size, NumberAxis(1, ensemble.rounds, whole=True), up)
        lines = [
            ("" if label is None else paint(label).colour, frame.line(shown + 1, line[shown]))
            for label, line in series.items()
        ]
        return Chart(size, frame, lines, frame.x(at) if at <= ensemble.rounds else None)

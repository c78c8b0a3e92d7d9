"""What the methods' steps between trees have in common: their form, their tables of rows, and keeping a round."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from app.datasets.reading import FileTable
from app.explanations.arithmetic.expressions import Call, Equation, Fraction, Name, count, figure, share, summed
from app.explanations.blocks import Block, Grid
from app.explanations.formatter import Formatter, capital, joined
from app.explanations.metrics import METRICS
from app.explanations.scores import PART_NAMES
from app.runs.algorithms import ENSEMBLES
from engine import Bools, Ensemble, Floats, Ints, Member, Sums, cached_property

Kind = Literal["start", "join", "keep"]

MOST_LISTED = 20  # rows named in a sentence
MOST_TREES = 12  # that get a column each, or a term of a sum
MOST_LETTERS = 20  # of a name in a table
NEAR_ROUNDS = 5  # listed before the one that is kept


class Working(NamedTuple):
    sentence: str
    blocks: list[Block]
    rows: Sequence[Block] = ()  # a table of the listed rows, and whatever can wait until after it


class Column(NamedTuple):
    head: str
    cells: Iterable[str]
    total: str = ""  # of all the rows, listed or not


def own_steps(member: Member) -> dict[int, Kind]:
    """Those that it has taken so far, by its own count."""
    steps: dict[int, Kind] = {0: "start"}
    if member.joined is not None:
        steps[member.joined] = "join"
        if member.is_kept:
            steps[member.joined + 1] = "keep"
    return steps


class Steps(ABC):
    """Those of one member. Totals cost a pass over the rows, and everything else only the rows that are listed."""

    titles: ClassVar[tuple[str, str]]  # of its start and its join, in a word each

    def __init__(self, ensemble: Ensemble, number: int, places: int, rows: range) -> None:
        self.ensemble, self.method, self.task = ensemble, ensemble.method, ensemble.task
        self.number, self.member, self.round = number, ensemble.members[number], number // ensemble.per_round
        self.fmt, self.data = Formatter(self.task, places), self.task.parts["train"]
        self.span = range(rows.start, min(rows.stop, len(self.data)))
        self.has_class_weights = len(self.task.training.weight) > 0
        self.name = f"Tree {number + 1:,}"

    def headline(self, kind: Kind) -> str:
        if kind == "keep":
            return f"The ensemble ends at {self._unit} {self.round + 1:,}"
        return f"{self.name} {self.starts() if kind == 'start' else self.joins()}"

    def working(self, kind: Kind) -> Working:
        return {"start": self.start, "join": self.join, "keep": self._keep}[kind]()

    @abstractmethod
    def starts(self) -> str:
        """What the tree does, to follow its name."""

    @abstractmethod
    def joins(self) -> str: ...

    @abstractmethod
    def start(self) -> Working: ...

    @abstractmethod
    def join(self) -> Working: ...

    @abstractmethod
    def combined(self) -> Working:
        """How the trees add up, if this one completes a round."""

    # Figures

    @cached_property
    def rows(self) -> Ints:
        """Those that are listed."""
        return np.array(self.span)

    @cached_property
    def before(self) -> Sums:
        return self.ensemble.sums("train", self.round)

    @cached_property
    def after(self) -> Sums:
        """Once its round is complete."""
        return self.ensemble.sums("train", self.round + 1)

    @property
    def trees(self) -> Sequence[Member]:
        return self.ensemble.members[: self.number + 1]

    def listed(self, sums: Sums) -> Sums:
        return replace(sums, scores=sums.scores[self.rows], votes=sums.votes[self.rows])

    def answers(self, member: Member) -> Floats:
        return self.method.answers(member, self.data.take(self.rows).attributes)

    def score(self, index: str, loss: float, rows: float, caption: str) -> Equation:
        """From the wrong rows, or the sum of squared errors."""
        result = figure(self.task.target.score(loss / rows))
        if self.task.regression:
            return Equation(
                Name("RMSE", index), Call("sqrt", Fraction(summed(loss, rows), count(rows))), result, caption
            )
        return Equation(Name("Accuracy", index), share(rows - loss, rows), result, caption)

    # Words and tables

    def numbers(self, rows: Ints) -> list[str]:
        """As the Rows view has them. An exercise's table comes from no file."""
        table, at = self.task.table, self.task.rows["train"][rows]
        return [f"{each:,}" for each in (table.shown_numbers[at] if isinstance(table, FileTable) else at + 1).tolist()]

    def named(self, rows: Ints, with_values: bool = True) -> str:
        """Such as "rows 4 and 7", "rows 4 and 7 (x = 2 and 5)" or "120 rows"."""
        if not 0 < len(rows) <= MOST_LISTED:
            return self.fmt.counted(self.data.sizes[rows].sum(), "row")
        said = f"row{'s' * (len(rows) > 1)} {joined(self.numbers(rows), MOST_LISTED)}"
        for name, values, _ in self._attribute(rows) if with_values else []:
            said += f" ({name} = {joined(values, MOST_LISTED)})"
        return said

    def label(self, value: float) -> str:
        """A class, or a number that a model gave."""
        return self.fmt.plain(value) if self.task.regression else clipped(self.task.classes[int(value)])

    def column(self, head: str, values: Floats, spell: Callable[[float], str] | None = None, total: str = "") -> Column:
        return Column(head, map(spell or self.fmt.plain, values.tolist()), total)

    def table(self, caption: str, columns: Sequence[Column], marked: Bools | None = None) -> Grid:
        """The listed rows with their targets."""
        rows, spell = self.rows, self.fmt.count if self.task.regression else self.label
        numbers = Column("Row", self.numbers(rows), "Total" if len(rows) == len(self.data) else "All rows")
        targets = self.column(clipped(self.task.target.name), self.data.target[rows], spell)
        if name := self.task.weight_name:
            columns = [
                self.column(clipped(name), self.data.sizes[rows], self.fmt.count, self.fmt.count(self.data.n)),
                *columns,
            ]
        heads, cells, totals = zip(numbers, *self._attribute(rows), targets, *columns, strict=True)
        if self.task.regression and self.task.target.form.holds != "number":
            first = self.data.target[rows[0]]
            caption += f" ({self.task.target.spell(first)} counts as {spell(first)})"
        lines = [*map(list, zip(*cells, strict=True)), *[list(totals)] * any(totals[1:])]
        shaded = () if marked is None else np.flatnonzero(marked).tolist()
        return Grid(caption, list(heads), lines, marked=shaded, is_numbered=True)

    def _attribute(self, rows: Ints) -> list[Column]:
        """If there is only one, since books then name a row by it."""
        if len(attributes := self.task.attributes) > 1:
            return []
        values = self.data.attributes[0, rows].tolist()
        cells = ["?" if np.isnan(value) else clipped(attributes[0].spell(value)) for value in values]
        return [Column(clipped(attributes[0].name), cells)]

    @property
    def _unit(self) -> str:
        return ENSEMBLES[str(self.task.settings.ensemble)].unit

    def _keep(self) -> Working:
        ensemble, fmt, unit, best = self.ensemble, self.fmt, self._unit, self.round + 1
        rows, figures = ensemble.judged_on, ensemble.decision(self.member.last_step).figures
        metric = ensemble.best_by
        grown, last = int(figures["rounds"] or 0), figures["score"] or 0.0
        measure = f"{'out-of-bag' if rows == 'out_of_bag' else PART_NAMES[rows]} {METRICS[metric].name}"
        loss = ensemble.stages.loss(ensemble.members, best, rows)
        working = [self.score("", *loss, f"The {measure} after {unit} {best:,}")] * (metric == self.task.usual_metric)
        result = figure(ensemble.measure(rows, metric, ensemble.step_after(best)))
        if result.value != last:
            fmt = fmt.apart(result, last)
        sentence = f"Of the {fmt.counted(grown, unit)} grown, it had the best {measure}, {fmt.number(result)}."
        if grown > best:
            sentence += (
                f" After {unit} {grown:,} that was no better, at {fmt.figure(last)}, so the later ones are dropped."
            )
        near = range(max(best - NEAR_ROUNDS, 1), best + 1)
        scores = {at: ensemble.measure(rows, metric, ensemble.step_after(at)) for at in near} | {grown: last}
        lines = [[f"{at:,}", "–" if np.isnan(each) else fmt.figure(each)] for at, each in scores.items()]
        caption = f"The score after each {unit}. Of equal ones, the earliest is kept"
        blocks: list[Block] = [
            *working,
            Grid(caption, [capital(unit), capital(measure)], lines, marked=[len(near) - 1]),
        ]
        if rows == "validation":
            blocks.append("The validation rows chose it, so their score now flatters the ensemble a little.")
        elif rows == "train":
            blocks.append("With no rows held out, only the training rows could judge, and they cannot see overfitting.")
        return Working(sentence, blocks)


def clipped(name: str) -> str:
    """In the middle, since long names often differ only at one end."""
    return name if len(name) <= MOST_LETTERS else f"{name[: MOST_LETTERS // 2]}…{name[1 - MOST_LETTERS // 2 :]}"

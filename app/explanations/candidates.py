"""The table of candidates at a node: a page of it in the pane, and as a grid in a worked solution."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.explanations.arithmetic.expressions import count, figure
from app.explanations.blocks import Grid
from app.explanations.criteria import Score
from app.explanations.formatter import Formatter, capital
from app.explanations.reasons import refusal
from engine import Branching, CandidateSplit, Reason, Splitter, Step, cached_property

PAGE, MOST_UNPAGED = 6, 8
MOST_TIED = 4  # that get a button beside the sentence
ONE_LINE = 24  # letters of a test that its row is sure to show


class Row(NamedTuple):
    attribute: int
    name: str
    test: str
    remark: str
    share: float  # of the bar
    scores: list[str]
    chosen: bool
    tied: bool
    refused: bool
    usable: bool


class CandidateTable:
    def __init__(self, fmt: Formatter, step: Step, page: int) -> None:
        self.fmt, self.splitter = fmt, step.splitter
        self.count = len(fmt.task.attributes)
        self.size = PAGE if self.count > MOST_UNPAGED else MOST_UNPAGED
        self.pages = math.ceil(self.count / self.size)
        self.page = min(page, self.pages - 1)
        self.span = range(self.page * self.size, min((self.page + 1) * self.size, self.count))
        self.head = [capital(fmt.score_name), *(column.short_name for column in _columns(fmt))]
        self.chosen = step.result.column if step.result.is_split else None

    @cached_property
    def order(self) -> list[int]:
        """A split chosen by hand comes first, however it scores."""
        return sorted(self.splitter.ranking, key=lambda attribute: attribute != self.chosen)

    @property
    def tied(self) -> list[int]:
        return [other for other in np.flatnonzero(self.splitter.tied).tolist() if other != self.chosen][:MOST_TIED]

    def candidates(self, attributes: Sequence[int]) -> list[CandidateSplit]:
        """The split that the tree has stands for its attribute."""
        applied = self.splitter.applied
        found = self.splitter.candidates_for(attributes)
        return [applied if applied and applied.attribute == each.attribute else each for each in found]

    def ranked(self) -> list[Row]:
        return self.rows(self.order[self.span.start : self.span.stop])

    def rows(self, attributes: Sequence[int]) -> list[Row]:
        top = float(self.splitter.scores.max())
        return [self._row(candidate, top) for candidate in self.candidates(attributes)]

    def _row(self, candidate: CandidateSplit, top: float) -> Row:
        fmt, split = self.fmt, candidate.branching
        share = fmt.score_of(candidate).value / (-top if fmt.chaid else top) if split and top > 0 else 0
        return Row(
            candidate.attribute,
            fmt.name(candidate.attribute),
            _test(fmt, split) if split else "",
            remark(fmt, self.splitter, candidate),
            min(max(share, 0), 1),
            _scores(fmt, candidate),
            chosen=candidate.attribute == self.chosen,
            tied=candidate.tied,
            refused=candidate.refusal != Reason.NONE,
            usable=candidate.refusal != Reason.ONE_VALUE,
        )


def candidate_grid(fmt: Formatter, splitter: Splitter, attributes: list[int]) -> Grid:
    head, rows = [capital(fmt.score_name), *(column.name for column in _columns(fmt))], []
    for candidate in splitter.candidates_for(attributes):
        split, note = candidate.branching, remark(fmt, splitter, candidate)
        test = ". ".join(filter(None, (fmt.test(split) if split else "", note)))
        rows.append([fmt.name(candidate.attribute), test, *(_scores(fmt, candidate) or ["–"] * len(head))])
    return Grid("Candidates", ["Attribute", "Split", *head], rows, labels=2)


def remark(fmt: Formatter, splitter: Splitter, candidate: CandidateSplit) -> str:
    split = candidate.branching
    if not splitter.was_found(candidate):
        if fmt.chaid and fmt.task.settings.bonferroni != "none":
            return "This p is not adjusted, since the search did not make these groups."
        if fmt.params.threshold_penalty and split and split.threshold is not None:
            return "It pays no threshold penalty, since the search did not choose it."
    return refusal(fmt, splitter, candidate) or ("Found by a heuristic search." if split and split.heuristic else "")


def _columns(fmt: Formatter) -> tuple[Score, ...]:
    if not fmt.chaid:
        return fmt.criterion.columns
    return (
        Score(fmt.words.statistic, fmt.words.statistic, lambda _, split: figure(split.significance.statistic)),
        Score("df", "df", lambda _, split: count(split.significance.df)),
    )


def _scores(fmt: Formatter, candidate: CandidateSplit) -> list[str]:
    if not (split := candidate.branching):
        return []
    return [fmt.score(candidate), *(fmt.number(column.of(candidate, split)) for column in _columns(fmt))]


def _test(fmt: Formatter, split: Branching) -> str:
    """The row cuts off a long list of categories, so it starts with their number."""
    test = fmt.test(split)
    if len(test) <= ONE_LINE or split.numeric:
        return test
    return f"{fmt.counted(sum(len(each['values']) for each in split.tests(fmt.task)), 'value')}: {test}"

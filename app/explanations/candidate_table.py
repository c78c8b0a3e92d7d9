"""The table of candidates, a page at a time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.explanations.candidates import other_scores, remark
from app.explanations.formatter import Formatter, capital
from engine.growth.candidates import Branching, Candidate
from engine.memo import cached_property
from engine.steps import Step
from engine.tree.codes import Reason, State
from engine.tree.conditions import split_conditions

PAGE, MOST_UNPAGED = 6, 8
MOST_TIED = 4  # that get a button beside the sentence
ONE_LINE = 24  # letters of a test that its row is sure to show
SHORT = {"Information gain": "Info gain", "Split information": "Split info", "Weighted Gini": "Gini after"}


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
    def __init__(self, fmt: Formatter, decision: Step, page: int) -> None:
        self.fmt, self.splitter = fmt, decision.splitter
        self.count = len(self.splitter.found)
        self.size = PAGE if self.count > MOST_UNPAGED else MOST_UNPAGED
        self.pages = math.ceil(self.count / self.size)
        self.page = min(page, self.pages - 1)
        self.span = range(self.page * self.size, min((self.page + 1) * self.size, self.count))
        self.others = other_scores(fmt)
        self.head = [capital(fmt.score_name), *(SHORT.get(name, name) for name in self.others)]
        node = self.splitter.tree.nodes[self.splitter.node]
        self.chosen = int(node["attribute"]) if node["state"] == State.SPLIT else None

    @cached_property
    def order(self) -> list[int]:
        """A split chosen by hand comes first, however it scores."""
        return sorted(self.splitter.ranking, key=lambda attribute: attribute != self.chosen)

    @property
    def tied(self) -> list[int]:
        return [other for other in np.flatnonzero(self.splitter.tied).tolist() if other != self.chosen][:MOST_TIED]

    def candidates(self, attributes: Sequence[int]) -> list[Candidate]:
        """The split that the tree has stands for its attribute."""
        applied = self.splitter.applied
        found = self.splitter.candidates_for(attributes)
        return [applied if applied and applied.attribute == each.attribute else each for each in found]

    def ranked(self) -> list[Row]:
        return self.rows(self.order[self.span.start : self.span.stop])

    def in_column_order(self) -> list[Row]:
        return self.rows(self.span)

    def rows(self, attributes: Sequence[int]) -> list[Row]:
        top = float(self.splitter.found["score"].max())
        return [self._row(candidate, top) for candidate in self.candidates(attributes)]

    def _row(self, candidate: Candidate, top: float) -> Row:
        fmt, split, scores, share = self.fmt, candidate.branching, [], 0.0
        if split:
            score = fmt.score_of(candidate)
            scores = [fmt.number(score), *(other(candidate, split) for other in self.others.values())]
            share = min(max((-score.value if fmt.chaid else score.value) / top, 0), 1) if top > 0 else 0
        return Row(
            candidate.attribute,
            fmt.name(candidate.attribute),
            _test(fmt, split) if split else "",
            remark(fmt, self.splitter, candidate),
            share,
            scores,
            chosen=candidate.attribute == self.chosen,
            tied=candidate.tied,
            refused=candidate.refusal != Reason.NONE,
            usable=candidate.refusal != Reason.ONE_VALUE,
        )


def _test(fmt: Formatter, split: Branching) -> str:
    """The row cuts off a long list of categories, so it starts with their number."""
    test = fmt.test(split)
    if len(test) <= ONE_LINE or split.numeric:
        return test
    count = sum(len(condition["values"]) for condition in split_conditions(fmt.task, split.split, split.routes))
    return f"{fmt.counted(count, 'value')}: {test}"

"""The table of candidates, a page at a time."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from app.services.conditions import split_conditions
from app.wording.candidates import other_scores, remark
from app.wording.voice import Voice, capital
from engine.candidates import Branching, Candidate
from engine.codes import Reason, State
from engine.decisions import Decision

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
    def __init__(self, voice: Voice, decision: Decision, page: int) -> None:
        self.voice, self.working = voice, decision.working
        self.count = len(self.working.found)
        self.size = PAGE if self.count > MOST_UNPAGED else MOST_UNPAGED
        self.pages = math.ceil(self.count / self.size)
        self.page = min(page, self.pages - 1)
        self.span = range(self.page * self.size, min((self.page + 1) * self.size, self.count))
        self.others = other_scores(voice)
        self.head = [capital(voice.score_name), *(SHORT.get(name, name) for name in self.others)]
        node = self.working.tree.nodes[self.working.node]
        self.chosen = int(node["attribute"]) if node["state"] == State.SPLIT else None

    @cached_property
    def order(self) -> list[int]:
        """A split chosen by hand comes first, however it scores."""
        return sorted(self.working.ranking, key=lambda attribute: attribute != self.chosen)

    @property
    def tied(self) -> list[int]:
        return [other for other in np.flatnonzero(self.working.tied).tolist() if other != self.chosen][:MOST_TIED]

    def candidates(self, attributes: Sequence[int]) -> list[Candidate]:
        """The split that the tree has stands for its attribute."""
        applied = self.working.applied
        found = self.working.candidates_for(attributes)
        return [applied if applied and applied.attribute == each.attribute else each for each in found]

    def ranked(self) -> list[Row]:
        return self.rows(self.order[self.span.start : self.span.stop])

    def in_column_order(self) -> list[Row]:
        return self.rows(self.span)

    def rows(self, attributes: Sequence[int]) -> list[Row]:
        top = float(self.working.found["score"].max())
        return [self._row(candidate, top) for candidate in self.candidates(attributes)]

    def _row(self, candidate: Candidate, top: float) -> Row:
        voice, split, scores, share = self.voice, candidate.branching, [], 0.0
        if split:
            score = voice.score_of(candidate)
            scores = [voice.number(score), *(other(candidate, split) for other in self.others.values())]
            share = min(max((-score.value if voice.chaid else score.value) / top, 0), 1) if top > 0 else 0
        return Row(
            candidate.attribute,
            voice.name(candidate.attribute),
            _test(voice, split) if split else "",
            remark(voice, self.working, candidate),
            share,
            scores,
            chosen=candidate.attribute == self.chosen,
            tied=candidate.tied,
            refused=candidate.refusal != Reason.NONE,
            usable=candidate.refusal != Reason.ONE_VALUE,
        )


def _test(voice: Voice, split: Branching) -> str:
    """The row cuts off a long list of categories, so it starts with their number."""
    test = voice.test(split)
    if len(test) <= ONE_LINE or split.numeric:
        return test
    count = sum(len(condition["values"]) for condition in split_conditions(voice.study, split.split, split.routes))
    return f"{voice.counted(count, 'value')}: {test}"

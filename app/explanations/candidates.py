"""The table of candidates at a node: a page of it in the pane, and as a grid in a worked solution."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.explanations.arithmetic.digits import power_text
from app.explanations.arithmetic.expressions import Number, count, figure
from app.explanations.blocks import Grid
from app.explanations.criteria import Score
from app.explanations.formatter import Formatter, capital
from app.explanations.names import breakable
from app.explanations.optimal import is_unsearched
from app.explanations.reasons import refusal
from app.runs.paging import Page
from engine import Branching, CandidateSplit, Reason, Splitter, Step, cached_property

PAGE, MOST_UNPAGED = 6, 8
MOST_TIED = 4  # that get a button beside the sentence
ONE_LINE = 24  # letters of a test that its row is sure to show


class Row(NamedTuple):
    attribute: int
    name: str
    test: str = ""
    remark: str = ""
    bar: int = 0  # its length, in percent
    working: Sequence[str] = ()  # the figures that lead to the score
    scores: Sequence[str] = ()  # the one that decides, then any others
    starred: bool = False  # the note under the table does not give its gain
    chosen: bool = False
    tied: bool = False
    refused: bool = False
    usable: bool = True
    undrawn: bool = False

    @property
    def heading(self) -> str:
        return breakable(self.name)


class CandidateTable:
    """`comparing` adds the scores by other criteria."""

    def __init__(self, fmt: Formatter, step: Step, page: int, comparing: bool = False) -> None:
        self.fmt, self.splitter = fmt, step.splitter
        total = len(fmt.task.attributes)
        self.page = Page(page, PAGE if total > MOST_UNPAGED else MOST_UNPAGED, total)
        self.working, self.scores = _working(fmt), _scores(fmt, comparing)
        self.columns = [*self.working, *self.scores]
        self.power = fmt.power(self.splitter.stats)
        self.unit = power_text(self.power) if self.power else ""
        self.chosen = step.result.column if step.result.is_split and not is_unsearched(step) else None

    @cached_property
    def order(self) -> list[int]:
        """A split chosen by hand comes first, however it scores."""
        others = [attribute for attribute in self.splitter.ranking if attribute != self.chosen]
        return others if self.chosen is None else [self.chosen, *others]

    @property
    def on_page(self) -> list[int]:
        return self.order[self.page.span.start : self.page.span.stop]

    @property
    def tied(self) -> list[int]:
        return [other for other in np.flatnonzero(self.splitter.tied).tolist() if other != self.chosen][:MOST_TIED]

    @property
    def title(self) -> str:
        drawn = self.splitter.drawn
        return "Candidates" if drawn is None else f"Drawn: {drawn.sum():,} of {len(drawn):,}"

    @cached_property
    def _varying(self) -> set[int]:
        return set(self.splitter.varying)

    def candidates(self, attributes: Sequence[int]) -> list[CandidateSplit]:
        """The split that the tree has stands for its attribute."""
        found, applied = self.splitter.candidates_for(attributes), self.splitter.applied
        return [applied if applied and applied.attribute == each.attribute else each for each in found]

    def ranked(self) -> list[Row]:
        return self.scored(self.on_page)[0]

    def concealed(self) -> list[Row]:
        """The names alone, in column order, with any that were not drawn last."""
        varying, undrawn = self._varying, (self.splitter.refusals == int(Reason.NOT_DRAWN)).tolist()
        order = sorted(range(len(undrawn)), key=undrawn.__getitem__)[self.page.span.start : self.page.span.stop]
        return [Row(at, self.fmt.name(at), usable=at in varying, undrawn=undrawn[at]) for at in order]

    def scored(self, attributes: Sequence[int]) -> tuple[list[Row], str]:
        """Their rows, and the note under them."""
        candidates, top = self.candidates(attributes), float(self.splitter.scores.max())
        note, starred = ("", []) if self.fmt.chaid else subtraction(self.fmt, candidates)
        return [self._row(candidate, top, candidate in starred) for candidate in candidates], note

    def _row(self, candidate: CandidateSplit, top: float, starred: bool) -> Row:
        fmt, split, attribute = self.fmt, candidate.branching, candidate.attribute
        share = fmt.score_of(candidate).value / (-top if fmt.chaid else top) if split and top > 0 else 0
        undrawn = candidate.refusal == Reason.NOT_DRAWN  # a heading says so
        return Row(
            attribute,
            fmt.name(attribute),
            _test(fmt, split) if split else "",
            "It has no split here." * (not split) if undrawn else remark(fmt, self.splitter, candidate),
            round(100 * min(max(share, 0), 1)),
            _figures(fmt, candidate, self.working, self.power),
            _figures(fmt, candidate, self.scores, self.power),
            starred,
            chosen=attribute == self.chosen,
            tied=candidate.tied,
            refused=candidate.refusal != Reason.NONE,
            usable=attribute in self._varying,
            undrawn=undrawn,
        )


def subtraction(fmt: Formatter, candidates: Sequence[CandidateSplit]) -> tuple[str, list[CandidateSplit]]:
    """How a gain follows from the impurity that remains, and the candidates for which there is more to it."""
    falls = {each: each.branching.fall(fmt.measure) for each in candidates if each.branching}
    if not falls:
        return "", []
    usual = falls[max(falls, key=lambda each: (not each.penalty, falls[each].known))]
    gaps = [each for each, fall in falls.items() if (fall.known, fall.before) != (usual.known, usual.before)]
    charged = [each for each in falls if each.penalty]
    terms = fmt.figure(usual.before), fmt.criterion.working[0].name
    difference = " − ".join(terms[::-1] if fmt.criterion.rises else terms)
    difference = difference if usual.known == 1 else f"{fmt.figure(usual.known)} × ({difference})"
    note = f"{fmt.criterion.symbols[1] if fmt.task.regression else 'Gain'} = {difference}, before rounding."
    reasons = ["allowing for missing values"] * bool(gaps) + ["less its penalty"] * bool(charged)
    return f"{note} *\u00a0{capital(', or '.join(reasons))}." if reasons else note, gaps + charged


def candidate_grid(fmt: Formatter, splitter: Splitter, attributes: list[int]) -> Grid:
    columns, rows = [*_working(fmt), *_scores(fmt, comparing=True)], []
    applied = splitter.applied
    taken = [applied] if applied and applied.branching and not splitter.was_found(applied) else []
    for candidate in [*taken, *splitter.candidates_for(attributes)]:
        name = fmt.name(candidate.attribute) + " (taken)" * (candidate in taken)
        split, note = candidate.branching, remark(fmt, splitter, candidate)
        test = ". ".join(filter(None, (fmt.test(split) if split else "", note)))
        rows.append([name, test, *(_figures(fmt, candidate, columns) or "–" * len(columns))])
    return Grid("Candidates", ["Attribute", "Split", *(column.name for column in columns)], rows, labels=2)


def remark(fmt: Formatter, splitter: Splitter, candidate: CandidateSplit) -> str:
    split = candidate.branching
    if candidate.refusal != Reason.NONE:
        return refusal(fmt, splitter, candidate)
    if splitter.drawn is not None and not splitter.drawn[candidate.attribute]:
        return "It was not drawn, but a split by hand may use any attribute."
    if fmt.chaid and fmt.task.settings.bonferroni != "none" and not splitter.was_found(candidate):
        return "This p is not adjusted, since the search did not make these groups."
    if fmt.params.threshold_penalty and split and split.threshold is not None and not splitter.was_found(candidate):
        return "It pays no threshold penalty, since the search did not choose it."
    return "Found by a heuristic search." if split and split.heuristic else ""


def _working(fmt: Formatter) -> Sequence[Score]:
    if not fmt.chaid:
        return fmt.criterion.working
    return (
        Score(fmt.words.statistic, fmt.words.statistic, lambda _, split: figure(split.significance.statistic)),
        Score("df", "df", lambda _, split: count(split.significance.df)),
    )


def _scores(fmt: Formatter, comparing: bool) -> Sequence[Score]:
    name = capital(fmt.score_name)
    deciding = Score(name, name, lambda candidate, _: fmt.score_of(candidate))
    return (deciding, *fmt.criterion.others) if comparing and not fmt.chaid else (deciding,)


def _figures(fmt: Formatter, candidate: CandidateSplit, columns: Sequence[Score], power: int = 0) -> list[str]:
    split = candidate.branching
    numbers = [column.of(candidate, split) for column in columns] if split else []
    return [fmt.number(Number(number.value / 10.0**power) if power else number) for number in numbers]


def _test(fmt: Formatter, split: Branching) -> str:
    """The row cuts off a long list of categories, so it starts with their number."""
    test = fmt.test(split)
    if len(test) <= ONE_LINE or split.numeric:
        return test
    return f"{fmt.counted(sum(len(each['values']) for each in split.tests(fmt.task)), 'value')}: {test}"

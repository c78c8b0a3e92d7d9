"""How one candidate is scored: the lines that matter most, and further topics to open."""

from collections.abc import Callable
from functools import partial

import numpy as np

from app.explanations import significance
from app.explanations.arithmetic import impurity as formulas
from app.explanations.arithmetic.expressions import Name
from app.explanations.arithmetic.impurity import KNOWN, MOST_TARGETS, NODE, branch_name
from app.explanations.conditions import condition_text
from app.explanations.formatter import MEASURES, MOST_LABELS, Formatter
from app.explanations.passages import Block, Grid, Topic
from app.explanations.tables import MOST_BRANCHES, branch_grid, left_out
from engine.arrays import Bools, Floats, Records
from engine.growth.candidates import Candidate
from engine.growth.dividing import branches
from engine.growth.parameters import Criterion, Missing, Search
from engine.growth.search.choosing import AVERAGE_SLACK, averaged
from engine.growth.splitter import Splitter
from engine.memo import cached_property
from engine.tree.codes import Reason
from engine.tree.conditions import conditions
from engine.tree.log import tests_of

MOST_TERMS = 600  # in all the branches' formulas together


def node_impurity(fmt: Formatter, splitter: Splitter) -> list[Block]:
    """In full, with the class weights and a regression's deviations."""
    if not len(splitter.rows.row):
        return []
    every = np.ones(len(splitter.rows.row), np.bool_)
    return [*_class_weights(fmt, splitter), *_impurity(fmt, splitter, splitter.stats, fmt.measure, NODE, every)]


class Scoring:
    def __init__(self, fmt: Formatter, splitter: Splitter, candidate: Candidate) -> None:
        assert candidate.branching
        self.fmt, self.splitter, self.candidate = fmt, splitter, candidate
        self.searched = splitter.was_found(candidate)
        self.split, self.name = candidate.branching, fmt.name(candidate.attribute)

    def summary(self) -> list[Block]:
        if self.fmt.chaid:
            return significance.test(self.fmt, self.split) + self._adjustment(brief=True)
        return [self._before(self.fmt.measure), *self._score()]

    def in_full(self) -> list[Block]:
        """All that leads to the score, given the node's own impurity."""
        if self.fmt.chaid:
            return self.significance()
        known: list[Block] = [self._before(self.fmt.measure)] if self.split.unplaced else []
        return [*self._branches(self.fmt.measure), *known, *self._score()]

    def topics(self) -> dict[str, Topic]:
        fmt, params, classes = self.fmt, self.fmt.params, not self.fmt.task.regression
        merging = partial(significance.merges, fmt, self.splitter, self.candidate.attribute)
        offered: dict[str, tuple[object, str, Callable[[], list[Block]]]] = {  # when, its title, its blocks
            "merges": (fmt.chaid and self.searched, "Merging, round by round", merging),
            "tables": (fmt.chaid, "Observed and expected" if classes else "The groups", self._tables),
            "multiplier": (fmt.chaid and self.searched, "The multiplier", self._adjustment),
            "branches": (not fmt.chaid, "Each branch", lambda: self._branches(fmt.measure)),
            "deviations": (not classes, "The node's spread", lambda: node_impurity(fmt, self.splitter)),
            "weights": (fmt.weighted, "Class weights", lambda: _class_weights(fmt, self.splitter)),
            "missing": (self.n_missing > 0 or len(self._surrogates) > 0, "Missing values", self.missing),
            "average": (params.average_gain, "Average gain", lambda: average_gain(fmt, self.splitter)),
            "plane": (self.candidate.half_space and fmt.measure == Criterion.ERROR, "As a half-space", self.plane),
            "test": (params.alpha_split < 1 and not fmt.chaid, "Significance", self.significance),
            "others": (classes, "Other criteria", self._others),
        }
        return {key: Topic(title, blocks) for key, (wanted, title, blocks) in offered.items() if wanted}

    @cached_property
    def n_missing(self) -> float:
        rows = self.splitter.rows
        return float(rows.size[np.isnan(self.splitter.training.data.values[self.candidate.attribute, rows.row])].sum())

    def missing(self) -> list[Block]:
        fmt, method = self.fmt, self.fmt.params.missing
        if not self.n_missing:
            return self._surrogate_grid()
        lack = f"{self.name} is missing in {fmt.counted(self.n_missing, 'row')} here."
        if self.split.unplaced:
            lack += " The score is worked out on the other rows, and multiplied by the known fraction."
            known: list[Block] = [lack, formulas.known_fraction(self.split)]
            return known + (self._fractions() if method == Missing.FRACTIONAL else self._surrogate_grid())
        if method == Missing.OWN_BRANCH:
            return [f"{lack} Missing counts as a value of its own, and its branch names it."]
        value = "median" if self.split.numeric else "most common value"
        among = "the rows of its own class" if method == Missing.MOST_COMMON_IN_CLASS else "the node's rows"
        return [f"{lack} Each such row is counted as if it had the {value} among {among}."]

    def plane(self) -> list[Block]:
        if not (plane := self.candidate.half_space):
            return []
        positive, negative = (self.fmt.task.classes[label] for label in (plane.positive, plane.negative))
        return [
            (
                f"As a half-space, the rule is sign(v × x + b), with x for {self.name}, "
                f"v = {self.fmt.given(plane.v)} and b = {self.fmt.given(plane.b)}. "
                f"It gives +1 for {positive} and −1 for {negative}; a value on the threshold goes with the lower ones."
            ),
            formulas.half_space(plane),
        ]

    def significance(self) -> list[Block]:
        split, sent = self.splitter.tested(self.candidate), "Rows that lack a value count where they are sent."
        tables = significance.tables(self.fmt, split)
        return [*[sent] * (split is not self.split), *tables, *significance.test(self.fmt, split)]

    def _before(self, measure: Criterion) -> Block:
        if self.split.unplaced:
            return formulas.impurity_of(self.split.placed, measure, KNOWN, f"The rows with a value for {self.name}")
        return formulas.impurity_of(self.split.placed, measure)

    def _score(self) -> list[Block]:
        fmt, lines = self.fmt, list[Block]()
        lines += [formulas.errors(self.split)] if fmt.measure == Criterion.ERROR else []
        lines.append(formulas.gain(self.split, fmt.measure))
        if self.candidate.penalty:
            lines.append(f"The threshold penalty, for choosing among {self.candidate.cuts:,} cuts:")
            lines += formulas.penalty(self.candidate)
        return lines + list(formulas.gain_ratio(self.candidate) if fmt.by_ratio else [])

    def _branches(self, measure: Criterion, grid: bool = True) -> list[Block]:
        split, lines = self.split, list[Block]([branch_grid(self.fmt, self.split, measure)] * grid)
        most = min(MOST_BRANCHES, max(MOST_TERMS // split.table.shape[1], 2))
        taken = self._taken() if self.fmt.task.regression else None
        for branch, test in enumerate(self.fmt.branches(split, most)):
            if split.weights[branch] > 0:
                rows = None if taken is None else taken == branch
                lines += _impurity(
                    self.fmt, self.splitter, split.table[branch], measure, branch_name(branch), rows, test
                )
        return [*lines, *left_out(len(split.sizes) - most, "branch", "branches"), formulas.remainder(split, measure)]

    def _taken(self) -> Floats:
        """Each row's branch."""
        split, values = np.array([self.split.split]), self.splitter.training.data.values
        return branches(self.splitter.rows, split, self.split.routes, values).astype(float)

    def _others(self) -> list[Block]:
        lines: list[Block] = []
        for measure in (Criterion.ENTROPY, Criterion.GINI, Criterion.ERROR):
            if measure != self.fmt.measure or self.fmt.chaid:
                lines += [f"By {MEASURES[measure].impurity}:", self._before(measure)]
                lines += [*self._branches(measure, grid=False), formulas.gain(self.split, measure)]
            if measure == Criterion.ENTROPY and not self.fmt.by_ratio:
                lines += ["The gain ratio divides information gain by split information:"]
                lines += formulas.gain_ratio(self.candidate)
        return lines

    def _tables(self) -> list[Block]:
        return significance.tables(self.fmt, self.split)

    def _adjustment(self, brief: bool = False) -> list[Block]:
        return significance.adjustment(self.fmt, self.splitter, self.candidate, brief) if self.searched else []

    def _fractions(self) -> list[Block]:
        tests = enumerate(self.fmt.branches(self.split, MOST_BRANCHES))
        return [
            "Each such row then goes down every branch, with these fractional weights:",
            *(formulas.fractional_weight(self.split, at, test) for at, test in tests if self.split.sizes[at]),
        ]

    @cached_property
    def _surrogates(self) -> list[Records]:
        """Only the split that was made has them."""
        tree, n_attributes = self.splitter.tree, len(self.fmt.task.attributes)
        if self.candidate is not self.splitter.applied:
            return []
        tests = tests_of(tree.nodes[self.splitter.node], tree.routes)[1:]
        return [test for test in tests if test[0]["attribute"] < n_attributes]

    def _surrogate_grid(self) -> list[Block]:
        fmt, rows = self.fmt, []
        if not self._surrogates:
            found = (
                "No surrogate beats" if self.candidate is self.splitter.applied else "A surrogate would have to beat"
            )
            return [f"{found} sending such rows down the larger branch."]
        for test in self._surrogates:
            attribute = int(test[0]["attribute"])
            sides = conditions(fmt.task.attributes[attribute], test, 2)
            texts = [condition_text(fmt.task, attribute, side, MOST_LABELS) for side in sides]
            rows.append([fmt.name(attribute), *texts, fmt.figure(test[0]["agreement"])])
        return [
            (
                f"A row without {self.name} follows the first surrogate that it has a value for, or else the larger "
                "branch. Agreement is the share of rows that a surrogate sends the same way as the split."
            ),
            Grid(
                "Surrogates",
                ["Attribute", *(f"As {test}" for test in fmt.branches(self.split, 2)), "Agreement"],
                rows,
                3,
            ),
        ]


def average_gain(fmt: Formatter, splitter: Splitter) -> list[Block]:
    if (average := splitter.average_gain) is None:
        return ["No attribute can set the average gain here."]
    found, usual = splitter.found, averaged(splitter.training)
    valid = np.isin(found["refusal"], (Reason.NONE, Reason.AVERAGE_GAIN))
    return [
        f"Only attributes with at least the average gain (less {fmt.given(AVERAGE_SLACK)}) compete on gain ratio. "
        "The average is over those that can split the node, after any threshold penalty"
        + (", leaving out those with very many values." if (valid & ~usual).any() else "."),
        formulas.average_gain((found["gain"] - found["penalty"])[valid & usual].tolist(), average),
    ]


def is_cut(fmt: Formatter, attribute: int) -> bool:
    return bool(fmt.task.training.columns.search[attribute] == Search.CUT)


def _impurity(
    fmt: Formatter,
    splitter: Splitter,
    stats: Floats,
    measure: Criterion,
    name: Name,
    rows: Bools | None,
    caption: str = "",
) -> list[Block]:
    if rows is None or not fmt.task.regression:
        return [formulas.impurity_of(stats, measure, name, caption)]
    at = np.flatnonzero(rows)[: MOST_TARGETS + 1]
    deviations = formulas.deviations_of(stats, measure, splitter.rows.y[at], splitter.rows.size[at], name, caption)
    return [*deviations, formulas.impurity_of(stats, measure, name)]


def _class_weights(fmt: Formatter, splitter: Splitter) -> list[Block]:
    if not fmt.weighted:
        return []
    weights, stats = splitter.training.class_weight, splitter.stats
    return [
        "Class weights multiply each class's rows, and every formula then uses the products.",
        *(
            formulas.class_weight(weights[at], stats[at] / weights[at], stats[at], at, fmt.task.classes[at])
            for at in np.flatnonzero(stats)[:MOST_BRANCHES].tolist()
        ),
    ]

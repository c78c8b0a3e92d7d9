"""How one candidate is scored: the lines that matter most, and further topics to open."""

from collections.abc import Callable
from functools import partial

import numpy as np

from app.explanations import outputs, significance
from app.explanations.arithmetic import impurity as formulas
from app.explanations.arithmetic import similarity
from app.explanations.arithmetic.expressions import MOST_TARGETS, Name
from app.explanations.arithmetic.impurity import KNOWN, NODE, branch_name
from app.explanations.arithmetic.significance import adjusted_p
from app.explanations.blocks import Block, Grid, Topic
from app.explanations.conditions import MOST_LABELS, condition_text
from app.explanations.criteria import CRITERIA, Wording
from app.explanations.formatter import Formatter, capital
from app.explanations.tables import MOST_BRANCHES, branch_grid, left_out
from engine import Bools, CandidateSplit, Criterion, Floats, Splitter, Step, cached_property

MOST_TERMS = 600  # in all the branches' formulas together
MOST_SUMMED_UP = 3  # branches whose similarities are worked out beside the gain
COMPARED = [CRITERIA[name] for name in ("entropy", "gini", "error")]  # under "Other criteria"


def node_impurity(fmt: Formatter, splitter: Splitter) -> list[Block]:
    """In full, with the weights and a regression's deviations."""
    if not len(splitter.rows.y):
        return []
    if fmt.task.regression:
        every = np.ones(len(splitter.rows.y), np.bool_)
        return [*filter(None, [fmt.weighing.why]), *_spread(fmt, splitter, splitter.stats, every, NODE)]
    return [*_weights(fmt, splitter), formulas.impurity_of(splitter.stats, fmt.criterion)]


class Scoring:
    def __init__(self, fmt: Formatter, step: Step, candidate: CandidateSplit) -> None:
        assert candidate.branching
        splitter = step.splitter
        self.fmt, self.splitter, self.candidate = fmt, splitter, candidate
        self.searched, self.is_applied = splitter.was_found(candidate), candidate is splitter.applied
        self._surrogates = step.result.surrogates if self.is_applied else []  # only a split that was made has them
        self.split, self.name = candidate.branching, fmt.name(candidate.attribute)

    def summary(self) -> list[Block]:
        if self.fmt.chaid:
            return significance.test(self.fmt, self.split) + ([adjusted_p(self.candidate)] if self.searched else [])
        if self.fmt.criterion.rises:
            return [*self._similarities(), *self._score()]
        return [self._before(self.fmt.criterion), *self._score()]

    def in_full(self) -> list[Block]:
        """All that leads to the score, given the node's own impurity."""
        if self.fmt.chaid:
            return self.significance()
        known: list[Block] = [self._before(self.fmt.criterion)] if self.split.unplaced else []
        return [*self._branches(), *known, *self._score()]

    def topics(self) -> dict[str, Topic]:
        fmt, params, classes = self.fmt, self.fmt.params, not self.fmt.task.regression
        merging = partial(significance.merges, fmt, self.splitter, self.candidate.attribute)
        adjusting = partial(significance.adjustment, fmt, self.splitter, self.candidate)
        own = "The node's similarity" if fmt.criterion.rises else "The node's spread"
        offered: dict[str, tuple[object, str, Callable[[], list[Block]]]] = {  # when, its title, its blocks
            "merges": (fmt.chaid and self.searched, "Merging, round by round", merging),
            "tables": (fmt.chaid, capital(fmt.words.tables), partial(significance.tables, fmt, self.split)),
            "multiplier": (fmt.chaid and self.searched, "The multiplier", adjusting),
            "branches": (not fmt.chaid, "Each branch", self._branches),
            "deviations": (not classes, own, lambda: node_impurity(fmt, self.splitter)),
            "weights": (classes and fmt.weighing.title, fmt.weighing.title, lambda: _weights(fmt, self.splitter)),
            "missing": (self.n_missing > 0 or len(self._surrogates) > 0, "Missing values", self.missing),
            "average": (params.average_gain, "Average gain", lambda: average_gain(fmt, self.splitter)),
            "plane": (fmt.measure == Criterion.ERROR and self.candidate.half_space, "As a half-space", self.plane),
            "test": (params.alpha_split < 1 and not fmt.chaid, "Significance", self.significance),
            "others": (classes, "Other criteria", self._others),
        }
        return {key: Topic(title, blocks) for key, (wanted, title, blocks) in offered.items() if wanted}

    @cached_property
    def n_missing(self) -> float:
        lacks = np.isnan(self.splitter.values(self.candidate.attribute))
        return float(self.splitter.rows.size[lacks].sum()) if np.count_nonzero(lacks) else 0.0

    def missing(self) -> list[Block]:
        fmt, method = self.fmt, self.fmt.task.settings.missing
        if not self.n_missing:
            return self._surrogate_grid()
        lack = f"{self.name} is missing in {fmt.counted(self.n_missing, 'row')} here."
        if self.split.unplaced:
            lack += " The score is worked out on the other rows"
            known: list[Block] = [f"{lack}, and multiplied by the known fraction.", formulas.known_fraction(self.split)]
            known = [f"{lack}."] if fmt.criterion.rises else known
            return known + (self._fractions() if method == "fractional" else self._surrogate_grid())
        if method == "own_branch":
            return [f"{lack} Missing counts as a value of its own, and its branch names it."]
        value = "median" if self.split.numeric else "most common value"
        among = "the rows of its own class" if method == "most_common_in_class" else "the node's rows"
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
            formulas.half_space(plane.v, plane.b),
        ]

    def significance(self) -> list[Block]:
        split, sent = self.splitter.tested(self.candidate), "Rows that lack a value count where they are sent."
        tables = significance.tables(self.fmt, split)
        return [*[sent] * (split is not self.split), *tables, *significance.test(self.fmt, split)]

    def _before(self, by: Wording) -> Block:
        if self.split.unplaced:
            return formulas.impurity_of(self.split.placed, by, KNOWN, f"The rows with a value for {self.name}")
        return formulas.impurity_of(self.split.placed, by)

    def _similarities(self) -> list[Block]:
        """The node's and its branches', each from its residuals."""
        fmt, split, taken = self.fmt, self.split, self.splitter.branches(self.split)
        known = (KNOWN, f"The rows with a value for {self.name}") if split.unplaced else (NODE, "")
        groups = [(split.placed, taken >= 0, *known)]
        if len(split.sizes) <= MOST_SUMMED_UP:
            tests = enumerate(fmt.branches(split))
            groups += [(split.table[at], taken == at, branch_name(at), test) for at, test in tests if split.sizes[at]]
        return [
            similarity.similarity_of(
                outputs.sums_of(self.splitter, stats, rows), fmt.params.l2, fmt.criterion.of(stats), name, caption
            )
            for stats, rows, name, caption in groups
        ]

    def _score(self) -> list[Block]:
        fmt, lines = self.fmt, list[Block]()
        lines += [formulas.errors(self.split)] if fmt.measure == Criterion.ERROR else []
        lines.append(formulas.gain(self.split, fmt.criterion))
        if self.candidate.penalty:
            lines.append(f"The threshold penalty, for choosing among {self.candidate.n_thresholds:,} cuts:")
            lines += formulas.penalty(self.candidate, self.splitter.training.mean_weight)
        return lines + list(formulas.gain_ratio(self.candidate) if fmt.by_ratio else [])

    def _branches(self) -> list[Block]:
        return [branch_grid(self.fmt, self.split, self.fmt.criterion), *self._each_branch(self.fmt.criterion)]

    def _each_branch(self, by: Wording) -> list[Block]:
        fmt, split, lines = self.fmt, self.split, list[Block]()
        most = min(MOST_BRANCHES, max(MOST_TERMS // split.table.shape[1], 2))
        taken = self.splitter.branches(split) if fmt.task.regression else None
        for branch, test in enumerate(fmt.branches(split, most)):
            if split.weights[branch] <= 0:
                continue
            stats, name = split.table[branch], branch_name(branch)
            if taken is None:
                lines.append(formulas.impurity_of(stats, by, name, test))
            else:
                lines += _spread(fmt, self.splitter, stats, taken == branch, name, test)
        return [*lines, *left_out(len(split.sizes) - most, "branch", "branches"), formulas.remainder(split, by)]

    def _others(self) -> list[Block]:
        lines: list[Block] = []
        for by in COMPARED:
            if by.measure != self.fmt.measure or self.fmt.chaid:
                lines += [f"By {by.impurity}:", self._before(by), *self._each_branch(by), formulas.gain(self.split, by)]
            if by.measure == Criterion.ENTROPY and not self.fmt.by_ratio:
                lines += ["The gain ratio divides information gain by split information:"]
                lines += formulas.gain_ratio(self.candidate)
        return lines

    def _fractions(self) -> list[Block]:
        tests = enumerate(self.fmt.branches(self.split, MOST_BRANCHES))
        return [
            "Each such row then goes down every branch, with these fractional weights:",
            *(formulas.fractional_weight(self.split, at, test) for at, test in tests if self.split.sizes[at]),
        ]

    def _surrogate_grid(self) -> list[Block]:
        fmt, rows = self.fmt, []
        if not self._surrogates:
            found = "No surrogate beats" if self.is_applied else "A surrogate would have to beat"
            return [f"{found} sending such rows down the larger branch."]
        for surrogate in self._surrogates:
            attribute = fmt.task.attribute(surrogate.attribute)
            texts = [condition_text(fmt.task, attribute, test, MOST_LABELS) for test in surrogate.tests]
            rows.append([surrogate.attribute, *texts, fmt.figure(surrogate.agreement)])
        head = ["Attribute", *(f"As {test}" for test in fmt.branches(self.split, 2)), "Agreement"]
        said = (
            f"A row without {self.name} follows the first surrogate that it has a value for, or else the larger "
            "branch. Agreement is the share of rows that a surrogate sends the same way as the split."
        )
        return [said, Grid("Surrogates", head, rows, labels=3)]


def average_gain(fmt: Formatter, splitter: Splitter) -> list[Block]:
    if (average := splitter.average_gain) is None:
        return ["No attribute can set the average gain here."]
    gains, some_left_out = splitter.averaged_gains
    return [
        f"Only attributes with at least the average gain (less {fmt.given(splitter.AVERAGE_SLACK)}) compete on gain "
        "ratio. The average is over those that can split the node, after any threshold penalty"
        + (", leaving out those with very many values." if some_left_out else "."),
        formulas.average_gain(gains, average),
    ]


def _spread(
    fmt: Formatter, splitter: Splitter, stats: Floats, rows: Bools, name: Name, caption: str = ""
) -> list[Block]:
    """A regression's impurity, from the targets of some of the node's rows."""
    by, at = fmt.criterion, np.flatnonzero(rows)[: MOST_TARGETS + 1]
    if by.rises:
        sums, own = outputs.sums_of(splitter, stats, rows), formulas.impurity_of(stats, by, name)
        return [*outputs.totals(fmt, sums, name, caption), own, similarity.output_value(sums, by.l2, name)]
    deviations = formulas.deviations_of(fmt, stats, splitter.rows.y[at], splitter.weights[at], name, caption)
    return [*deviations, formulas.impurity_of(stats, by, name)]


def _weights(fmt: Formatter, splitter: Splitter) -> list[Block]:
    """How each class's total comes from its rows."""
    if not fmt.weighing.why:
        return []
    weights, stats, classes = splitter.training.class_weight, splitter.stats, fmt.task.classes
    return [
        fmt.weighing.why,
        *(
            formulas.class_weight(weights[at], stats[at] / weights[at], stats[at], at, classes[at])
            if fmt.weighted
            else formulas.class_total(splitter.weights[splitter.rows.y == at], stats[at], at, classes[at])
            for at in np.flatnonzero(stats)[:MOST_BRANCHES].tolist()
        ),
    ]

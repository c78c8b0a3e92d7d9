"""What a tree does to a row, as expressions over its cells. SQL and PMML are two spellings of these.

As in both, a test of a missing cell is neither true nor false, and only a true condition counts.
"""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from app.web.jobs import giving_way
from engine import SHARE, STAY, Program, Routing, RoutingTest

Key = str | float | None  # a nominal label, an ordinal one's rank, or None for any text that means missing


@dataclass(frozen=True)
class Among:
    attribute: int
    keys: Sequence[Key]
    negated: bool = False


@dataclass(frozen=True)
class UpTo:
    attribute: int
    threshold: float
    negated: bool = False


@dataclass(frozen=True)
class IsNull:
    attribute: int
    negated: bool = False


@dataclass(frozen=True)
class Surrogates:
    """The first test that places the row decides. Each has conditions for yes, for no, and for neither."""

    tests: Sequence[tuple["Expression", "Expression", "Expression"]]
    otherwise: "Expression"


@dataclass(frozen=True)
class Apply:
    function: str  # and, or, +, -, *, /, =, <, >, >= or exp
    arguments: Sequence["Expression"]


@dataclass(frozen=True)
class Case:
    whens: Sequence[tuple["Expression", "Expression"]]
    otherwise: "Expression"


@dataclass(frozen=True)
class Name:
    """Of a value that was worked out before."""

    name: str


@dataclass(frozen=True)
class Leaf:
    node: int
    remark: str


@dataclass(frozen=True)
class Total:
    """The sum over trees of a figure at the node where the row ends. A row that is shared out gets a blend."""

    trees: Sequence[tuple[Program, dict[int, float]]]


Expression = Among | UpTo | IsNull | Surrogates | Apply | Case | Name | Leaf | Total | str | float | None
Answer = Callable[[int], Expression]  # by node

TRUE, FALSE = Apply("and", ()), Apply("or", ())
NEUTRAL: dict[str, Expression] = {"and": TRUE, "or": FALSE, "+": 0.0, "*": 1.0}


def joined(function: str, terms: Iterable[Expression]) -> Expression:
    """Without the terms that change nothing."""
    neutral = NEUTRAL[function]
    kept = [term for term in terms if term != neutral]
    return Apply(function, kept) if kept[1:] else kept[0] if kept else neutral


def leads_to(program: Program, split: Routing, ends: Collection[int]) -> Expression:
    """Whether a row at this split goes on to one of these children, or to STAY or SHARE."""
    if len(split.tests) == 1:
        return _alone(program, split, ends)
    others = split.shares.keys() - ends
    tests = [
        (_fits(program, test, ends), _fits(program, test, others), _unplaced(program, test)) for test in split.tests
    ]
    taken = {fallback in ends for fallback in split.fallbacks}
    if len(taken) == 2:
        return Surrogates(tests, _alone(program, split, ends))
    return Surrogates(tests, TRUE if True in taken else FALSE)


def _alone(program: Program, split: Routing, ends: Collection[int]) -> Expression:
    """By its own test and its fallbacks. A label that an ordinal column never had is missing."""
    test = split.tests[0]
    column, gap = program.columns[test.attribute], IsNull(test.attribute) if split.missing in ends else FALSE
    if column.kind == "numeric":
        return joined("or", [_fits(program, test, ends), gap])
    if column.kind == "ordinal":
        listed, rest = dict.fromkeys(range(len(column.labels)), split.unseen) | _labels(program, test), split.missing
    else:
        listed, rest = _labels(program, test) | {None: split.missing}, split.unseen
    keys = [key for key, end in listed.items() if (end in ends) != (rest in ends)]
    unlisted = IsNull(test.attribute, negated=True) if rest in ends else FALSE
    return joined("or", [Among(test.attribute, keys, rest in ends) if keys else unlisted, gap])


def _unplaced(program: Program, test: RoutingTest) -> Expression:
    if program.columns[test.attribute].kind == "numeric":
        return IsNull(test.attribute)
    return Apply("or", [IsNull(test.attribute), Among(test.attribute, list(_labels(program, test)), negated=True)])


def _labels(program: Program, test: RoutingTest) -> dict[Key, int]:
    if test.exact:
        return dict[Key, int](test.routes.items())
    ranks = range(len(program.columns[test.attribute].labels))
    return {rank: next(child for key, child in test.routes.items() if rank <= float(key)) for rank in ranks}


def _fits(program: Program, test: RoutingTest, ends: Collection[int]) -> Expression:
    """Whether the test itself sends the row to one of these children."""
    at = test.attribute
    if program.columns[at].kind != "numeric":
        keys = [key for key, child in _labels(program, test).items() if child in ends]
        return Among(at, keys) if keys else FALSE
    ranges, above = [], list[Expression]()
    for key, child in test.routes.items():
        below = [UpTo(at, float(key))] * (key != math.inf)
        if child in ends:
            ranges.append(joined("and", [*above, *below] or [IsNull(at, negated=True)]))
        above = [UpTo(at, float(key), negated=True)]
    return joined("or", ranges)


def rule_conditions(program: Program) -> Iterable[tuple[int, Expression]]:
    known = dict[int, Expression]()
    for leaf, conditions in giving_way(program.rules.items()):
        for node, child in conditions:
            known[child] = known.get(child) or leads_to(program, program.splits[node], {child})
        yield leaf, joined("and", [known[child] for _, child in conditions])


def case_of(program: Program, answer: Answer, most_nested: int) -> Expression:
    """The answer of the node at which a row ends, or is first shared out. Each condition is written once.

    A split's last branch needs none, and its own splits go on in the same CASE. In a shallow tree that is the branch
    of the fallback, so that few conditions name NULL. In a deep one it is the largest, so that CASEs nest only as deep
    as the logarithm of the tree's size.
    """
    if program.rules:
        return Case([(condition, answer(leaf)) for leaf, condition in rule_conditions(program)], answer(0))
    sizes = dict[int, int]()
    for node, split in reversed(program.splits.items()):
        sizes[node] = sum(sizes.get(child, 1) for child in split.shares)

    def under(node: int) -> Expression:
        whens = list[tuple[Expression, Expression]]()
        while split := program.splits.get(node):
            fallback = split.unseen if program.columns[split.tests[0].attribute].kind == "nominal" else split.missing
            last = fallback if program.depth <= most_nested else max(split.shares, key=lambda at: sizes.get(at, 1))
            for child in giving_way(split.shares):
                if child != last and (condition := leads_to(program, split, {child})) != FALSE:
                    whens.append((condition, under(child)))
            if last < 0:
                break
            if min(split.fallbacks) < 0:
                whens.append((leads_to(program, split, {STAY, SHARE}), answer(node)))
            node = last
        return Case(whens, answer(node)) if whens else answer(node)

    return under(0)


def blend_of(program: Program, figures: dict[int, float], node: int = 0) -> Expression:
    """For a tree that shares rows out: the sum over a split's branches of the row's part there, times their figure."""
    if not (split := program.splits.get(node)):
        return figures[node]
    shared = leads_to(program, split, {SHARE}) if SHARE in split.fallbacks else FALSE
    subtrees = [child for child in split.shares if child in program.splits]
    leaves = {child: figures[child] for child in split.shares if child not in program.splits}
    mean = sum(split.shares[child] * figure for child, figure in leaves.items())
    if STAY in split.fallbacks:
        leaves[STAY] = figures[node]

    def chosen(ends: dict[int, float], if_shared: float, is_all: bool = False) -> Expression:
        whens: list[tuple[Expression, Expression]]
        whens = [(leads_to(program, split, {end}), figure) for end, figure in giving_way(ends.items())]
        return Case(whens, if_shared) if is_all else Case([*whens, (shared, if_shared)], 0.0)

    terms: list[Expression] = [
        Apply("*", [blend_of(program, figures, child), chosen({child: 1.0}, split.shares[child])]) for child in subtrees
    ]
    return joined("+", [*terms, chosen(leaves, mean, not subtrees) if leaves else 0.0])

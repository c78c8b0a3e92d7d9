"""Russell and Norvig's chi-square pruning: from the leaves up, a test goes unless its branches differ significantly.

Only a test with nothing but leaves under it is judged, so one that stays shelters all those above it. The counts are
plain rows, whatever the class weights or costs.
"""

import math
from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats, Ints, Records, boolean
from engine.growth.significance import independence, log_chi_square_tail
from engine.jit import kernel
from engine.pruning.cuts import UPWARDS, Context, Cuts, Kept, PruningMethod
from engine.tree.codes import Reason, State
from engine.tree.log import Tree

ALPHA = 0.05
HALVINGS = 60
NEEDS_CLASSES = "Chi-square pruning compares counts of classes. Prune by cost complexity for a numeric target."


def critical_value(alpha: float, df: float) -> float:
    """The statistic whose p-value is alpha, as a book's table gives it."""
    low, high = 0.0, 2 * df + 4 * abs(math.log(alpha))  # which is beyond it (Laurent and Massart 2000)
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if log_chi_square_tail(middle, float(df)) > math.log(alpha) else (low, middle)
    return low


def _tested(tree: Tree, context: Context) -> tuple[dict[str, Floats], Floats]:
    """By node: the figures, and how far log p is below the level's. That is infinite at a sheltered test."""
    alpha = context.setting("alpha_prune") or ALPHA
    tests = _test(tree.nodes, tree.stats, context.task.training.weight_per_row, math.log(alpha))
    statistic, df, log_p, margins = tests.T
    figures = statistic, df, np.exp(log_p), np.full(len(df), alpha)
    return dict(zip(CHI_SQUARE.figures, figures, strict=True)), margins


def _cuts(tree: Tree, context: Context) -> Iterator[Cuts]:
    figures, margins = _tested(tree, context)
    nodes = CHI_SQUARE.in_turn(tree, np.flatnonzero((margins < 0) & tree.live()))
    yield Cuts(CHI_SQUARE, nodes, {name: values[nodes] for name, values in figures.items()})


def _keeps(tree: Tree, context: Context, nodes: Ints) -> Kept:
    figures, margins = _tested(tree, context)
    return Kept.nearest(CHI_SQUARE, nodes, margins[nodes], **{name: each[nodes] for name, each in figures.items()})


CHI_SQUARE: PruningMethod = PruningMethod(
    Reason.CHI_SQUARE,
    _cuts,
    figures=("chi_square", "df", "p_value", "alpha_prune"),
    keeps=_keeps,
    strengths=("alpha_prune",),
    other_obstacle=lambda regression, has_validation: NEEDS_CLASSES if regression else None,
    direction=UPWARDS,
)


@kernel
def _test(nodes: Records, stats: Floats, weight_per_row: Floats, log_alpha: float) -> Floats:
    """[node]: the statistic, its degrees of freedom, log p and the margin."""
    tests = np.zeros((len(nodes), 4))
    for at in range(len(nodes) - 1, -1, -1):
        node = nodes[at]
        if node.state != State.SPLIT:
            continue
        table, is_sheltered = np.empty((node.n_children, len(weight_per_row))), False
        for branch in range(node.n_children):
            child = node.first_child + branch
            is_sheltered |= nodes[child].state == State.SPLIT and tests[child, 3] >= 0
            for label in range(len(weight_per_row)):
                table[branch, label] = stats[nodes[child].stats, label] / weight_per_row[label]
        tests[at, 0], tests[at, 1], _, tests[at, 2] = independence(table, boolean(False))
        tests[at, 3] = np.inf if is_sheltered else log_alpha - tests[at, 2]
    return tests

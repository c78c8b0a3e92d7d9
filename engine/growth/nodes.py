"""New nodes: what their rows add up to, what they predict, and whether growth stops there."""

import numpy as np

from engine.arrays import Floats, Records, int64
from engine.growth.impurity import (
    ABSOLUTE,
    CENTRE,
    REGRESSION_STATS,
    SQUARES,
    SUM,
    WEIGHT,
    is_regression,
    majority,
    total_impurity,
)
from engine.growth.parameters import Criterion, Parameters
from engine.growth.rows import Rows
from engine.growth.search.cuts import SIZE_TOLERANCE
from engine.growth.training import Training
from engine.jit import helper, kernel
from engine.tree.codes import Reason, State
from engine.tree.log import NODE, Tree, unsplit


def plant(training: Training) -> Tree:
    """A tree whose root is undecided."""
    row, y = np.flatnonzero(training.size), training.data.target
    if training.params.criterion == Criterion.ABSOLUTE_ERROR:
        row = row[np.argsort(y[row], kind="stable")]
    rows = Rows(np.array([0]), np.array([len(row)]), row, training.size[row], y[row])
    root, stats = summarise(rows, training.class_weight, training.params.criterion)
    root["share"] = 1
    return Tree.seed(root, stats)


@kernel
def summarise(rows: Rows, class_weight: Floats, criterion: int) -> tuple[Records, Floats]:
    """An undecided node, and its stats, for each stretch of rows."""
    nodes, regression = np.zeros(len(rows.start), NODE), is_regression(criterion)
    stats = np.zeros((len(nodes), REGRESSION_STATS if regression else len(class_weight)))
    for i in range(len(nodes)):
        node = nodes[i]
        y, size = rows.y[rows.start[i] : rows.end[i]], rows.size[rows.start[i] : rows.end[i]]
        unsplit(node)
        node.parent = -1
        n = 0.0
        for part in size:
            n += part
        node.n = n
        if not regression:
            for at in range(len(y)):
                stats[i, int(y[at])] += size[at] * class_weight[int(y[at])]
            node.prediction = majority(stats[i])
        elif n > 0:
            node.prediction = _median(y, size, n) if criterion == Criterion.ABSOLUTE_ERROR else _mean(y, size, n)
            total = squares = absolute = 0.0
            for at in range(len(y)):
                deviation = y[at] - node.prediction
                total, squares = total + size[at] * deviation, squares + size[at] * deviation**2
                absolute += size[at] * abs(deviation)
            row = stats[i]
            row[WEIGHT], row[SUM], row[SQUARES], row[CENTRE], row[ABSOLUTE] = (
                n,
                total,
                squares,
                node.prediction,
                absolute,
            )
    return nodes, stats


@helper
def _mean(y: Floats, size: Floats, n: float) -> float:
    total = 0.0
    for at in range(len(y)):
        total += size[at] * (y[at] - y[0])  # about a value of its own, so that equal values have no spread
    return float(y[0] + total / n)


@helper
def _median(y: Floats, size: Floats, n: float) -> float:
    seen = 0.0
    for at in range(len(y) - 1):
        seen += size[at]
        if seen >= n / 2:
            return float(y[at] if seen > n / 2 else y[at] / 2 + y[at + 1] / 2)
    return float(y[-1])


@kernel
def risk_measure(criterion: int) -> int:
    """rpart's risk: the wrong rows, or the errors that the criterion adds up."""
    if criterion == Criterion.ABSOLUTE_ERROR:
        return criterion
    return int64(Criterion.VARIANCE) if is_regression(criterion) else int64(Criterion.ERROR)


@kernel
def stop_early(nodes: Records, stats: Floats, root: Floats, params: Parameters) -> None:
    """Make leaves of the nodes that need no search."""
    measure = risk_measure(params.criterion)
    least_risk = params.cp * total_impurity(root, measure)
    for i, node in enumerate(nodes):
        risk = total_impurity(stats[i], measure)
        if node.n <= 0:
            node.reason = Reason.EMPTY
        elif risk <= (0.0 if is_regression(params.criterion) else params.tolerance):
            node.reason = Reason.PURE
        elif node.depth >= params.max_depth:
            node.reason = Reason.MAX_DEPTH
        elif node.n < params.min_split - SIZE_TOLERANCE:
            node.reason = Reason.MIN_SPLIT
        elif risk <= least_risk:
            node.reason = Reason.CP
        else:
            continue
        node.state = State.LEAF

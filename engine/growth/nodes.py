"""New nodes: what their rows add up to, what they predict, and whether growth stops there."""

import numpy as np

from engine.arrays import Floats, Records, int64, uint64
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
    weight_of,
)
from engine.growth.parameters import Criterion, Parameters
from engine.growth.rows import SIZE_TOLERANCE, Rows, rows_at_root
from engine.growth.training import Training
from engine.jit import brief_and_unmanaged, inlined, kernel
from engine.tree.codes import Reason, State
from engine.tree.log import NODE, Tree, unsplit


def plant(training: Training) -> Tree:
    """A tree whose root is undecided."""
    root, stats = nodes_for(rows_at_root(training), training)
    root["share"] = 1
    return Tree.seed(root, stats)


def nodes_for(rows: Rows, training: Training) -> tuple[Records, Floats]:
    params = training.params
    nodes, stats = new_nodes(rows, training.data.n_classes, params.criterion)
    if params.criterion == Criterion.SIMILARITY:
        np.divide(stats[:, SUM], stats[:, WEIGHT] + params.l2, out=nodes["prediction"], where=nodes["n"] > 0)
    if not training.rule.is_majority:
        nodes["prediction"] = training.rule.predictions(stats)
    return nodes, stats


@kernel
def new_nodes(rows: Rows, n_classes: int, criterion: int) -> tuple[Records, Floats]:
    """An undecided node, and its stats, for each stretch of rows."""
    nodes = np.zeros(len(rows.start), NODE)
    stats = np.zeros((len(nodes), REGRESSION_STATS if is_regression(criterion) else n_classes))
    _add_up(rows, criterion, nodes, stats)
    return nodes, stats


@inlined
def _add_up(rows: Rows, criterion: int, nodes: Records, stats: Floats) -> None:
    for i in range(len(nodes)):
        node, own, start, end = nodes[i], stats[i], rows.start[i], rows.end[i]
        y, size, weight = rows.y[start:end], rows.size[start:end], rows.weight[start:end]
        unsplit(node)
        node.parent = -1
        if not is_regression(criterion):
            node.n = _count_classes(y, size, weight, own)
            node.prediction = majority(own)
        elif end > start:
            node.n = _add_deviations(y, size, weight, criterion, own)
            node.prediction = own[CENTRE]


@inlined
def _count_classes(y: Floats, size: Floats, weight: Floats, stats: Floats) -> float:
    """Fill in the stats, and return the sum of the sizes."""
    n = first = second = 0.0
    if len(stats) == 2:  # the same sums, but held in registers
        for at in range(len(y)):
            n, first, second = n + size[at], first + weight[at] * (1 - y[at]), second + weight[at] * y[at]
        stats[0], stats[1] = first, second
        return n
    for at in range(len(y)):
        n += size[at]
        stats[uint64(int64(y[at]))] += weight[at]
    return n


@inlined
def _add_deviations(y: Floats, size: Floats, weight: Floats, criterion: int, stats: Floats) -> float:
    """Fill in the stats, and return the sum of the sizes."""
    n = whole = above = total = squares = absolute = 0.0
    for at in range(len(y)):
        n, whole = n + size[at], whole + weight[at]
        above += weight[at] * (y[at] - y[0])  # about a value of its own, so that equal values have no spread
    if n > 0:
        centre = _median(y, weight, whole) if criterion == Criterion.ABSOLUTE_ERROR else y[0] + above / whole
        centre = 0.0 if criterion == Criterion.SIMILARITY else centre
        for at in range(len(y)):
            deviation = y[at] - centre
            total, squares = total + weight[at] * deviation, squares + weight[at] * deviation**2
            absolute += weight[at] * abs(deviation)
        stats[WEIGHT], stats[SUM], stats[SQUARES], stats[ABSOLUTE], stats[CENTRE] = (
            whole,
            total,
            squares,
            absolute,
            centre,
        )
    return n


@inlined
def _median(y: Floats, weight: Floats, whole: float) -> float:
    seen = 0.0
    for at in range(len(y) - 1):
        seen += weight[at]
        if seen >= whole / 2 * (1 - 1e-12):  # half, but for rounding in the weights
            return float(y[at] if seen > whole / 2 * (1 + 1e-12) else y[at] / 2 + y[at + 1] / 2)
    return float(y[-1])


@kernel
def risk_measure(criterion: int) -> int:
    """rpart's risk: the wrong rows, or the errors that the criterion adds up."""
    if criterion == Criterion.ABSOLUTE_ERROR:
        return criterion
    return int64(Criterion.VARIANCE) if is_regression(criterion) else int64(Criterion.ERROR)


@brief_and_unmanaged
def stop_early(nodes: Records, stats: Floats, root: Floats, params: Parameters) -> None:
    """Make leaves of the nodes that need no search."""
    measure = risk_measure(params.criterion)
    least_risk = params.cp * total_impurity(root, measure)
    for i, node in enumerate(nodes):
        risk = total_impurity(stats[i], measure)
        if node.n <= 0:
            node.reason = Reason.EMPTY
        elif risk <= (0.0 if is_regression(measure) else params.tolerance * (weight_of(stats[i], measure) / node.n)):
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

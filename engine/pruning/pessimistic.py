"""C4.5's error-based pruning with subtree raising, as in Weka's J48, or as Witten and Frank's book has it."""

import math
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Records, boolean, int64
from engine.growth.dividing import TreeTooLarge, follow_all, hand_out
from engine.growth.entries import MAX_POSITIONS
from engine.growth.nodes import new_nodes
from engine.growth.parameters import Criterion
from engine.growth.rows import Rows, rows_at
from engine.growth.training import Training
from engine.jit import helper, kernel
from engine.pruning.cuts import Context, Cuts, Kept, PruningMethod
from engine.pruning.penalties import EPSILON, LEAF_PENALTY, STANDARD_ERROR, left_behind
from engine.tree.codes import Action, Reason, State
from engine.tree.log import NODE, Tree, unsplit

CONFIDENCE = 0.25
PRUNING_SLACK = 0.1  # of an error, in favour of the smaller tree
SLICE = 20_000_000  # rows and counts worked through for one batch of cuts
MOST_HELD_ROWS = 100_000_000  # along one path, each node of which keeps its rows

ESTIMATES = "leaf_estimate", "subtree_estimate", "raised_estimate"
COMPARISON = np.dtype([("node", "i8"), ("child", "i8"), *((name, "f8") for name in ESTIMATES)])
PRUNED, KEPT = -1, -2  # in place of the child that is raised


class Confidence(NamedTuple):
    factor: float
    z: float  # the normal quantile of 1 - factor; Quinlan's own program reads a coarser one from a table
    is_plain: bool  # Witten and Frank's: the normal approximation as it is, with no half error and no slack

    @classmethod
    def of(cls, factor: float, is_plain: bool = False) -> "Confidence":
        return cls(float(factor), -NormalDist().inv_cdf(factor), is_plain)

    @property
    def method(self) -> PruningMethod:
        return WITTEN_FRANK if self.is_plain else PESSIMISTIC

    def extra_errors(self, n: float, errors: float) -> float:
        return extra_errors(n, errors, self)

    def estimate(self, counts: Floats) -> float:
        """The pessimistic errors of a leaf."""
        n, errors = float(counts.sum()), float(counts.sum() - counts.max())
        return errors + extra_errors(n, errors, self) if n >= EPSILON else 0.0


def pessimistic_cuts(
    tree: Tree, training: Training, factor: float, raising: bool = True, is_plain: bool = False
) -> Iterator[Cuts]:
    """From the leaves up, take the least estimated errors: as a leaf, as it is, or with the heaviest child raised."""
    estimate, confidence = np.full(len(tree.nodes), np.nan), Confidence.of(factor, is_plain)
    for compared, renewals in _comparisons(tree, training, 0, estimate, confidence, raising):
        cuts, start = compared[compared["child"] != KEPT], 0
        for at, renewal in zip(np.flatnonzero(cuts["child"] >= 0), renewals, strict=True):
            records, stats = renewal
            records["prediction"] = training.rule.predictions(stats)[records["answer"]]
            yield _batch(cuts[start:at], confidence)
            raised = _batch(cuts[at : at + 1], confidence)
            yield raised._replace(action=Action.RAISE, other=cuts[at]["child"], raised=renewal)
            start = int(at) + 1
        yield _batch(cuts[start:], confidence)


def pessimistic_keeps(
    tree: Tree, training: Training, nodes: Ints, factor: float, raising: bool = True, is_plain: bool = False
) -> Kept:
    """The nearest is that whose leaf is least worse, since trying to raise at every node costs far more."""
    estimate, top = np.full(len(tree.nodes), np.nan), int(nodes[0]) if len(nodes) == 1 else 0
    confidence = Confidence.of(factor, is_plain)
    compared = next(_comparisons(tree, training, top, estimate, confidence, raising=False))[0]
    compared = compared[np.isin(compared["node"], nodes)]
    own = compared[(compared["leaf_estimate"] - compared["subtree_estimate"]).argmin()]
    node = int(own["node"])
    if raising:
        estimate[node] = np.nan
        own = next(_comparisons(tree, training, node, estimate, confidence, raising))[0][0]
    return Kept(confidence.method, node, {name: float(own[name]) for name in ESTIMATES} | {"confidence": factor})


def _comparisons(
    tree: Tree, training: Training, top: int, estimate: Floats, confidence: Confidence, raising: bool
) -> Iterator[tuple[Records, list[tuple[Records, Floats]]]]:
    """Batches of COMPARISON and raised subtrees, for the splits from `top` down whose estimate is still NaN."""
    rows, nodes = rows_at(tree, training, np.array([top])), tree.nodes.copy()
    data = tree.routes, training.data.attributes, training.weight, training.data.n_classes, training.stakes
    stats = tree.stats[nodes["stats"]]
    while np.isnan(estimate[top]):
        found, renewals = _prune(nodes, stats, estimate, data, top, rows, confidence, bool(raising), SLICE)
        yield np.array(found, COMPARISON), renewals


def _batch(cuts: Records, confidence: Confidence) -> Cuts:
    figures: dict[str, Floats | float] = {name: cuts[name] for name in ESTIMATES}
    return Cuts(confidence.method, cuts["node"], figures | {"confidence": confidence.factor})


def _strength(context: Context) -> tuple[float, bool, bool]:
    """The confidence factor, whether to raise, and whether the estimate is plain. The book's example does not raise."""
    is_plain, raising = context.setting("estimate") == WITTEN_FRANK.name, context.strength.raising
    return context.setting("confidence") or CONFIDENCE, not is_plain if raising is None else raising, is_plain


def _cuts(tree: Tree, context: Context) -> Iterator[Cuts]:
    return pessimistic_cuts(tree, context.task.training, *_strength(context))


def _keeps(tree: Tree, context: Context, nodes: Ints) -> Kept:
    return pessimistic_keeps(tree, context.task.training, nodes, *_strength(context))


WITTEN_FRANK: PruningMethod = PruningMethod(Reason.WITTEN_FRANK, _cuts, (*ESTIMATES, "confidence"), _keeps)
PESSIMISTIC: PruningMethod = PruningMethod(
    Reason.PESSIMISTIC,
    _cuts,
    figures=WITTEN_FRANK.figures,
    keeps=_keeps,
    strengths=("estimate", "confidence", "raising"),
    classes_only=True,
    variants=(WITTEN_FRANK, LEAF_PENALTY, STANDARD_ERROR),
)


@helper
def _upper_limit(n: float, errors: float, z: float) -> float:
    """On the errors among n rows, by the normal approximation."""
    f = errors / n
    return n * (f + z * z / (2 * n) + z * math.sqrt(f / n - f * f / n + z * z / (4 * n * n))) / (1 + z * z / n)


@kernel
def extra_errors(n: float, errors: float, confidence: Confidence) -> float:
    """How far the upper confidence limit on a leaf's errors lies above those seen."""
    if confidence.factor > 0.5:
        return 0.0
    if confidence.is_plain:
        return _upper_limit(n, errors, confidence.z) - errors
    e = max(errors, 1.0)
    extra = max(n - e, 0.0) if e + 0.5 >= n else _upper_limit(n, e + 0.5, confidence.z) - e
    if errors >= 1:
        return extra
    with_none = n * (1 - confidence.factor ** (1 / n))  # exact for no errors; in between, interpolate
    return float(with_none + errors * (extra - with_none))


@helper
def _as_leaf(stats: Floats, stakes: Floats, confidence: Confidence) -> float:
    n = most = 0.0
    for label in range(len(stats)):
        weight = stats[label] * stakes[label]
        n, most = n + weight, max(most, weight)
    return n - most + extra_errors(n, n - most, confidence) if n >= EPSILON else 0.0


Data = tuple[Records, Floats, Floats, int, Floats]  # routes, attributes, the rows' weights, classes and their stakes


@kernel
def _prune(
    nodes: Records,
    stats: Floats,
    estimate: Floats,
    data: Data,
    top: int,
    rows: Rows,
    confidence: Confidence,
    raising: bool,
    budget: int,
) -> tuple[list[tuple[int, int, float, float, float]], list[tuple[Records, Floats]]]:
    """The next comparisons, and each raised subtree. An estimate is NaN until settled, so another call can go on."""
    compared, renewals = [(0, 0, 0.0, 0.0, 0.0)][:0], [(nodes, stats)][:0]
    stack, slack = [(top, False, rows, 0)], (0.0 if confidence.is_plain else PRUNING_SLACK) + EPSILON
    while stack and budget > 0:
        at, children_done, here, held = stack.pop()
        if not np.isnan(estimate[at]):
            continue
        node = nodes[at]
        first, end = int64(node.first_child), node.first_child + node.n_children
        leaf = _as_leaf(stats[at], data[4], confidence)
        if node.state != State.SPLIT:
            estimate[at] = leaf
            continue
        if not children_done:
            stack.append((at, True, here, held))
            below = _send_down(nodes, np.full(1, at), here, data)[0]
            if held + len(below.row) > MOST_HELD_ROWS:
                raise TreeTooLarge
            for i in range(end - first - 1, -1, -1):
                own = Rows(below.start[i : i + 1], below.end[i : i + 1], below.row, below.size, below.weight, below.y)
                stack.append((first + i, False, own, held + len(below.row)))
            continue
        subtree, heaviest = left_behind(stats[at], stats[first:end], data[4]), first
        for child in range(first, end):
            subtree += estimate[child]
            heaviest = child if nodes[child].n > nodes[heaviest].n - EPSILON else heaviest
        raised, records, renewed = leaf if raising else np.inf, nodes[:0], stats[:0]
        if raising and nodes[heaviest].state == State.SPLIT:
            raised, records, renewed = _raise(nodes, at, heaviest, here, data, confidence)
            budget -= renewed.size + (here.end[0] - here.start[0]) * (records[-1].depth - node.depth + 1)
        if leaf - min(subtree, raised) < slack:
            node.state, estimate[at] = State.PRUNED, leaf
            compared.append((at, PRUNED, leaf, subtree, raised))
        elif raised - subtree < slack:
            compared.append((at, heaviest, leaf, subtree, raised))
            renewals.append((records, renewed))
            for i, record in enumerate(records):
                nodes[record.id], estimate[record.id] = record, np.nan
                for label in range(stats.shape[1]):
                    stats[record.id, label] = renewed[i, label]
            stack.append((at, False, here, held))
        else:
            estimate[at] = subtree
            compared.append((at, KEPT, leaf, subtree, raised))
    return compared, renewals


@helper
def _send_down(nodes: Records, ids: Ints, rows: Rows, data: Data) -> tuple[Rows, Floats]:
    """The rows and shares of these nodes' children, worked out afresh from the rows that arrive."""
    splits, branch, n_children = np.empty(len(ids), NODE), np.empty(len(rows.row), np.int32), 0
    for i, at in enumerate(ids):
        splits[i] = nodes[at]
        splits[i].first_child, splits[i].n_children = (
            n_children,
            nodes[at].n_children * (nodes[at].state == State.SPLIT),
        )
        n_children += splits[i].n_children
    follow_all(int64(0), int64(1), rows, splits, data[0], data[1], branch)
    return hand_out(rows, splits, branch, data[2], boolean(False), int64(MAX_POSITIONS))[:2]


@helper
def _raise(
    nodes: Records, at: int, child: int, rows: Rows, data: Data, confidence: Confidence
) -> tuple[float, Records, Floats]:
    """Put a child in its parent's place: the estimated errors, and the subtree's new records and stats."""
    ids = [child]
    for above in ids:
        for below in range(nodes[above].n_children if nodes[above].state == State.SPLIT else 0):
            ids.append(nodes[above].first_child + below)  # noqa: PERF401
    records, stats = np.empty(len(ids), NODE), np.empty((len(ids), data[3]))
    parents, estimate, share = np.zeros(len(ids), np.int64), 0.0, np.full(1, nodes[at].share)
    start, end = 0, 1
    while start < end:  # a level at a time
        fresh, fresh_stats = new_nodes(rows, data[3], int64(Criterion.ERROR))
        level, next_end = np.empty(end - start, np.int64), end
        for i in range(start, end):
            level[i - start] = ids[i]
            records[i] = nodes[ids[i]]
            record, parent, new = records[i], records[parents[i]], fresh[i - start]
            record.id, record.parent, record.depth = ids[i], parent.id, parent.depth + 1
            if i == 0:
                record.id, record.parent, record.depth = at, nodes[at].parent, nodes[at].depth
            record.n, record.share, record.stats = new.n, share[i - start], i
            record.answer = i if new.n > 0 else int64(parent.answer)  # its prediction is for the caller to set
            for label in range(stats.shape[1]):
                stats[i, label] = fresh_stats[i - start, label]
            if record.state != State.OPEN:  # what decided it no longer holds for its new rows
                record.reason = Reason.PESSIMISTIC
            if record.state == State.PRUNED:
                record.state = State.LEAF
                unsplit(record)
            parents[next_end : next_end + record.n_children] = i
            next_end += record.n_children
        rows, share = _send_down(nodes, level, rows, data)
        start, end = end, next_end
    end = 1
    for i in range(len(records)):
        own, start, end = stats[i], end, end + records[i].n_children
        estimate += left_behind(own, stats[start:end], data[4]) if end > start else _as_leaf(own, data[4], confidence)
    return estimate, records, stats

"""How wrong the tree was after each of its steps, in one pass over the rows.

A row is followed through the tree's history: at each node it takes every record that the node has
had, for the steps in which that record was in force. This costs about one prediction, however many
steps there were. Most nodes have only been a leaf and then a split, and rows pass those as they do in a prediction.
"""

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records, int64, uint64
from engine.data.matrix import Matrix, row_losses
from engine.jit import THREADS, helper, in_parallel, inlined, kernel
from engine.tree.codes import SHARE, STAY, State
from engine.tree.deciding import MAJORITY, Choice, DecisionRule, verdict
from engine.tree.log import Tree
from engine.tree.routing import add_answer, arrivals, follow, go_abreast, predict, size_of

VISIT = np.dtype([("part", "f8"), ("at", "i8"), ("start", "i8"), ("end", "i8"), ("shared", "i8")])
AS_LEAF = np.dtype([("prediction", "f8"), ("parent", "i8"), ("start", "u4"), ("end", "u4")])
BLOCKS = 8  # fixed, so that sums come out the same on any number of threads
FEW_ROWS = 0.1  # of all; past it, predicting every row is quicker than replaying those at a node
assert THREADS <= BLOCKS


@inlined
def loss(predicted: float, actual: float, n_classes: int) -> float:
    return 1.0 * (predicted != actual) if n_classes else (predicted - actual) ** 2


@inlined
def priced_loss(predicted: float, actual: float, n_classes: int, prices: Floats) -> float:
    """By `prices` like `Task.costs`, unless they are empty."""
    if len(prices) == 0:
        return loss(predicted, actual, n_classes)
    return float(prices[int(actual) if 0 <= actual < n_classes else n_classes, int(predicted)])


def losses(tree: Tree, data: Matrix, known: Floats | None = None, rule: DecisionRule = MAJORITY) -> Floats:
    """Wrong rows, or the sum of squared errors, after step 0, 1, ... `known` holds those of the first steps."""
    if known is None or len(known) == 0:
        return _losses_from(tree, rule, data, 0)
    since = len(known) - 1
    if since >= tree.step:
        return known[: tree.step + 1]
    if since < tree.step - 1:
        return np.append(known, _losses_from(tree, rule, data, since)[1:])
    node = tree.steps["node"][-1:]
    if data.n_classes and tree.nodes["n"][node[0]] < FEW_ROWS * tree.nodes["n"][0]:  # only the rows there matter
        before, after = _losses_from(tree, rule, data.take(arrivals(tree, data.attributes, node).row), since)
        return np.concatenate((known, [known[-1] + after - before]))
    predicted = predict(tree, data.attributes, data.n_classes, rule=rule).value
    return np.concatenate((known, [data.total(row_losses(predicted, data.target, data.n_classes))]))


def _losses_from(tree: Tree, rule: DecisionRule, data: Matrix, since: int) -> Floats:
    changes = np.zeros((BLOCKS, tree.step - since + 2))
    latest, previous = _chain(tree.records, len(tree.nodes))
    plain = tree.nodes, *_as_leaves(tree.records, latest, previous, since)
    history = tree.records, latest, previous, tree.routes, rule.blended(tree.stats), rule.choice
    columns = data.attributes, data.target, data.size, data.n_classes
    in_parallel(_replay, 10 * len(data), *plain, *history, *columns, since, changes)
    # Summed from the end, so that rounding in large early errors does not reach the latest figure.
    summed: Floats = np.maximum(changes.sum(axis=0)[:0:-1].cumsum()[::-1], 0)
    return summed


@kernel
def _chain(records: Records, n_nodes: int) -> tuple[Ints, Ints]:
    """Each node's latest record, and each record's forerunner."""
    latest, previous = np.full(n_nodes, -1), np.empty(len(records), np.int64)
    for at in range(len(records)):
        previous[at] = latest[records[at].id]
        latest[records[at].id] = at
    return latest, previous


@kernel
def _as_leaves(records: Records, latest: Ints, previous: Ints, since: int) -> tuple[Bools, Records]:
    """By node: whether it has been a leaf and then a split and nothing else, and what it first answered, and when."""
    is_plain, leaves = np.empty(len(latest), np.bool_), np.empty(len(latest), AS_LEAF)
    for at in range(len(latest)):
        before, leaf = previous[latest[at]], leaves[at]
        now, first = records[latest[at]], records[max(before, 0)]
        is_plain[at] = before >= 0 and previous[before] < 0 and now.state == State.SPLIT and first.state != State.SPLIT
        leaf.prediction, leaf.parent = first.prediction, now.parent
        leaf.start, leaf.end = max(first.step - since, 0), max(now.step - since, 0)
    return is_plain, leaves


@kernel
def _replay(
    part: int,
    parts: int,
    nodes: Records,
    is_plain: Bools,
    leaves: Records,
    records: Records,
    latest: Ints,
    previous: Ints,
    routes: Records,
    stats: Floats,
    choice: Choice,
    attributes: Floats,
    target: Floats,
    size: Floats,
    n_classes: int,
    since: int,
    changes: Floats,
) -> None:
    """changes[block, s] gains the loss that was there just before step since + s and not after it."""
    blend = np.empty(max(n_classes, 1))
    stack, answers = np.empty(len(records), VISIT), np.empty(len(records), VISIT)
    low, high, rows = BLOCKS * part // parts, BLOCKS * (part + 1) // parts, len(target)
    reached = np.empty(rows, np.int32)
    go_abreast(nodes, routes, is_plain, attributes, rows * low // BLOCKS, rows * high // BLOCKS, reached)
    for block in range(low, high):
        change, span = changes[block], changes.shape[1] - 1
        for row in range(rows * block // BLOCKS, rows * (block + 1) // BLOCKS):
            node = int64(reached[row])
            _add_passed(leaves, node, target[row], size_of(size, row), n_classes, change)
            while True:
                n = _answers(records, latest, previous, routes, attributes, row, node, since, span, stack, answers)
                if n >= 0:
                    break
                stack, answers = np.empty(2 * len(stack), VISIT), np.empty(2 * len(stack), VISIT)
            blended = False
            for i in range(n):
                blended |= answers[i].part != 1
            if blended:
                _add_blended(
                    answers[:n], records, stats, choice, target[row], size_of(size, row), n_classes, blend, change
                )
                continue
            for i in range(n):
                wrong = loss(records[answers[i].at].prediction, target[row], n_classes) * size_of(size, row)
                change[answers[i].end] += wrong
                change[answers[i].start] -= wrong


@inlined
def _add_passed(leaves: Records, node: int, actual: float, size: float, n_classes: int, change: Floats) -> None:
    """The answers of the plain nodes above this one."""
    above = leaves[node].parent
    while above >= 0:
        leaf = leaves[uint64(above)]
        wrong, above = loss(leaf.prediction, actual, n_classes) * size, leaf.parent
        change[leaf.end] += wrong
        change[leaf.start] -= wrong


@inlined
def _answers(
    records: Records,
    latest: Ints,
    previous: Ints,
    routes: Records,
    attributes: Floats,
    row: int,
    node: int,
    since: int,
    span: int,
    stack: Records,
    answers: Records,
) -> int:
    """List the records that answered for a row from a node down, and when. Returns how many, or -1 if out of room."""
    _put(stack, int64(0), 1.0, node, int64(0), span, int64(0))
    top, count = 1, int64(0)
    while top:
        top -= 1
        visit = stack[top]
        at, arrived, first, end, shared = latest[visit.at], visit.part, visit.start, visit.end, visit.shared
        while at >= 0 and end > first:
            record = records[at]
            start, part = max(record.step - since, first), arrived * record.share if shared else arrived
            if start < end and part > 0:
                branch = follow(record, routes, attributes, row) if record.state == State.SPLIT else STAY
                if max(top + record.n_children, count + 1) > len(stack):
                    return -1
                if branch == STAY:
                    _put(answers, count, part, at, start, end, shared)
                    count += 1
                else:
                    low, high = (0, record.n_children) if branch == SHARE else (branch, branch + 1)
                    for child in range(record.first_child + low, record.first_child + high):
                        _put(stack, top, part, child, start, end, int64(branch == SHARE))
                        top += 1
            at, end = previous[at], min(end, start)
    return int(count)


@inlined
def _put(visits: Records, index: int, part: float, at: int, start: int, end: int, shared: int) -> None:
    visit = visits[index]
    visit.part, visit.at, visit.start, visit.end, visit.shared = part, at, start, end, shared


@helper
def _add_blended(
    answers: Records,
    records: Records,
    stats: Floats,
    choice: Choice,
    actual: float,
    size: float,
    n_classes: int,
    blend: Floats,
    change: Floats,
) -> None:
    """A shared row has several answers at once: sweep over the moments at which one starts or ends."""
    n = len(answers)
    moments = np.empty(2 * n, np.int64)
    for i in range(n):
        moments[2 * i], moments[2 * i + 1] = answers[i].start * 2 * n + 2 * i, answers[i].end * 2 * n + 2 * i + 1
    moments.sort()
    blend[:] = 0.0
    for i in range(2 * n - 1):
        now, which = divmod(moments[i], 2 * n)
        answer = answers[which // 2]
        add_answer(blend, records[answer.at], stats, -answer.part if which % 2 else answer.part, n_classes)
        then = moments[i + 1] // (2 * n)
        if then > now:
            wrong = loss(verdict(blend, n_classes, choice), actual, n_classes) * size
            change[then] += wrong
            change[now] -= wrong

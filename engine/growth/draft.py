"""Decisions that are made but not yet in the tree.

Whole levels are decided at once, and then written to the tree one by one in the order of growth.
"""

import heapq
import math

import numpy as np

from engine.arrays import Floats, Growing, Ints, Records, int64
from engine.growth.draws import draw, paths_below, paths_to
from engine.growth.impurity import gain_divisor
from engine.growth.nodes import stop_early
from engine.growth.parameters import NO_LIMIT, Order, Parameters
from engine.growth.rows import Division, SortedRows, hand_down, rows_at, unsorted
from engine.growth.sparse import SparseRows
from engine.growth.splitting import Batch, Splits
from engine.growth.training import Training
from engine.jit import brief, helper, inlined, kernel
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree, unsplit

FEW_STATS = 16  # of a node: more are held sparsely
MANY_STATS = 2_000_000  # nodes times classes

Turn = tuple[float, int, int]  # a node's key in the order of growth, its id, and its number in the draft


class Draft:
    """Up to `limit` decisions, at these nodes of the tree and below.

    Nodes are numbered in the draft's own order. Their `id` is given when their parent is written to the tree.
    """

    def __init__(self, tree: Tree, training: Training, nodes: Ints, limit: int, at_once: bool = False) -> None:
        self.tree, self.training, self.params, self.limit = tree, training, training.params, limit
        records = tree.nodes.take(nodes)
        stats = tree.stats[records["stats"]]
        stop_early(records, stats, tree.stats[0], self.params)
        self.nodes, self.routes = Growing(records), Growing(tree.routes[:0])
        self.stats = Growing(stats) if stats.shape[1] <= FEW_STATS else SparseRows(stats)
        self.weights = Growing(_weights(stats, self.params.criterion))
        self.paths = Growing(paths_to(nodes, tree.nodes, training)) if training.is_drawing else None
        states = tree.nodes["state"][tree.live()]
        self.most_nodes = self.params.max_nodes - len(states) + len(nodes)
        self.spare_leaves = self.most_splits = self.params.max_leaves - int((states != int(State.SPLIT)).sum())
        # Under a limit on leaves: the least total gain on the way to each node, its own too once it is decided.
        self.worth = Growing(np.full(len(nodes), np.inf)) if self.params.max_leaves < NO_LIMIT else None
        self.frontier = np.arange(len(nodes))  # the nodes that the tree has, undecided, in the order of growth
        self.born = len(nodes)  # how many of the draft's nodes the tree has
        self.newest = self.frontier[:0]  # the children of the last batch, whose rows are a partition away from these:
        self.parents: tuple[SortedRows, Division] | None = None
        self.at_once, self.is_held = at_once, False
        if len(nodes) > 1 or self.spare_leaves <= 0:
            self._write(0)  # puts the frontier in order, or closes it

    @property
    def is_finished(self) -> bool:
        return len(self.frontier) == 0 or self.limit <= 0

    def next_undecided(self) -> Batch | None:
        """The node whose turn it is, with all that are as cheap to reach. None if it is decided already."""
        turn, newest = self.frontier[:1], self.newest
        if not self.is_held and len(self._undecided(turn)) == 0:
            return None
        if self.parents and (self.is_held or (len(newest) and newest[0] <= turn[0] <= newest[-1])):
            numbers, at, self.parents = self._within_reach(self._undecided(newest)), hand_down(*self.parents), None
            at = at._replace(rows=at.rows.only(numbers - newest[0]))
        else:
            numbers = self._undecided(self.frontier[: None if self.params.order == Order.BEST_FIRST else self.limit])
            at = unsorted(rows_at(self.tree, self.training, self.nodes.array["id"][numbers]), self.training)
        drawn = None if self.paths is None else draw(self.training, self.paths.array[numbers], at.rows)
        room = self.most_nodes - len(self.nodes)
        return Batch(numbers, self.nodes.array.take(numbers), self.stats.take(numbers), at, drawn, room)

    def add(self, numbers: Ints, splits: Splits) -> None:
        """Take in the decisions of these nodes."""
        stop_early(splits.children, splits.stats, self.tree.stats[0], self.params)
        self.newest, self.parents = len(self.nodes) + np.arange(len(splits.children)), (splits.at, splits.division)
        if self.paths is not None:
            self.paths.extend(paths_below(self.paths.array[numbers], splits.nodes, splits.parents))
        if self.worth is not None:
            worth = np.minimum(self.worth.array[numbers], splits.nodes["gain"] * self.weights.array[numbers])
            self.worth.array[numbers] = worth
            self.worth.extend(worth[splits.parents])
        splits.nodes["first_child"] += len(self.nodes)
        splits.nodes["first_route"] += len(self.routes)
        self.nodes.array.put(numbers, splits.nodes)
        self.nodes.extend(splits.children)
        self.stats.extend(splits.stats)
        self.weights.extend(_weights(splits.stats, self.params.criterion))
        self.routes.extend(splits.routes)

    def write(self) -> None:
        """Add decisions to the tree, up to the first that is not made yet."""
        most = MANY_STATS // self.tree.stats.shape[1] + 1
        # The tree's stats are dense and the draft's sparse, so a large tree stays a draft until it is known to fit.
        may_wait = (self.at_once or len(self.nodes) > most) and self.worth is None and len(self.nodes) <= self.limit
        self.is_held = may_wait and len(self._undecided(self.newest)) > 0
        if not self.is_held:
            self._write(min(self.limit, most))

    def _undecided(self, numbers: Ints) -> Ints:
        return _open_among(self.nodes.array, numbers)

    def _within_reach(self, numbers: Ints) -> Ints:
        """Without those that best-first growth will not get to, since enough better splits are known already."""
        if self.worth is None:
            return numbers
        known = np.sort(self.worth.array[self.nodes.array["n_children"] > 0])
        bar = known[-self.most_splits] if len(known) >= self.most_splits else -np.inf
        return numbers[(self.worth.array[numbers] >= bar) | np.isin(numbers, self.frontier)]

    def _close(self) -> None:
        """The tree has all its leaves. What a search found is dropped, since steps of another size made none."""
        records = self.nodes.array.take(self.frontier)
        records["state"], records["reason"] = State.LEAF, Reason.MAX_LEAVES
        records["gain"] = records["n_children"] = records["n_routes"] = 0
        stop_early(records, self.stats.take(self.frontier), self.tree.stats[0], self.params)
        self.nodes.array.put(self.frontier, records)

    def _write(self, most: int) -> None:
        tree, nodes = self.tree, self.nodes.array
        ends = len(tree.nodes), len(tree.stats), len(tree.routes)
        unborn = len(nodes) - self.born
        most = min(most, len(self.frontier) + unborn)
        room = tree.room(most, most + unborn)
        steps, records, children, routes, self.frontier, self.spare_leaves = _in_turn(
            nodes, self.weights.array, self.frontier, self.params, *room, self.spare_leaves, len(self.routes), *ends
        )
        self.limit, self.born = self.limit - len(steps), self.born + len(children)
        if len(steps):
            tree.write(steps, records, self.stats.take(children), self.routes.take(routes))
        if self.spare_leaves <= 0:
            self._close()


@brief
def _open_among(nodes: Records, numbers: Ints) -> Ints:
    found, count = np.empty_like(numbers), 0
    for number in numbers:
        found[count], count = number, count + (nodes[number].state == State.OPEN)
    return found[:count]


@brief
def _weights(stats: Floats, criterion: int) -> Floats:
    weights = np.empty(len(stats))
    for at in range(len(stats)):
        weights[at] = gain_divisor(stats[at], criterion)
    return weights


@inlined
def _turn(nodes: Records, weights: Floats, at: int, params: Parameters) -> Turn:
    """Sorts the frontier. Siblings go from first to last."""
    node = nodes[at]
    if params.order != Order.BEST_FIRST:
        key = float(node.depth if params.order == Order.BREADTH_FIRST else -node.depth)
    else:  # the best is known only once all are decided
        digits, exponent = math.frexp(node.gain * weights[at])  # so that gains which differ by rounding are tied
        key = -np.inf if node.state == State.OPEN else -math.ldexp(np.rint(digits * 2**36), exponent)
    return key, int64(node.id), at


@helper
def _enqueue(line: list[Turn], heap: list[Turn], turn: Turn) -> None:
    """A priority queue whose heap is only for those that come out of order, which few do."""
    if len(line) == 0 or line[-1] < turn:
        line.append(turn)
    else:
        heapq.heappush(heap, turn)


@helper
def _dequeue(line: list[Turn], heap: list[Turn], served: int) -> tuple[int, int]:
    """The next node, and how many of the line have then been served."""
    if len(heap) and (served == len(line) or heap[0] < line[served]):
        return heapq.heappop(heap)[2], served
    return line[served][2], served + 1


@kernel
def _in_turn(
    nodes: Records,
    weights: Floats,
    frontier: Ints,
    params: Parameters,
    steps: Records,
    records: Records,
    spare_leaves: int,
    n_routes: int,
    next_id: int,
    next_stats: int,
    next_route: int,
) -> tuple[Records, Records, Ints, Ints, Ints, int]:
    """The steps and records of the decided nodes whose turn has come, the numbers of their children and their routes,
    and the frontier and spare leaves after them. It takes as many `steps` as there is room for.
    """
    line, heap, served = [(0.0, 0, 0)][:0], [(0.0, 0, 0)][:0], int64(0)
    for at in frontier:
        _enqueue(line, heap, _turn(nodes, weights, at, params))
    children, routes = np.empty(len(nodes), np.int64), np.empty(n_routes, np.int64)
    count, written, first_id, first_route = 0, 0, next_id, next_route
    while served < len(line) + len(heap) and count < len(steps):
        at, served = _dequeue(line, heap, served)
        node, step = nodes[at], steps[count]
        if node.state == State.OPEN:
            _enqueue(line, heap, _turn(nodes, weights, at, params))
            break
        if node.reason == Reason.BEST and node.n_children - 1 > spare_leaves:
            node.state, node.reason = State.LEAF, Reason.MAX_LEAVES
            unsplit(node)
        step.node, step.other, step.reason, step.figures[:] = node.id, 0, node.reason, 0.0
        step.action = int64(Action.SPLIT) if node.n_children else int64(Action.LEAF)
        step.records_end, step.stats_end, step.routes_end = 1 + node.n_children, node.n_children, node.n_routes
        records[written] = node
        records[written].first_child, records[written].first_route = next_id, next_route
        if node.n_children == 0:
            unsplit(records[written])
        for route in range(node.n_routes):
            routes[next_route - first_route + route] = node.first_route + route
        count, written, next_route = count + 1, written + 1, next_route + node.n_routes
        for index in range(node.first_child, node.first_child + node.n_children):
            child, children[next_id - first_id] = nodes[index], index
            child.id, child.parent, child.stats = next_id, node.id, next_stats
            child.answer = next_stats if child.n > 0 else node.answer
            records[written] = child
            records[written].state, records[written].reason = State.OPEN, Reason.NONE
            unsplit(records[written])
            written, next_id, next_stats = written + 1, next_id + 1, next_stats + 1
            _enqueue(line, heap, _turn(nodes, weights, int64(index), params))
        spare_leaves -= max(node.n_children - 1, 0)
        if node.n_children and spare_leaves <= 0:
            break
    waiting = np.empty(len(line) + len(heap) - served, np.int64)
    for i in range(len(waiting)):
        waiting[i], served = _dequeue(line, heap, served)
    children, routes = children[: next_id - first_id], routes[: next_route - first_route]
    return steps[:count], records[:written], children, routes, waiting, spare_leaves

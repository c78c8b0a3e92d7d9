"""Decisions that are made but not yet in the tree.

A node's decision depends only on its rows, so whole levels can be decided at once, on all cores,
and then handed to the tree one by one in the order of growth.
"""

import heapq

import numpy as np

from engine.arrays import Floats, Growing, Ints, Records, int64, stretches
from engine.growth.impurity import weight_of
from engine.growth.nodes import stop_early
from engine.growth.parameters import Order, Parameters
from engine.growth.sparse import SparseRows
from engine.growth.splitting import Splits
from engine.growth.training import Training
from engine.jit import helper, kernel
from engine.tree.codes import Action, Reason, State
from engine.tree.log import NODE, STEP, Tree, unsplit


class Draft:
    """Nodes are numbered in the draft's own order. Their `id` is given when their parent is handed out."""

    def __init__(self, tree: Tree, training: Training, nodes: Ints) -> None:
        self.tree, self.params = tree, training.params
        records = tree.nodes.take(nodes)
        stats = tree.stats[records["stats"]]
        stop_early(records, stats, tree.stats[0], self.params)
        self.nodes, self.stats, self.routes = Growing(records), SparseRows(stats), Growing(tree.routes[:0])
        self.weights = Growing(_weights(stats, self.params.criterion))
        self.frontier = np.arange(len(nodes))  # the nodes that the tree has, undecided

    def add(self, decided: Ints, splits: Splits) -> Ints:
        """Take in decisions. Returns the draft's numbers for their children."""
        stop_early(splits.children, splits.stats, self.tree.stats[0], self.params)
        children = len(self.nodes) + np.arange(len(splits.children))
        placed = splits.nodes.copy()
        placed["first_child"] += len(self.nodes)
        placed["first_route"] += len(self.routes)
        self.nodes.array.put(decided, placed)
        self.nodes.extend(splits.children)
        self.stats.extend(splits.stats)
        self.weights.extend(_weights(splits.stats, self.params.criterion))
        self.routes.extend(splits.routes)
        return children

    def undecided(self, nodes: Ints) -> Ints:
        return np.compress(self.nodes.array["state"][nodes] == State.OPEN, nodes)

    def hand_out(self, limit: int) -> None:
        """Write decisions to the tree, up to the first that is not made yet. Leaves the frontier in order."""
        tree = self.tree
        ends = len(tree.nodes), len(tree.stats), len(tree.routes)
        taken, steps, records, self.frontier = _hand_out(
            self.nodes.array, self.weights.array, self.frontier, self.params, limit, *ends
        )
        if len(taken):
            nodes = self.nodes.array
            children = stretches(nodes["first_child"][taken], steps["stats_end"])
            routes = stretches(nodes["first_route"][taken], steps["routes_end"])
            tree.write(steps, records, self.stats.take(children), self.routes.array.take(routes))


@kernel
def _weights(stats: Floats, criterion: int) -> Floats:
    weights = np.empty(len(stats))
    for at in range(len(stats)):
        weights[at] = weight_of(stats[at], criterion)
    return weights


@helper
def _turn(nodes: Records, weights: Floats, at: int, params: Parameters) -> tuple[float, int, int]:
    """Sorts the frontier. Siblings go from first to last."""
    node = nodes[at]
    if params.order != Order.BEST_FIRST:
        key = float(node.depth if params.order == Order.BREADTH_FIRST else -node.depth)
    else:  # the best is known only once all are decided
        key = -np.inf if node.state == State.OPEN else -node.gain * weights[at]
    return key, int64(node.id), at


@kernel
def _hand_out(
    nodes: Records,
    weights: Floats,
    frontier: Ints,
    params: Parameters,
    limit: int,
    next_id: int,
    next_stats: int,
    next_route: int,
) -> tuple[Ints, Records, Records, Ints]:
    queue = [_turn(nodes, weights, at, params) for at in frontier]
    heapq.heapify(queue)
    taken, steps = np.empty(min(limit, len(nodes)), np.int64), np.zeros(min(limit, len(nodes)), STEP)
    records, count, written = np.empty(len(nodes) + len(taken), NODE), 0, 0
    while queue and count < limit and nodes[queue[0][2]].state != State.OPEN:
        at = taken[count] = heapq.heappop(queue)[2]
        node, step = nodes[at], steps[count]
        step.node, step.reason = node.id, node.reason
        step.action = int64(Action.SPLIT) if node.n_children else int64(Action.LEAF)
        step.records_end, step.stats_end, step.routes_end = 1 + node.n_children, node.n_children, node.n_routes
        records[written] = node
        records[written].first_child, records[written].first_route = next_id, next_route
        if node.n_children == 0:
            unsplit(records[written])
        count, written, next_route = count + 1, written + 1, next_route + node.n_routes
        for index in range(node.first_child, node.first_child + node.n_children):
            child = nodes[index]
            child.id, child.parent, child.stats = next_id, node.id, next_stats
            child.answer = next_stats if child.n > 0 else node.answer
            records[written] = child
            records[written].state, records[written].reason = State.OPEN, Reason.NONE
            unsplit(records[written])
            written, next_id, next_stats = written + 1, next_id + 1, next_stats + 1
            heapq.heappush(queue, _turn(nodes, weights, int64(index), params))
    waiting = np.empty(len(queue), np.int64)
    for i in range(len(waiting)):
        waiting[i] = heapq.heappop(queue)[2]
    return taken[:count], steps[:count], records[:written], waiting

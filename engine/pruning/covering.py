"""Which rules of a list cover each row, and which of them answers.

Once conditions near the root are dropped, a row must be tried on most of the tree. So rows go down it a block at a
time, each a bit of one integer.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Records, int64
from engine.evaluation.losses import loss
from engine.jit import helper, inlined, kernel
from engine.tree.codes import State
from engine.tree.routing import branch_met, size_of

DEFAULT = -1  # in place of a rule's leaf
BLOCK = 56  # rows: a multiple of 8 that keeps clear of the sign bit
PLACES = np.zeros(67, np.int64)  # of a single bit, by its remainder: those of the powers of 2 all differ
PLACES[[2**place % 67 for place in range(BLOCK)]] = range(BLOCK)


class Drops(NamedTuple):
    """The conditions that rules have lost, grouped by rule."""

    starts: Ints  # by leaf: where its own are in the other two
    node: Ints
    number: Ints  # its place among all the drops as they were made, from 0


class Search(NamedTuple):
    """Room to find the rules that cover a block's rows in."""

    loose: Ints  # by node: all bits if some rule has dropped its condition, or else none
    starts: Ints  # by leaf: where its own are in `kept`
    kept: Ints  # the loose nodes whose conditions each rule still has
    meets: Ints  # by node: the rows that meet its condition, of those at its parent
    rows: Ints  # by node: the rows that came to it; at a leaf, those that its rule covers
    stack: Ints
    leaves: Ints  # what is found


@helper
def _search(nodes: Records, drops: Drops) -> Search:
    loose, dropped_by = np.zeros(len(nodes), np.int64), np.full(len(nodes), -1)
    for node in drops.node:
        loose[node] = -1
    starts, kept = np.zeros(len(nodes) + 1, np.int64), [int64(0)]
    for leaf in range(len(nodes)):
        starts[leaf] = len(kept)
        for drop in range(drops.starts[leaf], drops.starts[leaf + 1]):
            dropped_by[drops.node[drop]] = leaf
        node = leaf if len(drops.node) and nodes[leaf].state != State.SPLIT else 0
        while node > 0:
            if loose[node] and dropped_by[node] != leaf:
                kept.append(node)
            node = nodes[node].parent
    starts[-1], room = len(kept), np.zeros((4, len(nodes)), np.int64)
    return Search(loose, starts, np.array(kept), room[0], room[1], room[2], room[3])


@inlined
def _lowest(rows: int) -> int:
    """The place of the lowest bit."""
    return int64(PLACES[(rows & -rows) % 67])


@inlined
def precedes(error: float, leaf: int, other_error: float, other_leaf: int) -> bool:
    """Whether one rule is tried before another."""
    return error < other_error or (error == other_error and leaf < other_leaf)


@inlined
def _covering(nodes: Records, routes: Records, attributes: Floats, start: int, search: Search) -> int:
    """Find the rules that cover some row of the block, and count them. Rows also enter the loose branches."""
    loose, starts, kept, meets, rows, stack, leaves = search
    size = min(BLOCK, attributes.shape[1] - start)
    stack[0], rows[0], top, count = 0, (1 << size) - 1, 1, int64(0)
    while top:
        top -= 1
        at = stack[top]
        node = nodes[at]
        if node.state != State.SPLIT:
            for condition in range(starts[at], starts[at + 1]):
                rows[at] &= meets[kept[condition]]
            leaves[count], count = at, count + (rows[at] != 0)
            continue
        first, route = int64(node.first_child), routes[node.first_route]
        left = int64(rows[at])
        values = attributes[node.attribute, start : start + size]
        for child in range(first, first + node.n_children):
            meets[child] = 0
        if route.length == 2 and not route.exact and left & (left - 1):  # a plain threshold can be vectorised
            threshold, low, high = route.value, int64(0), int64(0)
            for place in range(size):
                low |= int64(values[place] <= threshold) << place
                high |= int64(values[place] > threshold) << place
            meets[first + route.branch] |= low
            meets[first + routes[node.first_route + 1].branch] |= high
            left &= ~(low | high)
        while left:
            branch = branch_met(node, routes, values[_lowest(left)])
            if branch >= 0:
                meets[first + branch] |= left & -left
            left &= left - 1
        for child in range(first, first + node.n_children):
            rows[child], stack[top] = rows[at] & (meets[child] | loose[child]), child
            top += rows[child] != 0
    return count


@kernel
def match(
    part: int, parts: int, nodes: Records, routes: Records, drops: Drops, error: Floats, attributes: Floats, first: Ints
) -> None:
    """Each row's first rule, in place of DEFAULT."""
    search = _search(nodes, drops)
    for start in range(part * BLOCK, len(first), parts * BLOCK):
        for leaf in search.leaves[: _covering(nodes, routes, attributes, start, search)]:
            rows = search.rows[leaf]
            while rows:
                row, rows = start + _lowest(rows), rows & (rows - 1)
                if first[row] == DEFAULT or precedes(error[leaf], leaf, error[first[row]], first[row]):
                    first[row] = leaf


@kernel
def tally_rules(
    nodes: Records, routes: Records, drops: Drops, attributes: Floats, target: Floats, size: Floats, n_classes: int
) -> Floats:
    """By leaf: the rows that its rule covers, and its errors among them."""
    coverage, search = np.zeros((len(nodes), 2)), _search(nodes, drops)
    for start in range(0, len(target), BLOCK):
        for leaf in search.leaves[: _covering(nodes, routes, attributes, start, search)]:
            rows = search.rows[leaf]
            while rows:
                row, rows = start + _lowest(rows), rows & (rows - 1)
                coverage[leaf, 0] += size_of(size, row)
                coverage[leaf, 1] += loss(nodes[leaf].prediction, target[row], n_classes) * size_of(size, row)
    return coverage


@kernel
def replay(
    part: int,
    parts: int,
    nodes: Records,
    routes: Records,
    drops: Drops,
    leaves: Ints,
    before: Floats,
    after: Floats,
    attributes: Floats,
    target: Floats,
    size: Floats,
    n_classes: int,
    sums: Floats,
) -> None:
    """What each drop adds to the list's loss, with the unpruned list's loss in the first. Blocks take `sums` in turn.

    `leaves` and `after` are each drop's rule and its estimated error then. `before` has the errors at first, by leaf.
    """
    covered, search = np.zeros(len(leaves), np.int64), _search(nodes, drops)
    holder, error, lost = np.zeros(len(target), np.int64), np.full(len(target), np.inf), np.empty(len(target))
    for start in range(0, len(target), BLOCK):
        turn = start // BLOCK % len(sums)
        if turn % parts != part:
            continue
        changes = sums[turn]
        for leaf in search.leaves[: _covering(nodes, routes, attributes, start, search)]:
            rows = search.rows[leaf]
            for drop in range(drops.starts[leaf + 1] - 1, drops.starts[leaf] - 1, -1):  # put its conditions back
                covered[drops.number[drop]], rows = rows, rows & search.meets[drops.node[drop]]
            while rows:
                row, rows = start + _lowest(rows), rows & (rows - 1)
                holder[row], error[row] = leaf, before[leaf]
        for row in range(start, min(start + BLOCK, len(target))):  # the root gives the default
            lost[row] = loss(nodes[holder[row]].prediction, target[row], n_classes) * size_of(size, row)
            changes[0] += lost[row]
        for number, leaf in enumerate(leaves):
            rows, covered[number] = covered[number], 0
            while rows:
                row, rows = start + _lowest(rows), rows & (rows - 1)
                if precedes(after[number], leaf, error[row], holder[row]):
                    now = loss(nodes[leaf].prediction, target[row], n_classes) * size_of(size, row)
                    changes[number] += now - lost[row]
                    holder[row], error[row], lost[row] = leaf, after[number], now

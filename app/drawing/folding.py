"""Which nodes of a tree are drawn. Their number is bounded, however large, deep or wide the tree is."""

import heapq
from collections.abc import Collection
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from engine.tree.codes import State
from engine.tree.log import Tree
from engine.tree.subtrees import leaf_sums

MOST_NODES = 39  # besides those on the way to the selected one
MOST_BRANCHES = 48  # of one node at a time
LEVELS = 8  # at most twice as many are drawn above the selected node


class Shown(NamedTuple):
    node: int
    parent: int  # its place in the list; -1 at the top
    kind: Literal["node", "ghost", "more"]  # a ghost is a pruned node's child; "more" stands for a run of siblings
    hidden: int  # the leaves folded away under it or, for "more", the number of those siblings


def shown_nodes(
    tree: Tree,
    selected: int = 0,
    focus: int = 0,
    folded: Collection[int] = (),
    most: int = MOST_NODES,
    levels: int | None = None,
) -> list[Shown]:
    """In reading order. The way to the selected node is open, then what is just under it, then the largest nodes.

    Nothing is drawn more than `levels` under the top, unless the selected node and two levels under it need more.
    """
    branches = max(MOST_BRANCHES, most // 2)
    way = _way(tree, selected, focus, branches, 2 * branches)
    deepest = tree.nodes[way[0]]["depth"] + max(levels, len(way) + 1) if levels else len(tree.nodes)
    opened = _opened(tree, way, selected, folded, most, branches, int(deepest))
    states, leaves = tree.nodes["state"], leaf_sums(tree.nodes, np.ones(len(tree.nodes)))

    shown: list[Shown] = []
    stack = [Shown(way[0], -1, "node", 0)]
    while stack:
        item = stack.pop()
        if item.kind != "more" and item.node not in opened and states[item.node] == State.SPLIT:
            item = item._replace(hidden=int(leaves[item.node]))
        elif item.kind == "node" and item.node in opened:
            every, some, at = tree.children(item.node), opened[item.node], len(shown)
            if some.stop < every.stop:
                stack.append(Shown(some.stop, at, "more", every.stop - some.stop))
            stack += [Shown(child, at, "node" if states[item.node] == State.SPLIT else "ghost", 0) for child in some][
                ::-1
            ]
            if every.start < some.start:
                stack.append(Shown(some.start - 1, at, "more", some.start - every.start))
        shown.append(item)
    return shown


def _way(tree: Tree, selected: int, focus: int, branches: int, most: int) -> list[int]:
    """From the node drawn at the top to the selected one, if that is under the focus."""
    way = tree.path(selected)
    if focus not in way:
        return [focus]
    way = way[way.index(focus) :]
    way = way[max(len(way) - LEVELS - 1, 0) // LEVELS * LEVELS :]  # in strides, so that the top seldom moves
    while len(way) > 2 and np.minimum(tree.nodes["n_children"][way[:-1]], branches).sum() > most:
        way = way[1:]
    return way


def _opened(
    tree: Tree, way: list[int], selected: int, folded: Collection[int], most: int, branches: int, deepest: int
) -> dict[int, range]:
    """The nodes whose children are drawn, and which children."""
    onward = dict(pairwise(way))
    states, rows, parents, depths = (tree.nodes[name] for name in ("state", "n", "parent", "depth"))
    opened: dict[int, range] = {}
    queue, room = [(0, 0.0, way[0])], most - 1
    while queue:
        urgency, _, node = heapq.heappop(queue)
        if states[node] < State.SPLIT or (node in folded and node not in onward):
            continue
        every = tree.children(node)
        first = (onward.get(node, every.start) - every.start) // branches * branches
        some = every[first : first + branches]
        if urgency and (len(some) > room or depths[node] >= deepest):
            continue
        opened[node], room = some, room - len(some)
        for child in some if states[node] == State.SPLIT else ():
            urgency = 0 if child in way else 1 if parents[child] == selected else 2
            heapq.heappush(queue, (urgency, -float(rows[child]), child))
    return opened

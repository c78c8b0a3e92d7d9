"""Which nodes of a tree are drawn. Their number is bounded, however large, deep or wide the tree is."""

import heapq
import math
from collections.abc import Collection
from itertools import pairwise
from typing import Literal, NamedTuple

from engine import Model, Node

MOST_NODES = 39  # besides those on the way to the selected one
MOST_BRANCHES = 48  # of one node at a time
LEVELS = 8  # at most twice as many are drawn above the selected node


class Shown(NamedTuple):
    node: Node
    parent: int  # its index in the list; -1 at the top
    kind: Literal["node", "ghost", "more"]  # a ghost is a pruned node's child; "more" stands for a run of siblings
    hidden: int  # the leaves folded away under it or, for "more", the number of those siblings


def shown_nodes(
    model: Model, selected: int, focus: int, folded: Collection[int], most: int, levels: int | None, ghosts: bool
) -> list[Shown]:
    """In reading order. The way to the selected node is open, then what is just under it, then the largest nodes.

    Nothing is drawn more than `levels` under the top, unless the selected node and two levels under it need more.
    """
    branches = max(MOST_BRANCHES, most // 2)
    way = _way(model, selected, focus, branches)
    deepest = way[0].depth + max(levels, len(way) + 1) if levels else math.inf
    onward = {node.id: below.id for node, below in pairwise(way)}

    opened: dict[int, list[Node]] = {}  # the nodes whose children are drawn, and which children
    queue, room = [(0, 0.0, way[0].id, way[0])], most - 1
    while queue:
        urgency, _, _, node = heapq.heappop(queue)
        if not (node.is_split or (ghosts and node.children)) or (node.id in folded and node.id not in onward):
            continue
        every = node.children
        first = (onward.get(node.id, every.start) - every.start) // branches * branches
        some = every[first : first + branches]
        if urgency and (len(some) > room or node.depth >= deepest):
            continue
        opened[node.id], room = list(model.walk(some)), room - len(some)
        for child in opened[node.id] if node.is_split else ():
            urgency = 0 if child.id == onward.get(node.id) else 1 if node.id == selected else 2
            heapq.heappush(queue, (urgency, -child.n, child.id, child))
    return _in_order(model, way[0], opened)


def _way(model: Model, selected: int, focus: int, branches: int) -> list[Node]:
    """From the node drawn at the top to the selected one, if that is under the focus."""
    path = model.node(selected).path
    path = path[path.index(focus) :] if focus in path else [focus]
    start = max(len(path) - LEVELS - 1, 0) // LEVELS * LEVELS  # in strides, so that the top seldom moves
    way = list(model.walk(path[start:]))
    while len(way) > 2 and sum(min(len(node.children), branches) for node in way[:-1]) > 2 * branches:
        way = way[1:]
    return way


def _in_order(model: Model, top: Node, opened: dict[int, list[Node]]) -> list[Shown]:
    shown, stack = list[Shown](), [Shown(top, -1, "node", 0)]
    while stack:
        node = (item := stack.pop()).node
        if item.kind != "more" and node.id not in opened and node.is_split:
            item = item._replace(hidden=int(model.leaves_under[node.id]))
        elif item.kind == "node" and node.id in opened:
            some, at = opened[node.id], len(shown)
            if after := node.children[-1] - some[-1].id:
                stack.append(Shown(model.node(some[-1].id + 1), at, "more", after))
            stack += [Shown(child, at, "node" if node.is_split else "ghost", 0) for child in reversed(some)]
            if before := some[0].id - node.children[0]:
                stack.append(Shown(model.node(some[0].id - 1), at, "more", before))
        shown.append(item)
    return shown

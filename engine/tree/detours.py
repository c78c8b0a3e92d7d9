"""Where a row to be predicted could not simply follow a split."""

from enum import IntEnum

import numpy as np

from engine.arrays import Floats, Ints, Records, int64
from engine.jit import kernel
from engine.tree.codes import SHARE, State
from engine.tree.log import Tree
from engine.tree.routing import route


class Detour(IntEnum):
    SURROGATE = 0
    DEFAULT = 1  # the split's branch for such rows
    SHARED = 2
    STAYED = 3  # or it reached a branch with no training rows


def detours(tree: Tree, attributes: Floats) -> Ints:
    """Lines of row, node, Detour and the surrogate's attribute, up to where each row is first shared out."""
    return np.array(_detours(tree.nodes, tree.routes, attributes), np.int64).reshape(-1, 4)


@kernel
def _detours(nodes: Records, routes: Records, values: Floats) -> list[tuple[int, int, int, int]]:
    found = [(0, 0, 0, 0)][:0]
    for row in range(values.shape[1]):
        at = branch = 0
        while branch >= 0 and nodes[at].state == State.SPLIT:
            node = nodes[at]
            branch, test = route(node, routes, values, row, np.nan)
            if test > node.first_route:
                found.append((row, at, Detour.SURROGATE.value, int64(routes[test].attribute)))
            elif test < 0 and not (node.tests_missing and np.isnan(values[node.attribute, row])):
                detour = Detour.DEFAULT if branch >= 0 else Detour.SHARED if branch == SHARE else Detour.STAYED
                found.append((row, at, detour.value, 0))
            at = node.first_child + branch if branch >= 0 else at
        if nodes[at].n == 0:
            found.append((row, at, Detour.STAYED.value, 0))
    return found

"""Scoring a nested sequence of prunings of one tree, in one pass over the rows."""

import numpy as np

from engine.arrays import Floats, Ints, Records, int64
from engine.data.matrix import Matrix
from engine.evaluation.losses import loss
from engine.jit import kernel
from engine.tree.codes import STAY, State
from engine.tree.deciding import MAJORITY, Choice, DecisionRule, verdict
from engine.tree.log import Tree
from engine.tree.routing import add_answer, follow, push_children, size_of

ERRORS, NORM, LEAVES = range(3)


def score_stages(
    tree: Tree, cut_at: Ints, stages: int, data: Matrix, cost: Floats, rule: DecisionRule = MAJORITY
) -> Floats:
    """For each stage, the sum of the rows' losses (ERRORS), their Euclidean NORM, and the tree's LEAVES.

    From stage `cut_at[node]` on, the node is a leaf. A row's loss is multiplied by the `cost` of its class.
    """
    # Squared errors are squared again, which would overflow in the target's own unit.
    unit = 1.0 if data.n_classes else np.ptp(np.append(data.target, tree.nodes["prediction"])) ** 2 or 1.0
    changes = np.zeros((stages + 1, 3))
    rows = data.attributes, data.target, data.size, data.n_classes
    _score(tree.nodes, tree.routes, rule.blended(tree.stats), rule.choice, *rows, cut_at, cost, unit, changes)
    scores = np.cumsum(changes[:-1], axis=0).clip(min=0)
    scores[:, NORM] = np.sqrt(scores[:, NORM]) * unit
    return scores


@kernel
def _score(
    nodes: Records,
    routes: Records,
    stats: Floats,
    choice: Choice,
    attributes: Floats,
    target: Floats,
    size: Floats,
    n_classes: int,
    cut_at: Ints,
    cost: Floats,
    unit: float,
    changes: Floats,
) -> None:
    stages, gone = len(changes) - 1, np.zeros(len(nodes), np.int64)
    gone[0] = stages
    for at in range(len(nodes)):
        inner = nodes[at].state == State.SPLIT
        leaf_from = min(cut_at[at], gone[at]) if inner else 0
        changes[leaf_from, LEAVES] += 1
        changes[gone[at], LEAVES] -= 1
        for child in range(nodes[at].first_child, nodes[at].first_child + nodes[at].n_children * (leaf_from > 0)):
            gone[child] = leaf_from

    stack, parts, blend = np.empty(len(nodes), np.int64), np.empty(len(nodes)), np.empty(max(n_classes, 1))
    for row in range(len(target)):
        end, start = stages, 0  # from the smallest tree up; `start` is the last node that the whole row has reached
        weight = cost[int(target[row])] if 0 <= target[row] < n_classes else 1.0  # a validation file may add classes
        while end > 0:
            blend[:] = 0.0
            stack[0], parts[0], top, since = start, 1.0, 1, 0
            while top:
                top -= 1
                at, part, branch = stack[top], parts[top], int64(STAY)
                if nodes[at].state == State.SPLIT and cut_at[at] >= end:
                    branch = follow(nodes[at], routes, attributes, row)
                elif nodes[at].state == State.SPLIT:
                    since = max(since, cut_at[at])
                if branch == STAY:
                    add_answer(blend, nodes[at], stats, part, n_classes)
                elif branch >= 0 and at == start:
                    start = nodes[at].first_child + branch
                top = push_children(nodes, at, branch, part, stack, parts, top)
            wrong, times = loss(verdict(blend, n_classes, choice), target[row], n_classes) * weight, size_of(size, row)
            changes[since, ERRORS] += times * wrong
            changes[end, ERRORS] -= times * wrong
            changes[since, NORM] += times * (wrong / unit) ** 2
            changes[end, NORM] -= times * (wrong / unit) ** 2
            end = since

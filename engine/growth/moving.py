"""Moving a split's thresholds while all that is under it stays.

It is one step, a SPLIT by hand whose `other` is MOVED. Like subtree raising, it writes the nodes under the split
again, level by level, with the same ids and tests and with the rows that now arrive.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from engine.arrays import Ints, Records, offsets, stretches
from engine.growth.candidates import CandidateSplit, similarity_of
from engine.growth.dividing import branches, divide
from engine.growth.nodes import nodes_for
from engine.growth.parameters import Criterion
from engine.growth.rows import Division, Rows
from engine.growth.splitter import Splitter, dividing
from engine.growth.training import Training
from engine.tree.codes import STAY, Action, Reason, State
from engine.tree.log import Tree, new_steps, tests_of

MOVED = 2  # as a step's `other`. Its first figure counts the splits that it dropped.
COUNTED = "n", "share", "prediction", "id", "parent", "depth", "stats", "answer"  # the rest of a node is its decision
UNSPLIT: dict[str, Any] = dict.fromkeys(("gain", "first_child", "n_children", "first_route", "n_routes"), 0)
UNSPLIT |= {"attribute": -1, "missing": STAY, "unseen": STAY, "tests_missing": False, "heuristic": False}


def thresholds_at(tree: Tree, node: int, attribute: int) -> int:
    """How many the node's split has on this attribute."""
    split = tree.nodes[node]
    if not split["n_children"] or split["attribute"] != attribute:
        return 0
    test = tests_of(split, tree.routes)[0]
    return 0 if test[0]["exact"] else len(test) - 1


def has_subtree(tree: Tree, node: int) -> bool:
    """Whether anything under the node is decided."""
    return bool((tree.nodes["state"][tree.children(node)] != State.OPEN).any())


def with_thresholds(splitter: Splitter, thresholds: list[float]) -> CandidateSplit:
    """The node's own split, with these in place of as many thresholds."""
    split = splitter.tree.nodes[splitter.node]
    taken = tests_of(split, splitter.tree.routes)[0]["branch"].tolist()
    missing = int(split["missing"]) if split["tests_missing"] else -1
    return dividing(splitter.given(int(split["attribute"]), [*thresholds, np.inf], taken, False, missing))


def move(splitter: Splitter, candidate: CandidateSplit, tree: Tree, reopened: Collection[int] = ()) -> None:
    """Give the node a split from `with_thresholds`, in the splitter's tree or a copy. `reopened` become undecided.

    A split that no longer divides its rows is dropped, and the child that gets them all takes its place.
    """
    node, training, afresh, old = splitter.node, splitter.training, tree.copy(), tree.nodes.copy()
    splitter.apply(candidate, afresh)
    level = afresh.nodes.take([node])
    level["first_child"] = old["first_child"][node]
    _unsplit(old, np.array(list(reopened), np.int64), State.OPEN)
    old["reason"] = np.where(old["state"] == State.OPEN, Reason.NONE, Reason.BY_HAND)

    levels, stats, dropped, next_stats = [level], [], 0, len(tree.stats)
    division = _divided(level, splitter.rows, afresh.routes, training)
    while len(inner := np.flatnonzero(level["n_children"])):
        counts, parents = level["n_children"][inner], level[inner].repeat(level["n_children"][inner])
        fresh, own = nodes_for(division.rows, training)
        fresh["id"], fresh["share"] = stretches(level["first_child"][inner].astype(np.int64), counts), division.share
        fresh["parent"], fresh["depth"] = parents["id"], parents["depth"] + 1
        fresh["stats"] = fresh["answer"] = next_stats + np.arange(len(fresh))
        for name in ("answer", "prediction"):
            fresh[name] = np.where(fresh["n"] > 0, fresh[name], parents[name])
        level, division, gone = _kept(old, fresh["id"], division.rows, afresh.routes, training)
        for name in COUNTED:
            level[name] = fresh[name]
        levels.append(level)
        stats.append(own)
        dropped, next_stats = dropped + gone, next_stats + len(own)

    records, step = np.concatenate(levels), new_steps(np.array([node]), Action.SPLIT, Reason.BY_HAND)
    added, routes = np.concatenate(stats), afresh.routes[len(tree.routes) :]
    if training.params.criterion == Criterion.SIMILARITY:  # only its importance reads the stored gains
        similarities = np.zeros(len(old))
        similarities[records["id"][1:]] = [similarity_of(row, training.params.l2) for row in added]
        gains = np.bincount(records["parent"][1:], similarities[records["id"][1:]], len(old)) - similarities
        records["gain"][1:] = np.where(records["n_children"][1:], gains[records["id"][1:]], 0)
    step["other"], step["figures"][:, 0] = MOVED, dropped
    step["records_end"], step["stats_end"], step["routes_end"] = len(records), len(added), len(routes)
    tree.write(step, records, added, routes)


def _kept(old: Records, ids: Ints, rows: Rows, routes: Records, training: Training) -> tuple[Records, Division, int]:
    """What these nodes decide, how that divides their new rows, and how many splits are dropped on the way."""
    level, dropped = old.take(ids), 0
    is_pruned = level["state"] == State.PRUNED
    while True:
        inner, division = np.flatnonzero(level["n_children"]), _divided(level, rows, routes, training)
        owner = inner.repeat(level["n_children"][inner])
        is_filled = division.rows.end > division.rows.start
        filled = np.bincount(owner[is_filled], minlength=len(level))
        if not len(idle := inner[filled[inner] < 2]):
            return level, division, dropped
        children = stretches(level["first_child"][inner].astype(np.int64), level["n_children"][inner])
        dropped += len(idle) + _splits_under(old, children[~is_filled & (filled[owner] < 2)])
        is_heir = is_filled & (filled[owner] == 1)
        level[owner[is_heir]] = old[children[is_heir]]
        _unsplit(level, idle[filled[idle] == 0], State.LEAF)
        level["state"][is_pruned] = np.where(level["n_children"][is_pruned], State.PRUNED, State.LEAF)
        level["reason"][is_pruned] = Reason.BY_HAND


def _divided(nodes: Records, rows: Rows, routes: Records, training: Training) -> Division:
    """The rows of the children of those that have any, pruned or not."""
    inner = np.flatnonzero(nodes["n_children"])
    splits, rows = nodes.take(inner), rows.only(inner)
    splits["first_child"] = offsets(splits["n_children"])[:-1]
    return divide(rows, splits, branches(rows, splits, routes, training.data.attributes), training)


def _splits_under(nodes: Records, ids: Ints) -> int:
    """These included."""
    count = 0
    while len(ids := ids[nodes["n_children"][ids] > 0]):
        count, ids = count + len(ids), stretches(nodes["first_child"][ids].astype(np.int64), nodes["n_children"][ids])
    return count


def _unsplit(nodes: Records, which: Ints, state: State) -> None:
    for name, value in (UNSPLIT | {"state": state}).items():
        nodes[name][which] = value

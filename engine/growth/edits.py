"""Edits by hand, in a form that can be repeated on other rows. A node is known by its path from the root."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Record, Records
from engine.growth.growing import grow
from engine.growth.moving import MOVED, move, thresholds_at, with_thresholds
from engine.growth.nodes import plant
from engine.growth.splitter import NoSplit, Splitter
from engine.growth.training import Training
from engine.tree.codes import Action, Reason, State
from engine.tree.log import ROUTE, Tree, tests_of
from engine.tree.routing import arrivals, branches_met
from engine.tree.subtrees import leaf_sums, topmost

FROM_PATH = 1  # the `other` of a step by hand that took the tree to one on its cost-complexity path


class Test(NamedTuple):
    """A split's own test, without the fallbacks that its rows gave it."""

    attribute: int
    values: tuple[float, ...]
    branches: tuple[int, ...]
    exact: bool
    missing: int  # the branch of the missing value, or -1

    @classmethod
    def at(cls, tree: Tree, node: int) -> "Test":
        return cls.of(tree.nodes[node], tree.routes)

    @classmethod
    def of(cls, split: Record, all_routes: Records) -> "Test":
        routes = tests_of(split, all_routes)[0]
        values, branches = tuple(routes["value"].tolist()), tuple(routes["branch"].tolist())
        missing = int(split["missing"]) if split["tests_missing"] else -1
        return cls(int(split["attribute"]), values, branches, bool(routes[0]["exact"]), missing)

    def apply(self, attributes: Floats) -> Ints:
        """Each row's branch, or -1."""
        test = np.zeros(len(self.values), ROUTE)
        test["value"], test["branch"], test["length"], test["exact"] = self.values, self.branches, len(test), self.exact
        return branches_met(test, self.missing, attributes[self.attribute])

    def recoded(self, codes: Floats) -> "Test":
        """With category i numbered `codes[i]`. One that has no number from 0 is gone, and a branch may go with it."""
        if self.exact:
            values = codes[np.array(self.values, np.int64)]
        else:  # each range ends at the last of its categories that is left
            values = np.append(np.fmax.accumulate(codes)[np.array(self.values[:-1], np.int64)], np.inf)
        pairs = zip(values.tolist()[::-1], self.branches[::-1], strict=True)  # of equal ends, the first counts
        routes = sorted({value: branch for value, branch in pairs if value >= 0}.items()) or [(np.inf, 0)]
        return self._replace(values=tuple(value for value, _ in routes), branches=tuple(to for _, to in routes))


Path = tuple[tuple[Test, int], ...]  # each test on the way, and the branch taken


class Split(NamedTuple):
    branches: tuple[int, ...]  # that lead to its node
    test: Test
    by_hand: bool


class HandCut(NamedTuple):
    step: int
    path: Path


class HandMove(NamedTuple):
    step: int
    path: Path
    test: Test  # with the new thresholds
    undecided: tuple[tuple[int, ...], ...]  # the branches from there to each node that had not been grown yet


def hand_splits(tree: Tree) -> tuple[Split, ...]:
    """The splits made or moved by hand and all those above them, parents first, each as it was before any move.

    Those that a method has pruned since count.
    """
    steps = tree.steps
    made = np.flatnonzero((steps["action"] == Action.SPLIT) & (steps["reason"] == Reason.BY_HAND))
    if not len(made):
        return ()
    grown, cut, moves = tree.at(tree.last_grown), set(_cuts_by_hand(tree)), _moves(tree)
    own = _routes_of(tree, made[steps["other"][made] != MOVED])
    edited = _having_routes(grown, _routes_of(tree, made))
    splits = {}
    for path in filter(cut.isdisjoint, map(grown.path, np.flatnonzero(edited).tolist())):
        branches = _branches(grown, path)
        for depth, node in enumerate(path):
            if node not in splits:
                split = grown.nodes[node]
                while moved := moves.get(int(split["first_route"])):
                    split = moved[1]
                splits[node] = Split(branches[:depth], Test.of(split, tree.routes), split["first_route"] in own)
    return tuple(splits.values())


def hand_cuts(tree: Tree) -> tuple[HandCut, ...]:
    """Of the nodes that stand pruned by hand, one by one."""
    last_move = max((step for step, _ in _moves(tree).values()), default=0)
    cuts = _cuts_by_hand(tree).items()
    return tuple(HandCut(step, _way_to(tree.at(step) if step < last_move else tree, node)) for node, step in cuts)


def hand_moves(tree: Tree) -> tuple[HandMove, ...]:
    """Of the splits that are still there."""
    if not (moves := _moves(tree)):
        return ()
    grown, found = tree.at(tree.last_grown), []
    for split in grown.nodes[_having_routes(grown, np.array(list(moves)))]:
        while moved := moves.get(int(split["first_route"])):
            step, before = moved
            then, node = tree.at(step - 1), int(before["id"])
            paths = (then.path(each) for each in then.having(State.OPEN).tolist())
            undecided = tuple(_branches(then, path[before["depth"] :]) for path in paths if node in path)
            found.append(HandMove(step, _way_to(then, node), Test.of(split, tree.routes), undecided))
            split = before  # noqa: PLW2901
    return tuple(sorted(found))


def plant_with(splits: Sequence[Split], training: Training) -> Tree:
    """A tree that has these splits, and is otherwise undecided. One that divides none of these rows is passed over."""
    tree, nodes = plant(training), dict[tuple[int, ...], int]({(): 0})
    for path, test, by_hand in splits:
        if (node := nodes.get(path)) is None:
            continue
        branches = sorted({*test.branches, test.missing} - {-1})
        if not by_hand and (ahead := _decided(tree, training, node)) and Test.at(ahead, node) == test:
            tree = ahead
        else:
            splitter, number = Splitter(tree, training, node), {branch: at for at, branch in enumerate(branches)}
            taken = [number[branch] for branch in test.branches]
            split = splitter.given(test.attribute, list(test.values), taken, test.exact, number.get(test.missing, -1))
            filled = np.flatnonzero(split.branching.sizes).tolist() if split.branching else []
            if len(filled) < 2:  # the node stands in for the child that would get all its rows
                nodes |= {(*path, branches[at]): node for at in filled}
                continue
            splitter.apply(split, tree)
        nodes |= {(*path, branch): child for branch, child in zip(branches, tree.children(node), strict=True)}
    return tree


def cut_at(path: Path, tree: Tree, training: Training) -> None:
    """Prune the node at the end of a path or, if the tree has other splits, the nodes that take its place."""
    node = _end_of(path, tree)
    marked = _mostly_on(path, tree, training) if node is None else np.arange(len(tree.nodes)) == node
    tree.prune(topmost(tree.nodes, marked), Reason.BY_HAND)


def move_at(edit: HandMove, tree: Tree, training: Training) -> None:
    """Unless the tree lacks that split, or the new thresholds would not divide its rows."""
    node, thresholds = _end_of(edit.path, tree), list(edit.test.values[:-1])
    if node is None or not 0 < thresholds_at(tree, node, edit.test.attribute) == len(thresholds):
        return
    reopened = []
    for branches in edit.undecided:
        under = [node]
        for branch in branches:
            under = [child for above in under for child in tree.children(above)[branch : branch + 1]]
        reopened += under
    with suppress(NoSplit):
        splitter = Splitter(tree, training, node)
        move(splitter, with_thresholds(splitter, thresholds), tree, reopened)


def _end_of(path: Path, tree: Tree) -> int | None:
    node = 0
    for test, branch in path:
        children = tree.children(node) if tree.nodes[node]["state"] == State.SPLIT else range(0)
        if branch >= len(children) or Test.at(tree, node) != test:
            return None
        node = children[branch]
    return node


def _mostly_on(path: Path, tree: Tree, training: Training) -> Bools:
    """By node: whether most of its rows would follow the path, and most of those in each of its branches too."""
    values, nodes = training.data.attributes, tree.nodes
    on_path, off_path = np.ones(len(training.data), np.bool_), np.zeros(len(training.data), np.bool_)
    for test, branch in path:
        taken = test.apply(values)
        on_path &= taken == branch
        off_path |= (taken != branch) & (taken >= 0)
    row, leaf, part = arrivals(tree, values, tree.leaves(), training.data.target, training.data.size)
    votes = np.bincount(leaf, part * on_path[row] - part * off_path[row], len(nodes))
    lead = leaf_sums(nodes, votes.astype(np.float64))
    within = lead > 0
    within[nodes["parent"][1:][(tree.live() & (lead < 0))[1:]]] = False
    return within


def _cuts_by_hand(tree: Tree) -> dict[int, int]:
    """The step of each, by node. One that stands pruned in the place of a dropped split does not count."""
    steps, latest = tree.steps, np.zeros(len(tree.nodes), np.int64)
    cuts = np.flatnonzero(np.isin(steps["action"], (Action.PRUNE, Action.RESTORE)))
    latest[steps["node"][cuts]] = cuts
    pruned = tree.having(State.PRUNED)
    own = steps[latest[pruned]]
    pruned = pruned[(own["action"] == Action.PRUNE) & (own["reason"] == Reason.BY_HAND) & (own["other"] != FROM_PATH)]
    return dict(zip(pruned.tolist(), latest[pruned].tolist(), strict=True))


def _moves(tree: Tree) -> dict[int, tuple[int, Record]]:
    """By the first route that each wrote: its step, and its node's record before it."""
    steps, records, moves = tree.steps, tree.records, {}
    for step in np.flatnonzero((steps["action"] == Action.SPLIT) & (steps["other"] == MOVED)).tolist():
        end = steps["records_end"][step - 1]
        before = np.flatnonzero(records["id"][:end] == steps["node"][step])[-1]
        moves[int(records["first_route"][end])] = step, records[before]
    return moves


def _routes_of(tree: Tree, splits: Ints) -> Ints:
    """The first route that each of these steps wrote. A split that is raised or kept has the same one."""
    routes: Ints = tree.records["first_route"][tree.steps["records_end"][splits - 1]]
    return routes


def _having_routes(tree: Tree, routes: Ints) -> Bools:
    found: Bools = tree.live(ghosts=True) & (tree.nodes["n_children"] > 0) & np.isin(tree.nodes["first_route"], routes)
    return found


def _way_to(tree: Tree, node: int) -> Path:
    path = tree.path(node)
    return tuple((Test.at(tree, above), branch) for above, branch in zip(path, _branches(tree, path), strict=False))


def _branches(tree: Tree, path: list[int]) -> tuple[int, ...]:
    return tuple((path[1:] - tree.nodes["first_child"][path[:-1]]).tolist())


def _decided(tree: Tree, training: Training, node: int) -> Tree | None:
    """A copy in which growth has split the node, if it does."""
    ahead = tree.copy()
    for _ in grow(ahead, training, limit=1, under=node):
        pass
    return ahead if ahead.children(node) else None

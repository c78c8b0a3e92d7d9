"""Edits by hand, in a form that can be repeated on other rows. A node is known by its path from the root."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.growth.growing import grow
from engine.growth.nodes import plant
from engine.growth.splitter import Splitter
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
        split = tree.nodes[node]
        routes = tests_of(split, tree.routes)[0]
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


def hand_splits(tree: Tree) -> tuple[Split, ...]:
    """The splits made by hand and all those above them, parents first. Those that a method has pruned since count."""
    steps, records = tree.steps, tree.records
    made = np.flatnonzero((steps["action"] == Action.SPLIT) & (steps["reason"] == Reason.BY_HAND))
    if not len(made):
        return ()
    grown, cut = tree.at(tree.last_grown), set(_cut_by_hand(tree))
    # A split that was raised has another node and reason, but the same routes.
    routes = records["first_route"][steps["records_end"][made - 1]]
    by_hand = grown.live(ghosts=True) & (grown.nodes["n_children"] > 0) & np.isin(grown.nodes["first_route"], routes)
    splits = {}
    for path in filter(cut.isdisjoint, map(grown.path, np.flatnonzero(by_hand).tolist())):
        branches = _branches(grown, path)
        for depth, node in enumerate(path):
            if node not in splits:
                splits[node] = Split(branches[:depth], Test.at(grown, node), bool(by_hand[node]))
    return tuple(splits.values())


def hand_cuts(tree: Tree) -> tuple[HandCut, ...]:
    """Of the nodes that stand pruned by hand, one by one."""

    def way_to(node: int) -> Path:
        path = tree.path(node)
        return tuple((Test.at(tree, above), branch) for above, branch in zip(path, _branches(tree, path), strict=False))

    return tuple(HandCut(int(tree.nodes["step"][node]), way_to(node)) for node in _cut_by_hand(tree))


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
    node = 0
    for test, branch in path:
        children = tree.children(node) if tree.nodes[node]["state"] == State.SPLIT else range(0)
        if branch >= len(children) or Test.at(tree, node) != test:
            marked = _mostly_on(path, tree, training)
            break
        node = children[branch]
    else:
        marked = np.arange(len(tree.nodes)) == node
    tree.prune(topmost(tree.nodes, marked), Reason.BY_HAND)


def _mostly_on(path: Path, tree: Tree, training: Training) -> Bools:
    """By node: whether most of its rows would follow the path, and most of those in each of its branches too."""
    values, nodes = training.data.attributes, tree.nodes
    on_path, off_path = np.ones(len(training.data), np.bool_), np.zeros(len(training.data), np.bool_)
    for test, branch in path:
        taken = test.apply(values)
        on_path &= taken == branch
        off_path |= (taken != branch) & (taken >= 0)
    row, leaf, part = arrivals(tree, values, tree.leaves(), training.data.target)
    votes = np.bincount(leaf, part * on_path[row] - part * off_path[row], len(nodes))
    lead = leaf_sums(nodes, votes.astype(np.float64))
    within = lead > 0
    within[nodes["parent"][1:][(tree.live() & (lead < 0))[1:]]] = False
    return within


def _cut_by_hand(tree: Tree) -> list[int]:
    pruned = tree.having(State.PRUNED)
    steps = tree.steps[tree.nodes["step"][pruned]]
    nodes: list[int] = pruned[(steps["reason"] == Reason.BY_HAND) & (steps["other"] != FROM_PATH)].tolist()
    return nodes


def _branches(tree: Tree, path: list[int]) -> tuple[int, ...]:
    return tuple((path[1:] - tree.nodes["first_child"][path[:-1]]).tolist())


def _decided(tree: Tree, training: Training, node: int) -> Tree | None:
    """A copy in which growth has split the node, if it does."""
    ahead = tree.copy()
    for _ in grow(ahead, training, limit=1, under=node):
        pass
    return ahead if ahead.children(node) else None

"""Rule post-pruning (Quinlan 1993, Mitchell 1997): one rule for each leaf, each pruned on its own.

A rule is named by its leaf, and a condition by the node that it leads to. A row meets a condition by its own
value alone, as the rule reads: a missing value meets only a condition that names it. The first rule that covers
a row answers for it, in order of estimated error and then of leaf number; the root's answer is the default.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats, Ints, Record, Records, int64, offsets
from engine.codes import Action, Reason, State
from engine.data import Dataset
from engine.jit import inlined, kernel
from engine.pruning import Tick, unwatched
from engine.pruning.pessimistic import Confidence, extra_errors
from engine.routing import UNPLACED, apply_test
from engine.scoring import loss, row_losses
from engine.subtrees import preorder
from engine.tree import Tree, new_steps

DEFAULT = -1  # in place of a rule's leaf
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Judge:
    """Estimates a rule's error rate, or its mean squared error, from the rows that it covers."""

    data: Dataset
    confidence: Confidence | None = None  # given for training rows, which flatter a rule
    variance: float = 0.0  # of the training targets, in regression

    def error(self, rows: float, errors: float) -> float:
        """Held-out rows are few, so they get Laplace's correction: one more row right, and one more wrong."""
        if self.confidence:
            return (errors + extra_errors(rows, errors, self.confidence)) / rows if rows else 1.0
        return (errors + 1) / (rows + 2) if self.data.n_classes else (errors + self.variance) / (rows + 1)

    def score(self, error: float) -> float:
        """Accuracy, or RMSE."""
        return 1 - error if self.data.n_classes else float(np.sqrt(error))

    def losses(self, predicted: Floats | float, rows: Ints) -> Floats:
        return row_losses(np.asarray(predicted), self.data.target[rows], self.data.n_classes)


class RuleList:
    """The tree's rules, less the conditions that have been dropped since it last changed."""

    def __init__(self, tree: Tree, judge: Judge) -> None:
        self.tree, self.judge = tree, judge
        drops = tree.steps[np.flatnonzero(tree.steps["action"] != Action.DROP)[-1] + 1 :]
        self.is_pruned = len(drops) > 0
        self._dropped = drops["other"][np.argsort(drops["node"], kind="stable")].astype(np.int64)
        self._starts = offsets(np.bincount(drops["node"], minlength=len(tree.nodes)))

    @cached_property
    def leaves(self) -> Ints:
        """From left to right."""
        order = preorder(self.tree.nodes, np.zeros(len(self.tree.nodes), np.bool_))
        return np.compress(self.tree.nodes["state"][order] != State.SPLIT, order)

    @cached_property
    def coverage(self) -> Floats:
        """By leaf: how many of the judge's rows its rule covers, and its errors among them."""
        data = self.judge.data
        return self._match(data.attributes, data.target, np.zeros(len(self.tree.nodes)))[1]

    @cached_property
    def error(self) -> Floats:
        """By leaf: its rule's estimated error."""
        error = np.full(len(self.tree.nodes), np.inf)
        error[self.leaves] = [self.judge.error(*tally) for tally in self.coverage[self.leaves].tolist()]
        return error

    @cached_property
    def order(self) -> Ints:
        """The leaves of the rules as they are tried, without repeats. Unpruned rules never overlap, and need none."""
        if not self.is_pruned:
            return self.leaves
        distinct: dict[tuple[float, ...], int] = {}
        for leaf in self.leaves[np.lexsort((self.leaves, self.error[self.leaves]))].tolist():
            distinct.setdefault((self.tree.nodes["prediction"][leaf], *self.kept(leaf)), leaf)
        return np.array(list(distinct.values()))

    def dropped(self, leaf: int) -> list[int]:
        found: list[int] = self._dropped[self._starts[leaf] : self._starts[leaf + 1]].tolist()
        return found

    def kept(self, leaf: int) -> list[int]:
        dropped = set(self.dropped(leaf))
        return [node for node in self.tree.path(leaf)[1:] if node not in dropped]

    def first_match(self, attributes: Floats) -> Ints:
        """The leaf of the rule that answers for each row, or DEFAULT."""
        return self._match(attributes, np.zeros(attributes.shape[1]), self.error)[0]

    def answers(self, leaves: Ints) -> Floats:
        answers: Floats = self.tree.nodes["prediction"][np.maximum(leaves, 0)]
        return answers

    def _match(self, attributes: Floats, target: Floats, error: Floats) -> tuple[Ints, Floats]:
        tree, classes = self.tree, self.judge.data.n_classes
        return _match(tree.nodes, tree.routes, self._starts, self._dropped, error, attributes, target, classes)


def prune_rules(tree: Tree, judge: Judge, tick: Tick = unwatched) -> None:
    """Rule by rule, drop the condition whose loss most improves the rule's estimate, for as long as one does.

    A drop that would make the whole list err more on the judge's rows is passed over.
    A step's `node` is the rule's leaf and `other` the node whose condition goes. Its figures are the rule's
    estimated accuracy (or RMSE) before and after, then the rows that it now covers and its errors on them.
    """
    rules, attributes = RuleList(tree, judge), judge.data.attributes
    holders = _Holders(rules)
    path: list[int] = []
    fails, drops = np.empty((tree.nodes["depth"][rules.leaves].max(), len(judge.data)), np.bool_), []
    for done, leaf in enumerate(rules.leaves.tolist()):
        tick(done / len(rules.leaves))
        before, path = path, rules.kept(leaf)
        for level, node in enumerate(path):
            if before[level : level + 1] != [node]:  # neighbours share most of their conditions
                _fail(tree.nodes, tree.routes, node, attributes, fails[level])
        drops += [(leaf, path[level], *figures) for level, *figures in holders.generalise(leaf, fails[: len(path)])]
    table = np.array(drops).reshape(-1, 6)
    steps = new_steps(table[:, 0].astype(np.int64), Action.DROP, Reason.RULES)
    steps["other"], steps["figures"] = table[:, 1], table[:, 2:]
    tree.write(steps, tree.records[:0].copy())


class _Holders:
    """Which rule answers for each of the judge's rows. A drop widens a rule and moves it up, so it only gains rows."""

    def __init__(self, rules: RuleList) -> None:
        self.rules, self.judge = rules, rules.judge
        self.leaf = rules.first_match(self.judge.data.attributes)
        self.error = np.where(self.leaf == DEFAULT, np.inf, rules.error[self.leaf])
        self.loss = self.judge.losses(rules.answers(self.leaf), np.arange(len(self.leaf)))

    def generalise(self, leaf: int, fails: Bools) -> list[tuple[int, float, float, float, float]]:
        """The drops from one rule: each one's level, and its figures. `fails` is by level and row."""
        judge, answer, error = self.judge, self.rules.tree.nodes["prediction"][leaf], self.rules.error[leaf]
        misses, kept, drops = fails.sum(axis=0, dtype=np.int32), np.ones(len(fails), np.bool_), []
        while True:
            near = np.flatnonzero(misses <= 1)
            losses, covered, barred = judge.losses(answer, near), misses[near] == 0, fails[:, near] & kept[:, None]
            rows, errors = barred.sum(axis=1) + covered.sum(), barred @ losses + losses @ covered
            options = [(judge.error(float(rows[at]), errors[at]), at) for at in np.flatnonzero(barred.any(axis=1))]
            for after, level in sorted(options):
                wider = covered | barred[level]
                if after < error * (1 - ROUNDING) and self._take(leaf, after, near[wider], losses[wider]):
                    drops.append((int(level), judge.score(error), judge.score(after), rows[level], errors[level]))
                    misses, kept[level], error = misses - fails[level], False, after
                    break
            else:
                return drops

    def _take(self, leaf: int, error: float, rows: Ints, losses: Floats) -> bool:
        """Give a rule those of its rows that no better rule holds, unless that would do harm."""
        wins = (error < self.error[rows]) | ((error == self.error[rows]) & (leaf < self.leaf[rows]))
        rows, losses = rows[wins], losses[wins]
        if losses.sum() > self.loss[rows].sum():
            return False
        self.leaf[rows], self.error[rows], self.loss[rows] = leaf, error, losses
        return True


@inlined
def _branch(split: Record, routes: Records, attributes: Floats, row: int) -> int:
    """The branch whose condition a row meets, if any."""
    value = attributes[split.attribute, row]
    if np.isnan(value):
        return int64(split.missing if split.tests_missing else UNPLACED)
    return int64(apply_test(routes, int64(split.first_route), value))


@kernel
def _fail(nodes: Records, routes: Records, node: int, attributes: Floats, fails: Bools) -> None:
    split = nodes[nodes[node].parent]
    for row in range(len(fails)):
        fails[row] = _branch(split, routes, attributes, row) != node - split.first_child


@kernel
def _match(
    nodes: Records,
    routes: Records,
    starts: Ints,
    dropped: Ints,
    error: Floats,
    attributes: Floats,
    target: Floats,
    n_classes: int,
) -> tuple[Ints, Floats]:
    """Each row's first rule, and each rule's coverage. A row also enters branches that some rule has dropped."""
    first, coverage = np.empty(len(target), np.int64), np.zeros((len(nodes), 2))
    loose, failed = np.zeros(len(nodes), np.bool_), np.zeros(len(nodes), np.bool_)
    stack, misses = np.empty(len(nodes), np.int64), np.zeros(len(nodes), np.int64)
    for node in dropped:
        loose[node] = True
    for row in range(len(target)):
        stack[0], top, best = 0, 1, int64(DEFAULT)
        while top:
            top -= 1
            at = stack[top]
            if nodes[at].state == State.SPLIT:
                met = nodes[at].first_child + _branch(nodes[at], routes, attributes, row)
                for child in range(nodes[at].first_child, nodes[at].first_child + nodes[at].n_children):
                    if child == met or loose[child]:
                        failed[child], misses[child], stack[top] = child != met, misses[at] + (child != met), child
                        top += 1
                continue
            forgiven = 0
            for i in range(starts[at], starts[at + 1]):
                forgiven += failed[dropped[i]]
            if forgiven == misses[at]:
                coverage[at, 0] += 1
                coverage[at, 1] += loss(nodes[at].prediction, target[row], n_classes)
                if best == DEFAULT or error[at] < error[best] or (error[at] == error[best] and at < best):
                    best = at
        first[row] = best
    return first, coverage

"""Rule post-pruning (Quinlan 1993, Mitchell 1997): one rule for each leaf, each pruned on its own.

A rule is named by its leaf, and a condition by the node that it leads to. A row meets a condition by its own
value alone, as the rule reads: a missing value meets only a condition that names it. The first rule that covers
a row answers for it, in order of estimated error and then of leaf number; the root's answer is the default.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Ints32, Records, offsets
from engine.data.matrix import Matrix, row_losses
from engine.errors import TooLarge
from engine.evaluation.losses import BLOCKS, loss, priced_loss
from engine.jit import helper, in_parallel, kernel
from engine.memo import cached_property
from engine.pruning.covering import DEFAULT, Drops, match, precedes, replay, tally_rules
from engine.pruning.cuts import NEEDS_VALIDATION, Context, Cuts, Kept, PruningMethod
from engine.pruning.pessimistic import CONFIDENCE, Confidence, extra_errors
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree
from engine.tree.routing import branch_met, size_of
from engine.tree.subtrees import preorder

if TYPE_CHECKING:
    from engine.data.task import Task

ROUNDING = 1e-12
MOST_CHECKS = 20_000_000_000  # of a condition on a row
MOST_COMPARED = 32  # rules, in looking for the one that came nearest to losing a condition


@dataclass(frozen=True, eq=False)
class Judge:
    """Estimates a rule's error rate, or its mean squared error, from the rows that it covers."""

    data: Matrix
    confidence: Confidence | None = None  # given for training rows, which flatter a rule
    variance: float = 0.0  # of the training targets, in regression

    @property
    def prior(self) -> "Prior":
        pessimistic = self.confidence is not None
        return Prior(self.data.n_classes, float(self.variance), pessimistic, self.confidence or Confidence.of(0.5))

    def errors(self, coverage: Floats) -> Floats:
        """From each rule's rows, and its errors among them."""
        return _errors(coverage, self.prior)

    def score(self, error: float) -> float:
        """Accuracy, or RMSE."""
        return 1 - error if self.data.n_classes else float(np.sqrt(error))


def judge_of_rules(task: "Task") -> Judge:
    """The validation rows if there are any, or else the training rows, pessimistically."""
    train = task.parts["train"]
    if task.regression:
        return Judge(task.parts[task.judged_on], variance=train.mean((train.target - train.mean(train.target)) ** 2))
    if len(task.parts["validation"]):
        return Judge(task.parts["validation"])
    return Judge(train, Confidence.of(task.settings.confidence or CONFIDENCE))


class Prior(NamedTuple):
    """A Judge without its rows, for kernels."""

    n_classes: int
    variance: float
    pessimistic: bool
    confidence: Confidence


class RuleList:
    """The tree's rules, less the conditions that have been dropped since it last changed."""

    def __init__(self, tree: Tree, judge: Judge) -> None:
        self.tree, self.judge = tree, judge
        self.start = int(np.flatnonzero(tree.steps["action"] != Action.DROP)[-1])  # the step before the first drop
        self.is_pruned = self.start < tree.step
        self._steps = steps = tree.steps[self.start + 1 :]
        by_leaf = np.argsort(steps["node"], kind="stable")
        starts = offsets(np.bincount(steps["node"], minlength=len(tree.nodes)))
        self._drops = Drops(starts, steps["other"][by_leaf].astype(np.int64), by_leaf)

    @cached_property
    def leaves(self) -> Ints:
        """From left to right."""
        order = preorder(self.tree.nodes, np.zeros(len(self.tree.nodes), np.bool_))
        return np.compress(self.tree.nodes["state"][order] != State.SPLIT, order)

    @cached_property
    def coverage(self) -> Floats:
        """By leaf: how many of the judge's rows its rule covers, and its errors among them."""
        tree, data = self.tree, self.judge.data
        rows = data.attributes, data.target, data.size, data.n_classes
        return tally_rules(tree.nodes, tree.routes, self._drops, *rows)

    @cached_property
    def error(self) -> Floats:
        """By leaf: its rule's estimated error."""
        error = np.full(len(self.tree.nodes), np.inf)
        error[self.leaves] = self.judge.errors(self.coverage[self.leaves])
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
        found: list[int] = self._drops.node[self._drops.starts[leaf] : self._drops.starts[leaf + 1]].tolist()
        return found

    def kept(self, leaf: int) -> list[int]:
        dropped = set(self.dropped(leaf))
        return [node for node in self.tree.path(leaf)[1:] if node not in dropped]

    def widened(self, leaf: int) -> Floats:
        """The `coverage` of its rule without each of its kept conditions in turn, and last with them all."""
        data, kept = self.judge.data, self.kept(leaf)
        misses, barred = np.zeros(len(data), np.int32), np.full(len(data), len(kept))
        for level, node in enumerate(kept):
            fails = ~self.meets(node, data.attributes)
            misses += fails
            barred[fails] = level
        near = misses <= 1
        losses = row_losses(self.answers(np.full(near.sum(), leaf)), data.target[near], data.n_classes)
        sizes = data.sizes[near]
        tally = np.column_stack([np.bincount(barred[near], each, len(kept) + 1) for each in (sizes, sizes * losses)])
        tally[:-1] += tally[-1]
        return tally.astype(float)

    def first_match(self, attributes: Floats) -> Ints:
        """The leaf of the rule that answers for each row, or DEFAULT."""
        tree, first = self.tree, np.full(attributes.shape[1], DEFAULT)
        in_parallel(match, 10 * len(first), tree.nodes, tree.routes, self._drops, self.error, attributes, first)
        return first

    def answers(self, leaves: Ints) -> Floats:
        answers: Floats = self.tree.nodes["prediction"][np.maximum(leaves, 0)]
        return answers

    def meets(self, node: int, attributes: Floats) -> Bools:
        """Whether each row meets the condition that leads to a node."""
        fails, misses = np.zeros(attributes.shape[1], np.bool_), np.zeros(attributes.shape[1], np.int32)
        _fail(self.tree.nodes, self.tree.routes, node, attributes, fails, misses)
        return ~fails

    def covers(self, leaf: int, attributes: Floats) -> Bools:
        """Whether each row meets all that is left of a leaf's rule."""
        covered = np.ones(attributes.shape[1], np.bool_)
        for node in self.kept(leaf):
            covered &= self.meets(node, attributes)
        return covered

    def losses(self, data: Matrix) -> Floats:
        """Wrong rows, or the sum of squared errors, after each drop."""
        tree, leaves = self.tree, self._steps["node"].astype(np.int64)
        before = RuleList(tree.at(self.start), self.judge).error
        coverage = self._steps["figures"][:, [RULES.figures.index(name) for name in ("rows", "errors")]]
        after = self.judge.errors(np.ascontiguousarray(coverage))
        rows, sums = (data.attributes, data.target, data.size, data.n_classes), np.zeros((BLOCKS, len(leaves)))
        in_parallel(replay, 10 * len(data), tree.nodes, tree.routes, self._drops, leaves, before, after, *rows, sums)
        return np.cumsum(sums.sum(axis=0)).clip(min=0)


def prune_rules(tree: Tree, context: Context) -> Iterator[Cuts]:
    """Rule by rule, drop the condition whose loss most improves the rule's estimate, for as long as one does.

    A drop that would make the whole list err more on the judge's rows is passed over. Errors count by their class
    weights, costs or cut-off here, or the common class's rules would take back what those gave to the rare one.
    A step's `node` is the rule's leaf and `other` the node whose condition goes.
    """
    judge = judge_of_rules(context.task)
    rules, data, prior = RuleList(tree, judge), judge.data, judge.prior
    if int(tree.nodes["depth"][rules.leaves].sum()) * len(data) > MOST_CHECKS:
        raise TooLarge(
            f"{len(rules.leaves):,} rules are too many to prune on {len(data):,} rows: the limit is "
            f"{MOST_CHECKS:,} conditions times rows. Prune the tree first, then its rules."
        )
    first = rules.first_match(data.attributes)
    costs = context.task.rule.choice.costs
    priced = context.task.training.priced(np.vstack((costs, np.ones(len(costs)))) if len(costs) else None)
    holders = Holders(first, np.where(first == DEFAULT, np.inf, rules.error[first]), rules.answers(first), priced)
    depth, answers = tree.nodes["depth"][rules.leaves].max(), tree.nodes["prediction"]
    fails, misses = np.zeros((depth, len(data)), np.bool_), np.zeros(len(data), np.int32)
    held: list[int] = [-1] * depth  # the node whose condition each level of `fails` is about
    drops = []
    for done, leaf in enumerate(rules.leaves.tolist()):
        context.job.report("Pruning the rules", done / len(rules.leaves))
        path = rules.kept(leaf)
        for level, node in enumerate(path + [-1] * (depth - len(path))):
            if held[level] != node:  # neighbours share most of their conditions
                _fail(tree.nodes, tree.routes, node, data.attributes, fails[level], misses)
                held[level] = node
        rule = Rule(leaf, answers[leaf], rules.error[leaf], fails[: len(path)], misses.copy())
        for level, before, after, rows, errors in _generalise(rule, data.target, data.size, prior, holders).tolist():
            drops.append((leaf, path[int(level)], judge.score(before), judge.score(after), rows, errors))
    leaves, nodes, *columns = np.array(drops).reshape(-1, 6).T
    figures = dict(zip(RULES.figures, columns, strict=True))
    yield Cuts(RULES, leaves.astype(np.int64), figures, Action.DROP, other=nodes.astype(np.int64))


def _keeps(tree: Tree, context: Context, leaves: Ints) -> Kept:
    """A rule has figures for each of its conditions: see `RuleList.widened`."""
    rules, leaves = RuleList(tree, judge_of_rules(context.task)), leaves[:MOST_COMPARED]

    def margin(leaf: int) -> float:
        coverage = rules.widened(leaf)
        errors, is_wider = rules.judge.errors(coverage), coverage[:, 0] > coverage[-1, 0]
        return float(errors[is_wider].min(initial=np.inf) - errors[-1])

    return Kept.nearest(RULES, leaves, np.array([margin(leaf) for leaf in leaves.tolist()]))


def _lacks_a_judge(regression: bool, has_validation: bool) -> str | None:
    return f"Pruning the rules of a numeric target {NEEDS_VALIDATION}" if regression and not has_validation else None


RULES: PruningMethod = PruningMethod(
    Reason.RULES,
    prune_rules,
    figures=("estimate_before", "estimate_after", "rows", "errors"),  # accuracy or RMSE, then what the rule now covers
    keeps=_keeps,
    reads_validation=True,
    other_obstacle=_lacks_a_judge,
)


class Rule(NamedTuple):
    leaf: int
    answer: float
    error: float
    fails: Bools  # by level and row
    misses: Ints32  # by row: how many of the rule's conditions it fails


class Holders(NamedTuple):
    """Which rule answers for each of the judge's rows. A drop widens a rule and moves it up, so it only gains rows."""

    leaf: Ints
    error: Floats
    answer: Floats
    prices: Floats  # see `priced_loss`


@helper
def _error(rows: float, errors: float, prior: Prior) -> float:
    """Held-out rows are few, so they get Laplace's correction: one more row right, and one more wrong."""
    if prior.pessimistic:
        return (errors + extra_errors(rows, errors, prior.confidence)) / rows if rows else 1.0
    return (errors + 1) / (rows + 2) if prior.n_classes else (errors + prior.variance) / (rows + 1)


@kernel
def _errors(coverage: Floats, prior: Prior) -> Floats:
    error = np.empty(len(coverage))
    for i in range(len(error)):
        error[i] = _error(coverage[i, 0], coverage[i, 1], prior)
    return error


@kernel
def _generalise(rule: Rule, target: Floats, size: Floats, prior: Prior, holders: Holders) -> Floats:
    """The drops from one rule: each one's level, the estimated error before and after, and the rows and errors."""
    depth, error, misses = len(rule.fails), rule.error, rule.misses
    drops, count, kept = np.empty((depth, 5)), 0, np.ones(depth, np.bool_)
    near, barred, harms = np.empty(len(target), np.int64), np.empty(len(target), np.int64), np.empty(len(target))
    while True:
        n_near, tally = 0, np.zeros((depth + 1, 2))  # by the one level that bars a row; the last if none does
        for row in range(len(target)):  # without a branch, which could not be predicted
            near[np.uint64(n_near)] = row
            n_near += misses[row] <= 1
        for i, row in enumerate(near[:n_near]):
            level = 0 if misses[row] else depth
            while level < depth and not (kept[level] and rule.fails[level, row]):
                level += 1
            barred[i], actual, times = level, target[row], size_of(size, row)
            tally[level, 0] += times
            tally[level, 1] += times * loss(rule.answer, actual, prior.n_classes)
            ours = priced_loss(rule.answer, actual, prior.n_classes, holders.prices)
            harms[i] = times * (ours - priced_loss(holders.answer[row], actual, prior.n_classes, holders.prices))
        after = np.full(depth, np.inf)
        for level in range(depth):
            if tally[level, 0]:
                after[level] = _error(tally[level, 0] + tally[depth, 0], tally[level, 1] + tally[depth, 1], prior)
        while True:
            level = int(after.argmin()) if depth else 0
            if depth == 0 or not after[level] < error * (1 - ROUNDING):
                return drops[:count]
            if _take(rule, level, after[level], near[:n_near], barred, harms, holders):
                break
            after[level] = np.inf
        drops[count, 0], drops[count, 1], drops[count, 2] = level, error, after[level]
        drops[count, 3], drops[count, 4] = tally[level, 0] + tally[depth, 0], tally[level, 1] + tally[depth, 1]
        count, kept[level], error = count + 1, False, after[level]
        for row in range(len(target)):
            misses[row] -= rule.fails[level, row]


@helper
def _take(rule: Rule, level: int, error: float, near: Ints, barred: Ints, harms: Floats, holders: Holders) -> bool:
    """Give a rule, less one level, those of its rows that no better rule holds, unless that would do harm."""
    wins, harm, moved = np.zeros(len(near), np.bool_), 0.0, 0.0
    for i, row in enumerate(near):
        is_better = precedes(error, rule.leaf, holders.error[row], holders.leaf[row])
        if is_better and (barred[i] == level or barred[i] == len(rule.fails)):
            wins[i], harm, moved = True, harm + harms[i], moved + abs(harms[i])
    if harm > ROUNDING * moved:
        return False
    for i, row in enumerate(near):
        if wins[i]:
            holders.leaf[row], holders.error[row], holders.answer[row] = rule.leaf, error, rule.answer
    return True


@kernel
def _fail(nodes: Records, routes: Records, node: int, attributes: Floats, fails: Bools, misses: Ints32) -> None:
    """Put a node's condition, or with -1 none, in the place of another."""
    for row in range(len(fails)):
        misses[row] -= fails[row]
    if node < 0:
        fails[:] = False
        return
    split = nodes[nodes[node].parent]
    branch, route, values = node - split.first_child, routes[split.first_route], attributes[split.attribute]
    if route.length == 2 and not route.exact:  # a plain threshold, in a loop that can be vectorised
        threshold, low, high = route.value, route.branch == branch, routes[split.first_route + 1].branch == branch
        missing = split.tests_missing and split.missing == branch
        for row in range(len(fails)):
            value = values[row]
            fails[row] = not ((low & (value <= threshold)) | (high & (value > threshold)) | (missing & np.isnan(value)))
    else:
        for row in range(len(fails)):
            fails[row] = branch_met(split, routes, attributes[split.attribute, row]) != branch
    for row in range(len(fails)):
        misses[row] += fails[row]

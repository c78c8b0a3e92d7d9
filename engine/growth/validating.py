"""Pre-pruning on held-out rows (Zhou 2016): a split is made only if it makes fewer validation errors than a leaf.

The split is judged with its children as leaves. A row that was shared out higher up counts by the part that arrives,
so that a node's decision still depends only on its own rows.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records, stretches
from engine.evaluation.losses import priced_loss
from engine.growth.splitting import Splits, disown
from engine.growth.training import Training
from engine.jit import kernel
from engine.tree.codes import SHARE, STAY, Reason
from engine.tree.deciding import Choice, verdict
from engine.tree.log import Tree
from engine.tree.routing import Arrivals, add_answer, arrivals, follow

ROUNDING = 1e-9  # relative: a smaller saving is none


class Validated(NamedTuple):
    """By node, on the validation rows there. Errors count as in reduced-error pruning."""

    leaf_errors: Floats
    subtree_errors: Floats
    rows: Floats
    branch_errors: Floats  # by child, of the rows that go to it alone
    branch_rows: Floats
    answers: Floats  # by child: its prediction, whatever the cut-off

    @property
    def figures(self) -> dict[str, float]:
        """Of the first node."""
        return {name: values.item(0) for name, values in zip(self._fields[:3], self, strict=False)}

    @property
    def helps(self) -> Bools:
        return self.leaf_errors - self.subtree_errors > ROUNDING * abs(self.leaf_errors)


class ValidationStop:
    """Takes the validation rows down beside growth, from these nodes of the tree, which a draft numbers from 0."""

    def __init__(self, tree: Tree, training: Training, nodes: Ints) -> None:
        assert training.held
        self._training, self._held = training, training.held
        found = arrivals(tree, self._held.attributes, nodes, size=self._held.size)
        self._waiting = found._replace(node=_places(nodes, len(tree.nodes))[found.node])

    def judge(self, numbers: Ints, stats: Floats, splits: Splits, drafted: int) -> Validated:
        """Make leaves of the splits that do not help. Their children will be numbered from `drafted`."""
        training, held, rule = self._training, self._held, self._training.rule.without_cutoff
        nodes, children, waiting = splits.nodes.copy(), splits.children.copy(), self._waiting
        children["answer"] = np.arange(len(children))
        if rule is not training.rule:
            nodes["prediction"] = rule.predictions(stats)
            inherited = nodes["prediction"][splits.parents]
            children["prediction"] = np.where(children["n"] > 0, rule.predictions(splits.stats), inherited)
        place = _places(numbers, drafted)[waiting.node]
        here = _only(waiting._replace(node=place), place >= 0)
        scene = splits.routes, rule.blended(splits.stats), rule.choice, held.attributes, held.target, held.n_classes
        tally, by_branch, branch = _tally(nodes, children, here, *scene, training.prices)
        found = Validated._make((*tally.T, *by_branch.T, children["prediction"]))
        disown(splits.nodes, splits.children, ~found.helps, Reason.NO_VALIDATION_GAIN.value)
        self._waiting = Arrivals._make(map(np.append, _only(waiting, place < 0), _below(splits, here, branch, drafted)))
        return found


def _only(found: Arrivals, which: Bools) -> Arrivals:
    return Arrivals._make(each[which] for each in found)


def _below(splits: Splits, here: Arrivals, branch: Ints, first: int) -> Arrivals:
    """At the children of the splits that stand, numbered from `first`."""
    ways, is_shared = splits.nodes["n_children"][here.node].astype(np.int64), branch == SHARE
    count = np.where(is_shared, ways, (branch >= 0) & (ways > 0))
    child = stretches(splits.nodes["first_child"][here.node] + np.maximum(branch, 0), count)
    share = np.where(is_shared.repeat(count), splits.children["share"][child], 1)
    return _only(Arrivals(here.row.repeat(count), first + child, here.part.repeat(count) * share), share > 0)


def _places(some: Ints, count: int) -> Ints:
    """For each of so many numbers, its place among these, or -1."""
    places = np.full(count, -1)
    places[some] = np.arange(len(some))
    return places


@kernel
def _tally(
    nodes: Records,
    children: Records,
    here: Arrivals,
    routes: Records,
    stats: Floats,
    choice: Choice,
    attributes: Floats,
    target: Floats,
    n_classes: int,
    prices: Floats,
) -> tuple[Floats, Floats, Ints]:
    """The tallies by node and by child, and the branch of each arrival."""
    tally, by_branch, blend = np.zeros((len(nodes), 3)), np.zeros((len(children), 2)), np.empty(max(n_classes, 1))
    branches = np.full(len(here.row), STAY)
    for i, row in enumerate(here.row):
        at, part = here.node[i], here.part[i]
        node, first = nodes[at], nodes[at].first_child
        if node.n_children == 0:
            continue
        branch = branches[i] = follow(node, routes, attributes, row)
        answer = children[first + branch].prediction if branch >= 0 else node.prediction
        if branch == SHARE:
            blend[:] = 0.0
            for child in children[first : first + node.n_children]:
                if child.share > 0:
                    add_answer(blend, child, stats, child.share, n_classes)
            answer = verdict(blend, n_classes, choice)
        loss = part * priced_loss(answer, target[row], n_classes, prices)
        tally[at, 0] += part * priced_loss(node.prediction, target[row], n_classes, prices)
        tally[at, 1] += loss
        tally[at, 2] += part
        if branch >= 0:
            by_branch[first + branch, 0] += loss
            by_branch[first + branch, 1] += part
    return tally, by_branch, branches

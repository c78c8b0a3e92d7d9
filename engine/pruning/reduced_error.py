"""Reduced-error pruning (Quinlan 1987). In Mitchell's order, the cut that helps most on held-out rows comes first.
In Zhou's, the deepest node does.

Errors are wrong rows, each counted by `Training.prices`, or squared errors. Those of rows that take one path add up, so
a cut only changes the tallies above it. A shared row's answer is a blend from all over the tree, so it is tallied again
after each cut that it reaches.
"""

import heapq
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records, int64, offsets
from engine.data.matrix import Matrix
from engine.evaluation.losses import priced_loss
from engine.growth.impurity import CLASS_TOLERANCE
from engine.growth.training import Training
from engine.jit import inlined, kernel
from engine.pruning.cuts import UPWARDS, Context, Cuts, Kept, PruningMethod
from engine.tree.codes import SHARE, Reason, State
from engine.tree.deciding import Choice, least_step, verdict
from engine.tree.log import Tree
from engine.tree.routing import Walk, add_answer, arrivals, descend, new_walk, size_of

if TYPE_CHECKING:
    from engine.tree_model import TreeModel

AS_LEAF, AS_SUBTREE, ROWS = range(3)  # a node's tally: errors among the rows that reach it, and their number
ROUNDING = 1e-12  # relative: a smaller loss is none
SLICE = 5_000_000  # visits to nodes for one batch of cuts


class Scene(NamedTuple):
    nodes: Records
    routes: Records
    stats: Floats
    choice: Choice
    attributes: Floats
    target: Floats
    size: Floats
    n_classes: int
    prices: Floats
    grain: float  # harms are rounded to it, so that equal sums of prices are tied
    opened: Bools  # by node: whether it is still split
    place: Ints  # room for each node's place among a row's visits
    below: Floats  # and for what the nodes under each visit add to the blend
    blend: Floats


class ValidationErrors(NamedTuple):
    """By inner node, among the validation rows that reach it. A row counts whole wherever a part of it arrives."""

    leaf_errors: Floats
    subtree_errors: Floats
    rows: Floats

    @property
    def gain(self) -> Floats:
        """The errors that a cut would save."""
        return self.subtree_errors - self.leaf_errors


def validation_errors(model: "TreeModel") -> ValidationErrors:
    task = model.task
    tallies = model.remembered(
        "validation errors", lambda: _tallies(model.tree, task.training, task.part("validation"))
    )
    return ValidationErrors(*tallies.T)


def reduce_error(tree: Tree, context: Context) -> Iterator[Cuts]:
    """Cut until any further cut would do harm or, if ties are kept, no good. Of equals, the lowest number is first."""
    held, method = context.task.parts["validation"], REDUCED_ERROR.variant(context)
    turns = method.turns(tree) if method.direction else np.zeros(0, np.int64)
    cuts_ties = context.setting("prune_ties") != "keep"
    scene, walk = _prepare(tree, context.task.training, held)
    whole, shared, is_shared = _tally_all(scene, walk)
    rows, inner = np.flatnonzero(is_shared), tree.having(State.SPLIT)
    reached = arrivals(tree, held.take(rows).attributes, inner)
    starts = offsets(np.bincount(reached.node, minlength=len(tree.nodes)))
    rows = rows[reached.row[np.argsort(reached.node, kind="stable")]]
    while True:
        nodes, tallies = _cut(scene, walk, whole, shared, inner, starts, rows, turns, cuts_ties, SLICE)
        if not len(nodes):
            return
        yield Cuts(method, nodes, ValidationErrors(*tallies.T)._asdict())
        inner = tree.having(State.SPLIT)


def _keeps(tree: Tree, context: Context, nodes: Ints) -> Kept:
    errors = ValidationErrors(*_tallies(tree, context.task.training, context.task.parts["validation"])[nodes].T)
    return Kept.nearest(REDUCED_ERROR.variant(context), nodes, -errors.gain, **errors._asdict())


BOTTOM_UP = PruningMethod(Reason.BOTTOM_UP, reduce_error, ValidationErrors._fields, _keeps, direction=UPWARDS)
REDUCED_ERROR: PruningMethod = PruningMethod(
    Reason.REDUCED_ERROR,
    reduce_error,
    figures=ValidationErrors._fields,
    keeps=_keeps,
    strengths=("prune_order", "prune_ties"),
    reads_validation=True,
    needs_validation=True,
    variants=(BOTTOM_UP,),
)


def _tallies(tree: Tree, training: Training, held: Matrix) -> Floats:
    whole, shared, _ = _tally_all(*_prepare(tree, training, held))
    return whole + shared


def _prepare(tree: Tree, training: Training, held: Matrix) -> tuple[Scene, Walk]:
    n, width = len(tree.nodes), max(held.n_classes, 1)
    room = tree.nodes["state"] == State.SPLIT, np.empty(n, np.int64), np.empty((n, width)), np.empty(width)
    nodes, rule, price = tree.nodes.copy(), training.rule.without_cutoff, training.prices
    if rule is not training.rule:
        nodes["prediction"] = rule.predictions(tree.stats)[nodes["answer"]]
    grain = CLASS_TOLERANCE * least_step(price) * held.sizes.min(initial=1)
    rows = held.attributes, held.target, held.size, held.n_classes
    return Scene(nodes, tree.routes, rule.blended(tree.stats), rule.choice, *rows, price, grain, *room), new_walk(n)


@inlined
def _loss(scene: Scene, predicted: float, row: int) -> float:
    return priced_loss(predicted, scene.target[row], scene.n_classes, scene.prices) * size_of(scene.size, row)


@inlined
def _visit(scene: Scene, walk: Walk, row: int) -> tuple[int, bool]:
    """Follow a row. Returns how many nodes it visits, and whether it was shared out."""
    count = descend(scene.nodes, scene.routes, scene.attributes, row, np.nan, int64(0), 1.0, scene.opened, walk)
    is_shared = False
    for i in range(count):
        is_shared |= walk.branch[i] == SHARE
    return count, is_shared


@inlined
def _tally_blend(scene: Scene, walk: Walk, row: int, count: int, sign: float, tally: Floats) -> None:
    """Add or take away a shared row that has just been followed."""
    nodes, below, blend, classes = scene.nodes, scene.below, scene.blend, scene.n_classes
    for i in range(count):
        scene.place[walk.node[i]] = i
        for label in range(len(blend)):
            below[i, label] = 0.0
    for i in range(count - 1, -1, -1):
        at = walk.node[i]
        if i == count - 1 or nodes[walk.node[i + 1]].parent != at:
            add_answer(below[i], nodes[at], scene.stats, walk.part[i], classes)
        for label in range(len(blend) if i else 0):
            below[scene.place[nodes[at].parent], label] += below[i, label]
    now = _loss(scene, verdict(below[0], classes, scene.choice), row)
    for i in range(count):
        at = walk.node[i]
        if nodes[at].state == State.SPLIT:
            for label in range(len(blend)):
                blend[label] = below[0, label] - below[i, label]
            add_answer(blend, nodes[at], scene.stats, walk.part[i], classes)
            tally[at, AS_LEAF] += sign * _loss(scene, verdict(blend, classes, scene.choice), row)
            tally[at, AS_SUBTREE] += sign * now
            tally[at, ROWS] += sign * size_of(scene.size, row)


@kernel
def _tally_all(scene: Scene, walk: Walk) -> tuple[Floats, Floats, Bools]:
    """The tallies of whole rows and of shared rows, and which rows are shared."""
    nodes, target = scene.nodes, scene.target
    whole, shared, is_shared = np.zeros((len(nodes), 3)), np.zeros((len(nodes), 3)), np.zeros(len(target), np.bool_)
    for row in range(len(target)):
        count, is_shared[row] = _visit(scene, walk, row)
        if is_shared[row]:
            _tally_blend(scene, walk, row, count, 1.0, shared)
            continue
        now = _loss(scene, nodes[walk.node[count - 1]].prediction, row)
        for at in walk.node[:count]:
            whole[at, AS_LEAF] += _loss(scene, nodes[at].prediction, row)
            whole[at, AS_SUBTREE] += now
            whole[at, ROWS] += size_of(scene.size, row)
    return whole, shared, is_shared


@inlined
def _harm(whole: Floats, shared: Floats, at: int, grain: float) -> float:
    as_leaf = whole[at, AS_LEAF] + shared[at, AS_LEAF]
    harm: float = as_leaf - (whole[at, AS_SUBTREE] + shared[at, AS_SUBTREE])
    harm = np.rint(harm / grain) * grain if grain else harm
    return 0.0 if abs(harm) <= ROUNDING * abs(as_leaf) or whole[at, ROWS] + shared[at, ROWS] == 0 else harm


@kernel
def _cut(
    scene: Scene,
    walk: Walk,
    whole: Floats,
    shared: Floats,
    inner: Ints,
    starts: Ints,
    rows: Ints,
    turns: Ints,
    cuts_ties: bool,
    budget: int,
) -> tuple[Ints, Floats]:
    """The next cuts and their figures, by their `turns` or else by their harm. A node is queued as that changes."""
    nodes, queued = scene.nodes, np.empty(len(scene.nodes))
    queue, touched = [(0.0, 0)][:0], list(inner)
    cut, figures, count = np.empty(len(inner), np.int64), np.empty((len(inner), 3)), 0
    queued[:] = np.inf
    while budget > 0:
        while touched:
            at = touched.pop()
            harm = _harm(whole, shared, at, scene.grain)
            key = np.inf if harm > 0 or (harm == 0 and not cuts_ties) else float(turns[at]) if len(turns) else harm
            if key < np.inf and key != queued[at]:
                heapq.heappush(queue, (key, at))
            queued[at] = key
        if not queue:
            break
        key, at = heapq.heappop(queue)
        above = at
        while above >= 0 and nodes[above].state == State.SPLIT:
            above = nodes[above].parent
        if above >= 0 or key != queued[at]:  # it has gone, or this entry is stale
            continue
        cut[count] = at
        for figure in range(3):
            figures[count, figure] = whole[at, figure] + shared[at, figure]
        count += 1
        for sign in (-1.0, 1.0):
            for row in rows[starts[at] : starts[at + 1]]:
                visits = _visit(scene, walk, row)[0]
                _tally_blend(scene, walk, row, visits, sign, shared)
                budget -= visits
                for other in walk.node[: visits if sign > 0 else 0]:
                    if nodes[other].state == State.SPLIT:
                        touched.append(other)  # noqa: PERF401
            nodes[at].state, scene.opened[at] = State.PRUNED, False
        above = int64(nodes[at].parent)
        while above >= 0:
            whole[above, AS_SUBTREE] += whole[at, AS_LEAF] - whole[at, AS_SUBTREE]
            touched.append(above)
            above = int64(nodes[above].parent)
    return cut[:count], figures[:count]

"""Pruning by the training errors and a charge for the size of the tree, as three books have it.

- Tan, Steinbach and Kumar charge half an error a leaf, or count the bits that describe the tree and its errors.
- Quinlan (1987) charges the same half, and asks a subtree to beat a leaf by more than a standard error.

An empty leaf is charged like any other. Errors count by their `Training.stakes`, and a tie goes to the smaller tree.
"""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records
from engine.growth.impurity import majority
from engine.jit import helper, kernel
from engine.pruning.cuts import DOWNWARDS, UPWARDS, Context, Cuts, Kept, PruningMethod
from engine.tree.codes import Reason, State
from engine.tree.log import Tree
from engine.tree.subtrees import topmost

if TYPE_CHECKING:
    from engine.data.task import Task

EPSILON = 1e-6
ROUNDING = 1e-9  # relative: closer figures are tied
TALLY = np.dtype([(name, "f8") for name in ("rows", "leaf_errors", "errors", "leaves", "tests")])

Figures = dict[str, Floats]  # by node. The first is the leaf's, and the second the subtree's.


class Charges(NamedTuple):
    error: float
    leaf: float
    test: float

    @classmethod
    def in_bits(cls, rows: float, classes: int, attributes: int) -> "Charges":
        """To name a row, a class and an attribute. The last two are rounded up to whole bits."""
        return cls(math.log2(max(rows, 1)), float((classes - 1).bit_length()), float((attributes - 1).bit_length()))

    def total(self, errors: Floats | float, leaves: Floats | float, tests: Floats | float) -> Floats:
        return np.asarray(self.error * errors + self.leaf * leaves + self.test * tests)


HALF_A_LEAF = Charges(1.0, 0.5, 0.0)


def bits_of(task: "Task") -> Charges:
    return Charges.in_bits(task.parts["train"].n, len(task.classes), len(task.attributes))


def _tallied(tree: Tree, task: "Task", charges: Charges, cutting: bool) -> tuple[Records, Floats, Floats, Bools]:
    """By node: its TALLY, what it comes to as a leaf and as a subtree, and whether it is cut."""
    tally, is_cut = _tally(tree.nodes, tree.stats, task.training.stakes, charges, cutting)
    subtree = charges.total(tally["errors"], tally["leaves"], tally["tests"])
    return tally, charges.total(tally["leaf_errors"], 1, 0), subtree, is_cut & tree.live()


def _upwards(reason: Reason, unit: str, charges_of: Callable[["Task"], Charges]) -> PruningMethod:
    """The method that cuts, from the leaves up, wherever a leaf comes to no more than the subtree."""
    names = f"leaf_{unit}", f"subtree_{unit}", "leaves", "tests"

    def compared(tree: Tree, task: "Task", cutting: bool) -> tuple[Figures, Bools]:
        tally, leaf, subtree, is_cut = _tallied(tree, task, charges_of(task), cutting)
        return dict(zip(names, (leaf, subtree, tally["leaves"], tally["tests"]), strict=True)), is_cut

    def cuts(tree: Tree, context: Context) -> Iterator[Cuts]:
        figures, is_cut = compared(tree, context.task, True)
        nodes = method.in_turn(tree, np.flatnonzero(is_cut))
        yield Cuts(method, nodes, {name: values[nodes] for name, values in figures.items()})

    def keeps(tree: Tree, context: Context, nodes: Ints) -> Kept:
        figures = {name: values[nodes] for name, values in compared(tree, context.task, False)[0].items()}
        return Kept.nearest(method, nodes, figures[names[0]] - figures[names[1]], **figures)

    method = PruningMethod(reason, cuts, figures=names, keeps=keeps, classes_only=True, direction=UPWARDS)
    return method


LEAF_PENALTY = _upwards(Reason.LEAF_PENALTY, "estimate", lambda task: HALF_A_LEAF)
DESCRIPTION_LENGTH = _upwards(Reason.DESCRIPTION_LENGTH, "bits", bits_of)


def standard_error(estimate: Floats, rows: Floats) -> Floats:
    """Of a count of errors. It is 0 where many empty leaves take the estimate past the rows."""
    return np.sqrt(estimate * np.maximum(rows - estimate, 0) / np.where(rows > 0, rows, 1))


def _within_a_standard_error(tree: Tree, task: "Task") -> tuple[Figures, Floats]:
    """And by how much a leaf is worse than that allows."""
    tally, leaf, subtree, _ = _tallied(tree, task, HALF_A_LEAF, False)
    spread = standard_error(subtree, tally["rows"])
    figures = dict(zip(STANDARD_ERROR.figures, (leaf, subtree, spread, tally["leaves"]), strict=True))
    return figures, leaf - (subtree + spread) * (1 + ROUNDING)


def _cuts_from_the_root(tree: Tree, context: Context) -> Iterator[Cuts]:
    """Each node is judged once, with its whole subtree, and nothing under a cut is looked at."""
    figures, margins = _within_a_standard_error(tree, context.task)
    nodes = STANDARD_ERROR.in_turn(tree, topmost(tree.nodes, margins <= 0))
    yield Cuts(STANDARD_ERROR, nodes, {name: values[nodes] for name, values in figures.items()})


def _keeps_from_the_root(tree: Tree, context: Context, nodes: Ints) -> Kept:
    figures, margins = _within_a_standard_error(tree, context.task)
    return Kept.nearest(STANDARD_ERROR, nodes, margins[nodes], **{name: each[nodes] for name, each in figures.items()})


STANDARD_ERROR: PruningMethod = PruningMethod(
    Reason.STANDARD_ERROR,
    _cuts_from_the_root,
    figures=("leaf_estimate", "subtree_estimate", "standard_error", "leaves"),
    keeps=_keeps_from_the_root,
    direction=DOWNWARDS,
)


@helper
def left_behind(stats: Floats, children: Floats, stakes: Floats) -> float:
    """The errors among rows that a split had no branch for."""
    errors, answer = 0.0, majority(stats * stakes)
    for label in range(len(stats)):
        if label != answer:
            errors += stats[label] * stakes[label]
            for child in children:
                errors -= child[label] * stakes[label]
    return errors if errors > EPSILON else 0.0


@kernel
def _tally(nodes: Records, stats: Floats, stakes: Floats, charges: Charges, cutting: bool) -> tuple[Records, Bools]:
    """Each node's TALLY, after any cuts under it, and whether it is then cut itself."""
    tally, is_cut = np.zeros(len(nodes), TALLY), np.zeros(len(nodes), np.bool_)
    for at in range(len(nodes) - 1, -1, -1):
        node, own, most = nodes[at], tally[at], 0.0
        for label in range(len(stakes)):
            weight = stats[node.stats, label] * stakes[label]
            own.rows, most = own.rows + weight, max(most, weight)
        own.leaf_errors = own.rows - most
        if node.state != State.SPLIT:
            own.errors, own.leaves = own.leaf_errors, 1
            continue
        below = np.zeros((1, len(stakes)))
        for child in range(node.first_child, node.first_child + node.n_children):
            own.errors += tally[child].leaf_errors if is_cut[child] else tally[child].errors
            own.leaves += 1 if is_cut[child] else tally[child].leaves
            own.tests += 0 if is_cut[child] else tally[child].tests
            for label in range(len(stakes)):
                below[0, label] += stats[nodes[child].stats, label]
        own.errors += left_behind(stats[node.stats], below, stakes)
        own.tests += 1
        subtree = charges.error * own.errors + charges.leaf * own.leaves + charges.test * own.tests
        is_cut[at] = cutting and charges.error * own.leaf_errors + charges.leaf <= subtree * (1 + ROUNDING)
    return tally, is_cut

"""The values of all the leaves of a tree on residuals, for its join. outputs.py works out each one."""

from dataclasses import replace

import numpy as np

from app.explanations import outputs
from app.explanations.arithmetic.expressions import MOST_TARGETS, Equation, Name, plain
from app.explanations.between.steps import Steps
from app.explanations.blocks import Block, Grid
from app.explanations.formatter import Formatter
from app.explanations.nodes import RESIDUE, path_text, settled
from engine import Arrivals, Floats, Gradients, Node, TreeModel, rows_at_leaves

MOST_LEAVES = 8  # of more, those of the listed rows are shown
MOST_WORKED = 4  # of more, only that of the first listed row


def leaf_values(steps: Steps, gradients: Gradients) -> list[Block]:
    tree = steps.ensemble.member(steps.number)
    reached = list(tree.walk(list(dict.fromkeys(tree.route(steps.data.take(steps.rows).attributes).node.tolist()))))
    nodes = tree.walk(tree.preorder()) if tree.leaves <= MOST_LEAVES else reached
    leaves = [node for node in nodes if node.n and not node.is_split]
    found = rows_at_leaves(steps.method, steps.member, [leaf.id for leaf in leaves])
    blocks: list[Block] = [_rule(steps)]
    if tree.leaves > MOST_WORKED or len(found.row) > MOST_TARGETS or any(leaf.children for leaf in leaves):
        caption = f"The leaves of the listed rows, of {tree.leaves:,}" if tree.leaves > MOST_LEAVES else "The leaves"
        blocks.append(_grid(steps, caption, leaves, found, gradients))
        leaves = [node for node in reached[:1] if node.n and not node.is_split]
    for leaf in leaves:
        blocks += _worked(steps, tree, leaf, f"{_name(leaf)}: {steps.named(found.row[found.node == leaf.id], False)}")
    if any(node.is_split for node in reached):
        blocks.append("A row that no one branch takes gets a blend of the leaves below, or the value of that node.")
    return blocks


def _rule(steps: Steps) -> str:
    settings, classes = steps.task.settings, len(steps.task.classes)
    if settings.criterion == "absolute_error":
        return "A leaf's value is the lower median of its rows' errors, rather than of their signs."
    cover = "the sum of their p(1 − p)" if classes else "their number"
    if settings.l2 is not None:
        factor = f" × {classes:,}/{classes - 1:,}" * (classes > 2)
        said = f"the sum of its rows' residuals, over {cover}{factor} plus λ = {steps.fmt.given(settings.l2)}"
    elif classes:
        factor = f", times {classes - 1:,}/{classes:,} for {classes:,} classes" * (classes > 2)
        said = f"a Newton step: the sum of its rows' residuals, over {cover}{factor}"
    else:
        said = "the mean of its rows' residuals"
    return f"A leaf's value is {said}." + " A row counts by its class weight." * steps.has_class_weights


def _name(leaf: Node) -> str:
    return "The only leaf" if leaf.parent is None else path_text(leaf)


def _grid(steps: Steps, caption: str, leaves: list[Node], found: Arrivals, gradients: Gradients) -> Grid:
    fmt, settings, (p, residuals, _) = steps.fmt, steps.task.settings, gradients
    terms = {} if settings.criterion == "absolute_error" else {"Σ\u00a0r": residuals[found.row]}
    if not steps.task.regression:
        terms["Σ\u00a0p(1\u00a0−\u00a0p)"] = p[found.row] * (1 - p[found.row])
    sums = [_by_node(found, own) for own in terms.values()]
    lines = [
        [_name(leaf), fmt.count(leaf.n), *(fmt.plain(own[leaf.id]) for own in sums), fmt.plain(value)]
        for leaf in leaves
        for value in [settled(leaf.task, leaf.value)]
    ]
    return Grid(caption, ["Leaf", "Rows", *terms, "Value"], lines)


def _by_node(found: Arrivals, terms: Floats) -> Floats:
    """Their weighted sums. What is left when they cancel is 0."""
    sums, sizes = (np.bincount(found.node, found.part * each) for each in (terms, abs(terms)))
    return np.where(abs(sums) > RESIDUE * sizes, sums, 0.0)


def _worked(steps: Steps, tree: TreeModel, leaf: Node, caption: str) -> list[Block]:
    """As at the leaf itself, without the captions and the bare sums that the rule has made needless."""
    lines = outputs.arithmetic(Formatter(tree.task, steps.fmt.places), tree.step_of(leaf.id), steps.ensemble)
    equations = [replace(line, caption="") for line in lines if isinstance(line, Equation)]
    *sums, value = equations or [Equation(Name("Output"), None, plain(leaf.value))]  # if it was pruned by hand
    first, *rest = *(line for line in sums if line.working), value
    words = [line for line in lines if isinstance(line, str)]
    return [replace(first, caption=". ".join([caption, *words])), *rest]

"""What the pruners that go by the training rows see under a split."""

from app.explanations.arithmetic import pruning as formulas
from app.explanations.arithmetic.expressions import MOST_TERMS, Name
from app.explanations.blocks import Block
from app.explanations.formatter import Formatter
from engine import Action, Floats, Node, Step, TreeModel, node_at

MOST_LEAVES = 12  # worked out one by one


def staked(node: Node) -> Floats:
    """Its stats as pruning counts them."""
    return node.stats * node.task.training.stakes


def leaves_of(step: Step, before: bool = False) -> tuple[list[Node], int]:
    """The first of those under its node's split, and how many more there are. Only raising changes them."""
    task, tree = step.result.task, step.result.tree
    if before and step.action == Action.RAISE and step.number:
        tree = tree.at(step.number - 1)
    children = node_at(task, tree, step.node).children
    under = int(TreeModel(task, tree).leaves_under[children].sum())
    leaves, stack = list[Node](), list(reversed(children))
    while len(leaves) < (under if under < MOST_TERMS else MOST_LEAVES):
        if (node := node_at(task, tree, stack.pop())).is_split:
            stack += reversed(node.children)
        else:
            leaves.append(node)
    return [leaf for leaf in leaves if leaf.n], under - len(leaves)


def wrong_of(fmt: Formatter, stats: Floats) -> str:
    return f"{fmt.count(stats.sum() - stats.max())} wrong of {fmt.count(stats.sum())}"


def errors_of(node: Node) -> float:
    """As a leaf."""
    return float(staked(node).sum() - staked(node).max())


def training_errors(step: Step, subtree: float) -> list[Block]:
    """Of its node as a leaf, and of the subtree, which has so many."""
    leaves, more = leaves_of(step)
    return [
        formulas.leaf_errors(staked(step.result), errors_of(step.result)),
        formulas.summed(Name("Errors", "subtree"), list(map(errors_of, leaves)), more, subtree, counts=True),
    ]

"""The tree that an exercise gives, to prune or to classify with. It always has this shape, by node number:

         0
    1         2
 3  4  5     6 7
8 9
"""

import numpy as np

from app.errors import Refusal
from app.explanations.blocks import Grid
from app.explanations.formatter import Formatter
from app.explanations.nodes import path_text
from app.explanations.tables import MOST_BRANCHES, stats_grid
from app.practice.exercises import Exercise, Rows
from app.practice.themes import Draw
from engine import Model, Node, Override, TreeModel

Counts = dict[int, list[int]]  # by node, of each class

CHILDREN = {3: (8, 9), 1: (3, 4, 5), 2: (6, 7), 0: (1, 2)}  # from the leaves up
LEAVES = 8, 9, 4, 5, 6, 7
MOST_CONDITIONS = 20


def training_counts(draw: Draw, rows: int) -> Counts:
    """Every leaf is mixed, and no node's classes are even."""
    while True:
        counts = scattered(draw, rows, {leaf: draw.shuffled([1, 2]) for leaf in LEAVES})
        if all(first != second for first, second in counts.values()):
            return counts


def scattered(draw: Draw, rows: int, start: Counts | None = None) -> Counts:
    """So many rows in all, with those that it starts from."""
    counts = start or {leaf: [0, 0] for leaf in LEAVES}
    for _ in range(rows - sum(map(sum, counts.values()))):
        counts[draw.one_of(LEAVES)][draw.one_of((0, 1))] += 1
    for node, children in CHILDREN.items():
        counts[node] = [sum(counts[child][label] for child in children) for label in (0, 1)]
    return counts


def majority(counts: Counts, node: int) -> int:
    return int(counts[node][1] > counts[node][0])


def with_tree(draw: Draw, training: Counts, new: Counts | None = None) -> Exercise:
    """A leaf's training rows differ only in their class, so that nothing could split it further."""
    attributes = draw.attributes(ternary=1)
    first, *others = attributes
    ternary = next(name for name in others if len(attributes[name]) == 3)
    others.remove(ternary)
    splits, allowed = list[Override](), {0: dict(draw.shuffled(attributes.items()))}
    for node, name in enumerate((first, ternary, others[0], others[-1])):
        values = attributes[name]
        if values[0].isdigit():  # the threshold is a value, so that a row may fall on it
            values, cut = sorted(values, key=int), draw.one_of(range(1, len(values)))
            groups, split = [values[:cut], values[cut:]], Override(attribute=name, threshold=int(values[cut - 1]))
        else:
            groups = [[value] for value in draw.shuffled(values)]
            split = Override.model_validate({"attribute": name, "groups": groups})
        splits.append(split)
        allowed |= {child: allowed[node] | {name: group} for child, group in zip(CHILDREN[node], groups, strict=True)}

    def cells(leaf: int) -> list[str]:
        return [draw.one_of(values) for values in allowed[leaf].values()]

    def rows(counts: Counts, same: dict[int, list[str]]) -> Rows:
        labels = ((leaf, label) for leaf in LEAVES for label in (0, 1) for _ in range(counts[leaf][label]))
        return draw.shuffled([*(same.get(leaf) or cells(leaf)), draw.theme.classes[label]] for leaf, label in labels)

    return draw.exercise(
        [*allowed[0], draw.theme.target],
        rows(training, {leaf: cells(leaf) for leaf in LEAVES}),
        {"algorithm": "id3"},
        splits=splits,
        new_rows=rows(new, {}) if new else [],
    )


def grown(model: Model, what: str) -> TreeModel:
    """A run's own tree, if it is ready for that."""
    tree = model.single(what)
    if tree.is_growing or tree.kind == "rules":
        raise Refusal(f"{what} needs a grown tree that has not been turned into rules.")
    return tree


def leaves_under(tree: TreeModel, top: Node) -> list[Node]:
    leaves, stack = list[Node](), [top]
    while stack:
        if (node := stack.pop()).is_split:
            stack += tree.walk(node.children[::-1])
        else:
            leaves.append(node)
    return leaves


def leaves_grid(fmt: Formatter, leaves: list[Node]) -> Grid:
    """It holds what a picture of the tree may have no room for."""
    names = [path_text(leaf, MOST_CONDITIONS) for leaf in leaves[:MOST_BRANCHES]]
    return stats_grid(fmt, "The training rows at each leaf", names, np.array([leaf.stats for leaf in leaves]), "Leaf")

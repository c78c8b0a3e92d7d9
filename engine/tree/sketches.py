"""The part of a tree that fits in a small drawing."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from engine.data.task import Task
from engine.tree.codes import State
from engine.tree.conditions import Condition, condition_of
from engine.tree.log import Tree

MOST_BRANCHES = 40  # a wider split is never opened
MOST_LEVELS = 7


@dataclass(frozen=True)
class TopNode:
    id: int
    parent: int | None
    test: Condition | None
    n: float
    attribute: Annotated[str | None, Field(description="Null on a leaf. A node may have one and no listed children.")]
    prediction: str | float
    decided: bool

    @property
    def is_split(self) -> bool:
        return self.attribute is not None

    @property
    def is_open(self) -> bool:
        return not self.decided


def top_of(task: Task, tree: Tree, ends: int, levels: int = MOST_LEVELS, show: Sequence[int] = ()) -> list[TopNode]:
    """Whole families, level by level, while they leave at most `ends` nodes side by side. Parents come first.

    The root is opened in any case, and so is the way to each node in `show`, as far as `levels` allows.
    """
    nodes, opened, width = tree.nodes, set[int](), 1

    def opens(node: int, room: int) -> bool:
        nonlocal width
        more = int(nodes[node]["n_children"]) - 1
        fits = more < MOST_BRANCHES and nodes[node]["depth"] < levels and width + more <= room
        if node not in opened and nodes[node]["state"] == State.SPLIT and fits:
            opened.add(node)
            width += more
        return node in opened

    opens(0, MOST_BRANCHES)
    for node in show:
        all(opens(above, 2 * ends) for above in tree.path(node))
    top, waiting = [], deque([0])
    while waiting:
        record = nodes[node := waiting.popleft()]
        waiting.extend(tree.children(node) if opens(node, ends) else ())
        top.append(
            TopNode(
                id=node,
                parent=int(record["parent"]) if node else None,
                test=condition_of(task, tree, node) if node else None,
                n=float(record["n"]),
                attribute=task.attributes[record["attribute"]].name if record["state"] == State.SPLIT else None,
                prediction=task.target.label(record["prediction"]),
                decided=bool(record["state"] != State.OPEN),
            )
        )
    return top

"""The Outline view: the tree as a nested list, which has room for more of it than the picture."""

from typing import NamedTuple

from app.drawing.folding import Folding
from app.drawing.marks import Marks
from app.drawing.shapes import Item
from app.drawing.text import fitted
from app.explanations.nodes import node_title
from app.runs.view import View
from app.web.figures import amount
from app.workbench.tree import marks_of

MOST_NODES, DEEPEST = 80, 13
SIZE, ROOM = 13, 300  # of a name or a condition


class Line(NamedTuple):
    key: str
    node: int  # that a click selects
    level: int
    condition: str  # "Outlook: Sunny"
    outcome: str  # a prediction, or else what is left out under it
    look: str  # "leaf", "hidden" or "split"
    label: int | None  # the class that it predicts
    rows: str
    lit: bool


def content(view: View) -> list[Line]:
    folding = Folding(view.tree, view.node, [Marks(lit=mark.lit) for mark in marks_of(view)], ghosts=False)
    return [_line(item, item.node.id in folding.lit) for item in folding.unframed(MOST_NODES, DEEPEST).in_order()]


def _line(item: Item, lit: bool) -> Line:
    node, task = item.node, item.node.task
    if item.is_folded or item.kind != "node":
        look, outcome = "hidden", item.title
    else:
        look, outcome = ("split", "") if node.is_split else ("leaf", fitted(node_title(task, node), SIZE, ROOM))
    label, rows = None if task.regression else int(node.value), "" if item.kind == "more" else amount(node.n)
    return Line(item.key, item.target, item.level, _condition(item), outcome, look, label, rows, lit)


def _condition(item: Item) -> str:
    if not (item.parent and item.test):
        return "…" if item.parent else "All rows"
    name = fitted(str(item.parent.node.attribute), SIZE, ROOM)
    return f"{name} {item.condition}" if "value" in item.test else f"{name}: {fitted(item.condition, SIZE, 2 * ROOM)}"

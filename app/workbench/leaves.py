"""The tab that lists the leaves: sorted by any column, a page at a time."""

from dataclasses import dataclass

import numpy as np

from app.explanations.nodes import branch_sentence, prediction_text
from app.runs.view import View
from app.web.figures import percent, short
from engine import Node, leaf_figures

PAGE = 25
MOST_CONDITIONS, MOST_LABELS = 2, 3


@dataclass(frozen=True)
class Leaf:
    node: Node
    path: str
    prediction: str
    fit: str


@dataclass(frozen=True)
class Leaves:
    headings: dict[str, str]
    sort: str
    descending: bool
    leaves: list[Leaf]
    page: int
    pages: int


def content(view: View) -> Leaves:
    task, found = view.task, leaf_figures(view.model)
    left_to_right = np.arange(len(found.node))
    keys = {"leaf": left_to_right, "predicts": found.value, "rows": found.n, "fit": found.fit, "depth": found.depth}
    asked = view.query.get("leaves_sort")
    asked = asked if asked.removeprefix("-") in keys else "-rows"
    sort, descending = asked.removeprefix("-"), asked.startswith("-")
    order = np.argsort(-keys[sort] if descending else keys[sort], kind="stable")
    pages = -(-len(order) // PAGE)
    page = min(view.query.number("leaves_page") or 1, pages)
    shown = order[(page - 1) * PAGE : page * PAGE]
    leaves = [
        Leaf(node, _path(node), prediction_text(task, node.value), percent(fit, 0) if task.classes else short(fit, 3))
        for node, fit in zip(view.model.walk(found.node[shown]), found.fit[shown], strict=True)
    ]
    headings = ("Leaf", "Predicts", "Rows", "Right" if task.classes else "SD", "Depth")
    return Leaves(dict(zip(keys, headings, strict=True)), sort, descending, leaves, page, pages)


def _path(node: Node) -> str:
    """Its last few conditions."""
    parts: list[str] = []
    while len(parts) < MOST_CONDITIONS and (above := node.above):
        parts.insert(0, branch_sentence(node, MOST_LABELS))
        node = above
    return " › ".join(["…"] * bool(node.depth) + parts) or "All rows"

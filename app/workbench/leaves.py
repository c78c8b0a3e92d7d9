"""The Leaves view: sorted by any column, a page at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.explanations.nodes import prediction_text
from app.explanations.rules import RuleWriter
from app.runs.paging import ListPage, first_of
from app.runs.selection import Selection, row_name
from app.runs.view import View
from app.web.figures import amount, percent, short
from engine import leaf_figures

PER_PAGE = 25
MOST_CONDITIONS, MOST_LABELS = 3, 3
CAPTIONS: dict[str | None, str] = {"adaboost": "Right is by weight", "gradient_boosting": "SD is of the residuals"}


class Leaf(NamedTuple):
    node: int
    is_lit: bool
    conditions: list[str]
    label: int | None  # the number of its class
    prediction: str
    rows: str
    fit: str
    depth: int


@dataclass(frozen=True)
class Leaves:
    selected: Selection
    caption: str
    headings: dict[str, str]
    sort: str
    descending: bool
    page: ListPage
    leaves: list[Leaf]
    link: str  # to a leaf, without its number


def content(view: View) -> Leaves:
    task, found, selected = view.tree.task, leaf_figures(view.tree), Selection(view)
    left_to_right = np.arange(len(found.node))
    keys = {"leaf": left_to_right, "predicts": found.value, "rows": found.n, "fit": found.fit, "depth": found.depth}
    asked = view.query.get("leaves_sort")
    asked = asked if asked.removeprefix("-") in keys else "-rows"
    sort, descending = asked.removeprefix("-"), asked.startswith("-")
    order = np.argsort(-keys[sort] if descending else keys[sort], kind="stable")

    lit, words = selected.leaves(), RuleWriter(view.tree, MOST_LABELS)
    page = ListPage(view, "leaves", PER_PAGE, len(order), first_of(lit, found.node[order].tolist()))
    shown = order[page.start : page.end]
    leaves = [
        Leaf(
            node,
            node in lit,
            words.last(words.paths.to(node), MOST_CONDITIONS) or ["All rows"],
            int(value) if task.classes else None,
            prediction_text(task, value),
            amount(n),
            percent(fit, 0) if task.classes else short(fit, 3),
            depth,
        )
        for node, value, n, fit, depth in zip(*(figures[shown].tolist() for figures in found), strict=True)
    ]
    answer, size = "Value" if task.residuals_of else "Predicts", "Drawn" if "drawn" in row_name(view) else "Rows"
    headings = dict(zip(keys, ("Leaf", answer, size, "Right" if task.classes else "SD", "Depth"), strict=True))
    caption = CAPTIONS.get(task.settings.ensemble, "Sort by any heading")
    link = view.link_to("node", node_leaf=1 if view.tree.kind == "rules" else None)
    return Leaves(selected, caption, headings, sort, descending, page, leaves, link)

"""The tab that lists the leaves: sorted by any column, a page at a time."""

from dataclasses import dataclass

import numpy as np

from app.explanations.conditions import condition_sentence
from app.explanations.nodes import prediction_text
from app.runs.view import View
from app.web.figures import percent, short
from engine.arrays import Floats, Records
from engine.growth.impurity import SQUARES, SUM, WEIGHT
from engine.tree.codes import State
from engine.tree.conditions import condition_of
from engine.tree.subtrees import preorder

PAGE = 25
MOST_CONDITIONS, MOST_LABELS = 2, 3


@dataclass(frozen=True)
class Leaf:
    node: int
    path: str
    label: int | None  # its class
    prediction: str
    rows: float
    fit: str
    depth: int


@dataclass(frozen=True)
class Leaves:
    headings: dict[str, str]
    sort: str
    descending: bool
    leaves: list[Leaf]
    page: int
    pages: int


def content(view: View) -> Leaves:
    tree, regression = view.model.tree, view.task.regression
    ids = preorder(tree.nodes, np.zeros(len(tree.nodes), np.bool_))
    ids = ids[tree.nodes["state"][ids] != State.SPLIT]
    records = tree.nodes.take(ids)
    fit = _fit(records, tree.stats[records["stats"]], regression)
    keys = {"leaf": np.arange(len(ids)), "predicts": records["prediction"], "rows": records["n"], "fit": fit}
    keys["depth"] = records["depth"]
    asked = view.query.get("leaves_sort")
    asked = asked if asked.removeprefix("-") in keys else "-rows"
    sort, descending = asked.removeprefix("-"), asked.startswith("-")
    order = np.argsort(-keys[sort] if descending else keys[sort], kind="stable")
    pages = -(-len(ids) // PAGE)
    page = min(view.query.number("leaves_page") or 1, pages)
    leaves = [
        Leaf(
            int(ids[at]),
            _path(view, int(ids[at])),
            None if regression else int(records[at]["prediction"]),
            prediction_text(view.task, records[at]["prediction"]),
            float(records[at]["n"]),
            short(fit[at], 3) if regression else percent(fit[at], 0),
            int(records[at]["depth"]),
        )
        for at in order[(page - 1) * PAGE : page * PAGE]
    ]
    headings = ("Leaf", "Predicts", "Rows", "SD" if regression else "Right", "Depth")
    return Leaves(dict(zip(keys, headings, strict=True)), sort, descending, leaves, page, pages)


def _fit(records: Records, stats: Floats, regression: bool) -> Floats:
    """The standard deviation, or the share of the predicted class. NaN if there are no rows."""
    with np.errstate(invalid="ignore"):
        fit: Floats = (
            np.sqrt((stats[:, SQUARES] / stats[:, WEIGHT] - (stats[:, SUM] / stats[:, WEIGHT]) ** 2).clip(min=0))
            if regression
            else stats[np.arange(len(stats)), records["prediction"].astype(np.int64)] / stats.sum(axis=1)
        )
    return fit


def _path(view: View, node: int) -> str:
    """Its last few conditions."""
    task, tree = view.task, view.model.tree
    parts: list[str] = []
    while node and len(parts) < MOST_CONDITIONS:
        parent = int(tree.nodes[node]["parent"])
        attribute = int(tree.nodes[parent]["attribute"])
        parts.append(condition_sentence(task, attribute, condition_of(task, tree, node), MOST_LABELS))
        node = parent
    return " › ".join(["…"] * bool(node) + parts[::-1]) or "All rows"

"""The Segments view and its file: each leaf's rule, size, rate and lift, in training and in validation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from fastapi import APIRouter, Response

from app.datasets.reading.spreadsheets import MEDIA_TYPES, for_spreadsheets
from app.errors import TooLarge
from app.evaluation.parts import class_chosen
from app.explanations.nodes import prediction_text
from app.explanations.rates import rate_text
from app.explanations.rules import RuleWriter
from app.explanations.scores import PART_NAMES, made_up_notes
from app.runs.paging import ListPage, first_of
from app.runs.selection import Selection, row_name
from app.runs.view import OpenView, View
from app.web import WhileConnected
from app.web.downloads import download
from app.web.figures import amount, fixed, percent
from engine import Ensemble, Floats, Ints, Job, Model, Part, leaf_figures, segments

router = APIRouter(prefix="/runs/{run_id}")

PER_PAGE = 25
MOST_CONDITIONS, MOST_LABELS = 3, 3  # of a rule on the page
WHOLE_LABELS, MOST_TEXT = 200, 30_000_000  # in a file or a reply: of one clause, and the characters of all rules
PARTS: tuple[Part, ...] = "train", "validation"
BEST_FIRST = "-train_rate"


class SegmentTable:
    """One tree's leaves from left to right, with their figures in each part that has rows."""

    def __init__(self, model: Model, member: int | None, label: int | None) -> None:
        self.task, self.tree = model.task, model.member(member)
        if label is None and self.task.classes and isinstance(model, Ensemble) and self.tree.task.residuals_of:
            label = model.method.column_of(model.newest.number if member is None else member)
        found = leaf_figures(self.tree)
        self.label, self.leaves = label, found.node
        self.parts = {
            part: segments(self.tree, part, self.leaves, label) for part in PARTS if len(self.task.parts[part])
        }
        self.columns: dict[str, Floats] = {
            "leaf": np.arange(len(self.leaves), dtype=float),
            "predicts": found.value,
        }
        for part, its in self.parts.items():
            self.columns |= {f"{part}_{name}": figures for name, figures in its._asdict().items()}

    def order(self, by: str = BEST_FIRST) -> Ints:
        """By a column, downwards after a minus. Of equals the larger is first, and what has no rows is last."""
        keys = self.columns[by.removeprefix("-")]
        return np.lexsort((-self.columns["train_n"], -keys if by.startswith("-") else keys))

    def rules(self, places: Ints, job: Job) -> Iterator[str]:
        words, room = RuleWriter(self.tree, WHOLE_LABELS), MOST_TEXT
        for leaf in job.through(self.leaves[places].tolist(), "Wording the rules"):
            rule = " and ".join(map(words.clause, words.paths.to(leaf))) or "All rows"
            if (room := room - len(rule)) < 0:
                raise TooLarge("These leaves’ rules are too long to send together. Prune the tree first.")
            yield rule

    @property
    def rate_name(self) -> str:
        if self.task.regression:
            return f"mean {self.task.target.name}"
        return f"share of {'the predicted class' if self.label is None else self.task.classes[self.label]}"


class Leaf(NamedTuple):
    node: int
    is_lit: bool
    conditions: list[str]
    label: int | None  # the number of its class
    prediction: str
    figures: list[str]


@dataclass(frozen=True)
class SegmentsView:
    table: SegmentTable
    selected: Selection
    groups: list[str]  # of the figures
    headings: dict[str, str]
    sort: str
    descending: bool
    page: ListPage
    leaves: list[Leaf]
    link: str  # to a leaf, without its number


def _sorted(view: View) -> tuple[SegmentTable, str]:
    table, asked = SegmentTable(view.model, view.member, class_chosen(view)), view.query.get("leaves_sort")
    return table, asked if asked.removeprefix("-") in table.columns else BEST_FIRST


def content(view: View) -> SegmentsView:
    (table, by), selected, task = _sorted(view), Selection(view), view.tree.task
    order, lit, words = table.order(by), selected.leaves(), RuleWriter(view.tree, MOST_LABELS)
    page = ListPage(view, "leaves", PER_PAGE, len(order), first_of(lit, table.leaves[order].tolist()))
    shown = order[page.start : page.end]
    formats: list[Callable[[float], str]]
    formats = [amount, partial(percent, places=0), partial(rate_text, table.task), partial(fixed, places=2)]
    lines = np.column_stack([figures[shown] for figures in table.columns.values()]).tolist()
    leaves = [
        Leaf(
            node,
            node in lit,
            words.last(words.paths.to(node), MOST_CONDITIONS) or ["All rows"],
            int(value) if task.classes else None,
            prediction_text(task, value),
            [written(figure) for written, figure in zip(formats * 2, figures, strict=False)],
        )
        for node, (_, value, *figures) in zip(table.leaves[shown].tolist(), lines, strict=True)
    ]
    figures = ["Rows", "Share", "Mean" if table.task.regression else "Rate", "Lift"]
    names = ["Leaf", "Value" if task.residuals_of else "Predicts", *figures, *figures]
    groups = ["Drawn" if "drawn" in row_name(view) else "Training", "Validation"][: len(table.parts)]
    link = view.link_to("node", node_leaf=1 if view.tree.kind == "rules" else None)
    headings = dict(zip(table.columns, names, strict=False))
    return SegmentsView(table, selected, groups, headings, by.removeprefix("-"), by[0] == "-", page, leaves, link)


@router.get("/segments.csv")
async def download_segments(view: OpenView, wait: WhileConnected) -> Response:
    """All of them, in the order on view."""

    def written(job: Job) -> Iterator[bytes]:
        with job.turn(view.task.cells):
            (table, by), target = _sorted(view), view.tree.task.target
        order = table.order(by)
        columns = {
            "leaf": pl.Series(table.leaves[order]),
            "rule": pl.Series(list(table.rules(order, job))),
            "prediction": pl.Series(list(map(target.spell, table.columns["predicts"][order].tolist()))),
        }
        for part, found in table.parts.items():
            for name, figures in zip(("rows", "share", f"rate ({table.rate_name})", "lift"), found, strict=True):
                is_whole = name == "rows" and not (figures % 1).any()
                cells = figures[order].astype(int if is_whole else float)
                columns[f"{PART_NAMES[part]} {name}"] = pl.Series(cells, nan_to_null=True)
        if notes := made_up_notes(table.task):
            columns["note"] = pl.Series(notes * len(order))
        return for_spreadsheets([pl.DataFrame([list(columns)], orient="row"), pl.DataFrame(columns)])

    tree = f"tree {view.member + 1}" if view.ensemble else ""
    return download(await wait(written), f"{view.run.row.name} {tree} segments", ".csv", MEDIA_TYPES[".csv"])

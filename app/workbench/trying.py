"""The "Try an example" view. The example lives in the URL, so it stays while the tree changes under it.

`try_on=row` says that it is the row `try_row`. With any other `try_on`, it is what was typed into the fields.
"""

import math
import weakref
from dataclasses import dataclass

import numpy as np

from app.drawing.marks import Marks
from app.errors import Refusal
from app.explanations.conditions import MOST_LABELS
from app.explanations.rules import RuleWriter
from app.explanations.scores import actual_text
from app.runs.paging import row_link
from app.runs.selection import ROW, PartRow
from app.runs.view import View
from app.workbench.contributions import Tally
from engine import Column, Floats, Prediction, contributions, predictions_of

FEW_ATTRIBUTES = 12  # with more, only those that the model reads are asked for
MOST_FIELDS = 60
TOP_NODES = 31  # whose attributes are asked for first
MOST_OPTIONS = 50  # with more categories, the value is typed
MOST_CONDITIONS = 12
MOST_CLASSES = 5
GOLDEN = 0.618
UNSEEN = "(a new value)"
PREFIX = "try_"


@dataclass(frozen=True)
class Entry:
    name: str
    column: Column
    value: str
    options: list[tuple[str, str]] | None


@dataclass(frozen=True)
class Taken:
    """The row that the example was filled from."""

    row: PartRow
    turn: int | None  # from 1, in the order of "Take a row"; None for a row of another part
    actual: str | None  # None once the example differs from it


@dataclass(frozen=True)
class TryView:
    entries: list[Entry]
    unasked: int  # attributes
    problem: str | None
    answer: Prediction | None
    likeliest: list[tuple[int, str, float]]
    tally: Tally | None  # of an ensemble with a complete round
    conditions: list[str]  # met on the way down the tree on view, one for each attribute
    more_conditions: int
    taken: Taken | None
    take_next: str
    take_selected: tuple[PartRow, str] | None
    clear: str


def content(view: View) -> TryView:
    task, model, ensemble, row = view.task, view.tree, view.ensemble, PartRow.named(view, "try_row")
    count, asked, end = len(task.attributes), _asked(view), 0
    answer = terms = values = problem = None
    try:
        values = _example(view)
    except Refusal as refusal:
        problem = str(refusal)
    if values is not None and ensemble:
        (answer, terms), end = contributions(ensemble, values, view.job), model.route(values).node.item()
    elif values is not None:
        answer = predictions_of(model, values)[0]
        end = answer.path[-1]
    shares = list((answer.probabilities or {}).values()) if answer else []
    likeliest = sorted((at for at, share in enumerate(shares) if share), key=lambda at: -shares[at])[:MOST_CLASSES]
    words = RuleWriter(model, MOST_LABELS)
    met = words.paths.to(end, without=set(model.predictor.dropped(end)))

    cells = row.values.ravel().tolist() if row else []
    own = {at: _spell(task.attributes[at], cells[at]) for at in asked} if row else None
    texts = own if own is not None and _is_row(view) else {at: view.query.get(f"{PREFIX}{at}") for at in asked}
    blank = dict.fromkeys(name for name in view.query.values if name.startswith(PREFIX))
    held = len(task.parts[task.judged_on])
    turn = _turn_of(row.index, held) if row and row.part == task.judged_on else None
    selected = PartRow.named(view, ROW)

    def take(row: PartRow) -> str:
        return f"{row_link(view, **blank | {'try_on': 'row', 'try_row': row})}{row}"

    actual = actual_text(task, task.parts[row.part].target.item(row.index)) if row and texts == own else None
    return TryView(
        entries=[_entry(task.attributes[at], f"{PREFIX}{at}", text) for at, text in texts.items()],
        unasked=count - len(asked),
        problem=problem,
        answer=answer,
        likeliest=[(at, task.classes[at], shares[at]) for at in likeliest],
        tally=Tally(view, ensemble, terms, likeliest) if ensemble and terms and ensemble.rounds else None,
        conditions=list(map(words.clause, met[:MOST_CONDITIONS])),
        more_conditions=max(len(met) - MOST_CONDITIONS, 0),
        taken=Taken(row, turn, actual) if row else None,
        take_next=take(PartRow(task, task.judged_on, (turn or 0) * _stride(held) % held)),
        take_selected=(selected, take(selected)) if selected and not (selected == row and actual is not None) else None,
        clear=view.link(**blank | ({ROW: None} if selected == row else {})),
    )


def marks(view: View) -> Marks | None:
    """The example's path and every branch that it is shared out to, or else what is left of its rule."""
    if not view.query.shows("try") or PartRow.named(view, ROW):  # a selected row has the tree to itself
        return None
    try:
        values = _example(view)
    except Refusal:
        return None
    if values is None:
        return None
    return Marks(lit=frozenset(view.tree.predictor.passed(values)), legend="The example’s path is lit")


def _asked(view: View) -> list[int]:
    """The attributes of the form: those tested nearest a single tree's root, then the rest in the table's order."""
    count, model = len(view.task.attributes), view.tree
    asked = range(count) if count <= FEW_ATTRIBUTES else model.predictor.attributes_read().tolist()
    if view.ensemble:
        return sorted({*asked, *view.ensemble.predictor.attributes_read().tolist()})[:MOST_FIELDS]
    top = [model.node(0)]
    for node in top:  # breadth first
        if len(top) < TOP_NODES and node.is_split:
            top += map(model.node, node.children[:TOP_NODES])
    tested = [node.column for node in top if node.is_split and node.column is not None and node.column in asked]
    return list(dict.fromkeys([*tested, *asked]))[:MOST_FIELDS]


def _stride(rows: int) -> int:
    """Taking every so-manieth row, round and round, meets each once. Rows in turn lie far apart, as in a shuffle."""
    return next(stride for stride in range(round(GOLDEN * rows), 2 * rows) if math.gcd(stride, rows) == 1)


def _turn_of(index: int, rows: int) -> int:
    return index * pow(_stride(rows), -1, rows) % rows + 1


def _is_row(view: View) -> bool:
    return view.query.get("try_on") == "row"


def _example(view: View) -> Floats | None:
    """Reading a typed value is slow beside a step, and the same ones come back with every step."""
    if _is_row(view):
        return row.values if (row := PartRow.named(view, "try_row")) else None
    if not view.query.get("try_on"):
        return None
    columns = view.task.attributes
    texts = tuple(view.query.get(f"{PREFIX}{at}") for at in range(len(columns)))

    def encoded() -> Floats:
        cells = zip(columns, texts, strict=True)
        return np.array([column.encode([text]) if text else [np.nan] for column, text in cells], np.float64)

    return view.app.cache.fetch((view.run.row.dataset, (weakref.ref(view.task), texts)), encoded, transient=True)


def _spell(column: Column, value: float) -> str:
    return "" if math.isnan(value) else UNSEEN if column.kind != "numeric" and value < 0 else column.as_cell(value)


def _entry(column: Column, name: str, text: str) -> Entry:
    if not 0 < len(column.labels) + (column.kind == "nominal") <= MOST_OPTIONS:
        return Entry(name, column, text, None)
    labels = [*column.labels, *[UNSEEN] * (column.kind == "nominal")]
    return Entry(name, column, text, [("", "(missing)"), *((label, label) for label in labels)])

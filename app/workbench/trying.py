"""The "Try an example" tab. The example lives in the place, so it stays while the tree changes under it."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from app.drawing.marks import Marks
from app.errors import Refusal
from app.explanations.formatter import Formatter
from app.runs.view import View
from engine.arrays import Floats
from engine.data.column import Column
from engine.data.task import Task
from engine.evaluation.predicting import Prediction, predictions_of
from engine.tree.routing import arrivals

FEW_ATTRIBUTES = 12  # with more, only those that the tree reads are asked for
MOST_FIELDS = 60
MOST_OPTIONS = 50  # with more categories, the value is typed
MOST_TESTS = 12
UNSEEN = "(a new value)"
PREFIX = "try_"

# Reading a typed value is slow beside a step, and the same ones come back with every step.
MOST_REMEMBERED = 200
_encoded: WeakKeyDictionary[Task, dict[tuple[int, str], float]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Entry:
    name: str
    column: Column
    value: str
    options: list[tuple[str, str]] | None


@dataclass(frozen=True)
class TryView:
    entries: list[Entry]
    unasked: int  # attributes
    problem: str | None
    answer: Prediction | None
    likeliest: list[tuple[int, str, float]]
    tests: list[str]  # passed on the way
    more_tests: int
    actual: str | None  # if the example is still the row that it was filled from
    fill: str
    clear: str


def content(view: View) -> TryView:
    task, tree = view.task, view.model.tree
    count = len(task.attributes)
    asked = range(count) if count <= FEW_ATTRIBUTES else view.model.predictor.attributes_read().tolist()[:MOST_FIELDS]
    answer = problem = None
    try:
        answer = predictions_of(view.model, _example(view))[0] if view.query.get("try_on") else None
    except Refusal as refusal:
        problem = str(refusal)
    shares = list((answer.probabilities or {}).values()) if answer else []
    steps = answer.path[1:] if answer else []

    held, row = task.parts[task.judged_on], view.query.number("try_row")
    blank = dict.fromkeys(name for name in view.query.values if name.startswith(PREFIX))
    following = int(np.random.default_rng(0 if row is None else row + 1).integers(len(held)))
    following = (following + (following == row)) % len(held)

    def spelled(row: int) -> dict[str, str | None]:
        cells = ((at, task.attributes[at], held.values[at, row]) for at in asked)
        return {f"{PREFIX}{at}": _spell(column, value) for at, column, value in cells}

    is_row = row is not None and row < len(held)
    is_row = is_row and all(view.query.values.get(name) == text for name, text in spelled(row or 0).items())
    return TryView(
        entries=[_entry(view, at) for at in asked],
        unasked=count - len(asked),
        problem=problem,
        answer=answer,
        likeliest=[(at, task.classes[at], shares[at]) for at in np.argsort(shares)[::-1][:3].tolist() if shares[at]],
        tests=[Formatter(task).condition(tree, node) for node in steps[:MOST_TESTS]],
        more_tests=max(len(steps) - MOST_TESTS, 0),
        actual=task.target.spell(held.target[row or 0]) if is_row else None,
        fill=view.link(**blank | spelled(following) | {"try_row": following, "try_on": 1}),
        clear=view.link(**blank),
    )


def marks(view: View) -> Marks | None:
    """The example's path, and every branch that it is shared out to."""
    if view.query.get("right") != "try" or not view.query.get("try_on"):
        return None
    try:
        values = _example(view)
    except Refusal:
        return None
    tree = view.model.tree
    lit = arrivals(tree, values, np.flatnonzero(view.model.live)).node
    return Marks(lit=frozenset(lit.tolist()), legend="The example’s path is lit")


def _example(view: View) -> Floats:
    known = _encoded.setdefault(view.task, {})
    if len(known) > MOST_REMEMBERED:
        known.clear()
    values = np.full((len(view.task.attributes), 1), np.nan)
    for at, column in enumerate(view.task.attributes):
        if text := view.query.get(f"{PREFIX}{at}"):
            if (value := known.get((at, text))) is None:
                value = known[at, text] = column.encode([text])[0]
            values[at] = value
    return values


def _spell(column: Column, value: float) -> str | None:
    return None if np.isnan(value) else UNSEEN if column.kind != "numeric" and value < 0 else column.as_cell(value)


def _entry(view: View, attribute: int) -> Entry:
    column, name = view.task.attributes[attribute], f"{PREFIX}{attribute}"
    labels = [*column.labels, *[UNSEEN] * (column.kind == "nominal")]
    options = [("", "(missing)"), *((label, label) for label in labels)] if 0 < len(labels) <= MOST_OPTIONS else None
    return Entry(name, column, view.query.get(name), options)

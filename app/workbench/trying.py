"""The "Try an example" tab. The example lives in the URL, so it stays while the tree changes under it."""

import weakref
from dataclasses import dataclass

import numpy as np

from app.drawing.marks import Marks
from app.errors import Refusal
from app.explanations.conditions import MOST_LABELS
from app.explanations.nodes import branch_sentence
from app.runs.view import View
from engine import Column, Floats, Prediction, predictions_of

FEW_ATTRIBUTES = 12  # with more, only those that the model reads are asked for
MOST_FIELDS = 60
MOST_OPTIONS = 50  # with more categories, the value is typed
MOST_TESTS = 12
UNSEEN = "(a new value)"
PREFIX = "try_"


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
    task, model = view.task, view.model
    count = len(task.attributes)
    asked = range(count) if count <= FEW_ATTRIBUTES else model.predictor.attributes_read().tolist()[:MOST_FIELDS]
    answer = problem = None
    try:
        answer = predictions_of(model, _example(view))[0] if view.query.get("try_on") else None
    except Refusal as refusal:
        problem = str(refusal)
    shares = list((answer.probabilities or {}).values()) if answer else []
    end = answer.path[-1] if answer else 0
    dropped = set(model.predictor.dropped(end))
    met = [node for node in model.node(end).path[1:] if node not in dropped]

    held, row = task.parts[task.judged_on], view.query.number("try_row")
    blank = dict.fromkeys(name for name in view.query.values if name.startswith(PREFIX))
    following = int(np.random.default_rng(0 if row is None else row + 1).integers(len(held)))
    following = (following + (following == row)) % len(held)

    def spelled(row: int) -> dict[str, str | None]:
        cells = ((at, task.attributes[at], held.attributes[at, row]) for at in asked)
        return {f"{PREFIX}{at}": _spell(column, value) for at, column, value in cells}

    is_row = row is not None and row < len(held)
    is_row = is_row and all(view.query.values.get(name) == text for name, text in spelled(row or 0).items())
    return TryView(
        entries=[_entry(view, at) for at in asked],
        unasked=count - len(asked),
        problem=problem,
        answer=answer,
        likeliest=[(at, task.classes[at], shares[at]) for at in np.argsort(shares)[::-1][:3].tolist() if shares[at]],
        tests=[branch_sentence(node, MOST_LABELS) for node in model.walk(met[:MOST_TESTS])],
        more_tests=max(len(met) - MOST_TESTS, 0),
        actual=task.target.spell(held.target[row or 0]) if is_row else None,
        fill=view.link(**blank | spelled(following) | {"try_row": following, "try_on": 1}),
        clear=view.link(**blank),
    )


def marks(view: View) -> Marks | None:
    """The example's path and every branch that it is shared out to, or else what is left of its rule."""
    if not view.query.shows("try") or not view.query.get("try_on"):
        return None
    try:
        values = _example(view)
    except Refusal:
        return None
    return Marks(lit=frozenset(view.model.predictor.passed(values)), legend="The example’s path is lit")


def _example(view: View) -> Floats:
    """Reading a typed value is slow beside a step, and the same ones come back with every step."""
    columns = view.task.attributes
    texts = tuple(view.query.get(f"{PREFIX}{at}") for at in range(len(columns)))

    def encoded() -> Floats:
        cells = zip(columns, texts, strict=True)
        return np.array([column.encode([text]) if text else [np.nan] for column, text in cells], np.float64)

    return view.app.cache.fetch((view.run.row.dataset, (weakref.ref(view.task), texts)), encoded, transient=True)


def _spell(column: Column, value: float) -> str | None:
    return None if np.isnan(value) else UNSEEN if column.kind != "numeric" and value < 0 else column.as_cell(value)


def _entry(view: View, attribute: int) -> Entry:
    column, name = view.task.attributes[attribute], f"{PREFIX}{attribute}"
    labels = [*column.labels, *[UNSEEN] * (column.kind == "nominal")]
    options = [("", "(missing)"), *((label, label) for label in labels)] if 0 < len(labels) <= MOST_OPTIONS else None
    return Entry(name, column, view.query.get(name), options)

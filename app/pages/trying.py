"""The "Try an example" tab. The example lives in the place, so it stays while the tree changes under it."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from app.drawing.marks import Marks
from app.errors import Refusal
from app.pages.bench import Bench
from app.services.predicting import Prediction, predictions_of
from app.services.study import Study
from app.tables import Column
from app.wording.voice import Voice
from engine.arrays import Floats
from engine.importance import attributes_read
from engine.routing import arrivals

FEW_ATTRIBUTES = 12  # with more, only those that the tree reads are asked for
MOST_FIELDS = 60
MOST_OPTIONS = 50  # with more categories, the value is typed
MOST_TESTS = 12
UNSEEN = "(a new value)"
PREFIX = "try_"

# Reading a typed value is slow beside a step, and the same ones come back with every step.
MOST_REMEMBERED = 200
_encoded: WeakKeyDictionary[Study, dict[tuple[int, str], float]] = WeakKeyDictionary()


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


def view(bench: Bench) -> TryView:
    study, tree = bench.study, bench.model.tree
    count = len(study.attributes)
    asked = range(count) if count <= FEW_ATTRIBUTES else attributes_read(tree, count).tolist()[:MOST_FIELDS]
    answer = problem = None
    try:
        answer = predictions_of(bench.model, _example(bench))[0] if bench.place.get("try_on") else None
    except Refusal as refusal:
        problem = str(refusal)
    shares = list((answer.probabilities or {}).values()) if answer else []
    steps = answer.path[1:] if answer else []

    held, row = study.parts[study.judged_on], bench.place.number("try_row")
    blank = dict.fromkeys(name for name in bench.place.values if name.startswith(PREFIX))
    following = int(np.random.default_rng(0 if row is None else row + 1).integers(len(held)))
    following = (following + (following == row)) % len(held)

    def spelled(row: int) -> dict[str, str | None]:
        cells = ((at, study.attributes[at], held.values[at, row]) for at in asked)
        return {f"{PREFIX}{at}": _spell(column, value) for at, column, value in cells}

    is_row = row is not None and row < len(held)
    is_row = is_row and all(bench.place.values.get(name) == text for name, text in spelled(row or 0).items())
    return TryView(
        entries=[_entry(bench, at) for at in asked],
        unasked=count - len(asked),
        problem=problem,
        answer=answer,
        likeliest=[(at, study.classes[at], shares[at]) for at in np.argsort(shares)[::-1][:3].tolist() if shares[at]],
        tests=[Voice(study).condition(tree, node) for node in steps[:MOST_TESTS]],
        more_tests=max(len(steps) - MOST_TESTS, 0),
        actual=study.target.spell(held.target[row or 0]) if is_row else None,
        fill=bench.link(**blank | spelled(following) | {"try_row": following, "try_on": 1}),
        clear=bench.link(**blank),
    )


def marks(bench: Bench) -> Marks | None:
    """The example's path, and every branch that it is shared out to."""
    if bench.place.get("right") != "try" or not bench.place.get("try_on"):
        return None
    try:
        values = _example(bench)
    except Refusal:
        return None
    tree = bench.model.tree
    lit = arrivals(tree, values, np.flatnonzero(bench.model.live)).node
    return Marks(lit=frozenset(lit.tolist()), legend="The example’s path is lit")


def _example(bench: Bench) -> Floats:
    known = _encoded.setdefault(bench.study, {})
    if len(known) > MOST_REMEMBERED:
        known.clear()
    values = np.full((len(bench.study.attributes), 1), np.nan)
    for at, column in enumerate(bench.study.attributes):
        if text := bench.place.get(f"{PREFIX}{at}"):
            if (value := known.get((at, text))) is None:
                value = known[at, text] = column.encode([text])[0]
            values[at] = value
    return values


def _spell(column: Column, value: float) -> str | None:
    return None if np.isnan(value) else UNSEEN if column.kind != "numeric" and value < 0 else column.as_cell(value)


def _entry(bench: Bench, attribute: int) -> Entry:
    column, name = bench.study.attributes[attribute], f"{PREFIX}{attribute}"
    labels = [*column.labels, *[UNSEEN] * (column.kind == "nominal")]
    options = [("", "(missing)"), *((label, label) for label in labels)] if 0 < len(labels) <= MOST_OPTIONS else None
    return Entry(name, column, bench.place.get(name), options)

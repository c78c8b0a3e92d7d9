"""Conditions as people read them."""

import math
import sys
from decimal import Decimal
from functools import lru_cache
from itertools import chain

from app.web.figures import half_up, significant_places
from engine import Column, Condition, Task

LEAST_DIGITS = 5
MOST_LABELS = 6  # named in one condition of a sentence or a drawing
REMEMBERED = 8192  # thresholds: each is worded on two branches, in several views, step after step


def threshold_text(task: Task, attribute: int, threshold: float, strict: bool = False) -> str:
    """The fewest digits (five, if it has them) that put every row of the table on the same side."""
    column = task.attributes[attribute]
    moments = [(math.ceil if strict else math.floor)(threshold * parts) / parts for parts in column.round_steps]
    for short in chain(moments, (_shortened(threshold, digits) for digits in range(LEAST_DIGITS, 17))):
        if short == threshold or task.divides_alike(attribute, short, threshold, strict):
            return column.spell(short)
    return column.spell(threshold)


@lru_cache(REMEMBERED)
def _shortened(number: float, digits: int) -> float:
    """To so many, but to one more than its whole part has: 20240316.5, never 2.024e+07."""
    if not 0 < (size := abs(number)) < math.inf:
        return number
    digits = max(digits, len(str(int(size))) + 1 if size < 1e16 else 0)
    return float(f"{half_up(number, significant_places(number, digits)):.{digits}g}")


def condition_text(task: Task, attribute: int, condition: Condition, most: int | None = None) -> str:
    """What an edge says: "≤ 42.35", "Sunny, Rain", "missing". `most` labels are named, and the rest counted."""
    if condition["op"] == "not in":
        return "not missing"
    if condition["op"] == "in":
        return _labels(task.attributes[attribute], condition["values"], most)
    threshold, below, above = condition["value"], "≤", ">"
    if condition["op"] != "between" and is_strict(task, threshold):
        threshold, below, above = math.nextafter(threshold, math.inf), "<", "≥"
    number = threshold_text(task, attribute, threshold, strict=below == "<")
    if condition["op"] == "between":
        text = f"> {threshold_text(task, attribute, condition['low'])}, ≤ {number}"
    else:
        text = f"{below if condition['op'] == '<=' else above} {number}"
    return f"{text} or missing" if condition.get("missing") else text


def condition_sentence(task: Task, attribute: int, condition: Condition, most: int | None = None) -> str:
    """With the attribute's name: "length ≤ 42.35", "Outlook is Sunny", "income is missing"."""
    verb = {"in": "is one of " if len(condition.get("values", ())) > 1 else "is ", "not in": "is "}.get(
        condition["op"], ""
    )
    return f"{task.attributes[attribute].name} {verb}{condition_text(task, attribute, condition, most)}"


def clause_text(task: Task, attribute: int, condition: Condition, most: int | None = None) -> str:
    """As one of several: "length > 2.45 and ≤ 4.95". Brackets keep an "or missing" to its own attribute."""
    if condition["op"] == "between":
        above, below = Condition(op=">", value=condition["low"]), Condition(op="<=", value=condition["value"])
        text = f"{condition_sentence(task, attribute, above)} and {condition_text(task, attribute, below)}"
        text += ", or missing" * condition.get("missing", False)
    else:
        text = condition_sentence(task, attribute, condition, most)
    return f"({text})" if condition.get("missing") else text


def is_strict(task: Task, threshold: float) -> bool:
    """Whether `<= threshold` stands for `<` the next float, as in rpart, or next to minus infinity."""
    longer = _longer_above(threshold)
    return longer < -6 or (longer < 6 and task.training.params.rpart)


@lru_cache(REMEMBERED)
def _longer_above(number: float) -> int:
    """How many more digits the next float has."""
    return _digits(math.nextafter(number, math.inf)) - _digits(number)


def _digits(number: float) -> int:
    """Significant ones. The floats beside 0, such as 5e-324, are as far from round as any."""
    return 17 if 0 < abs(number) < sys.float_info.min else len(Decimal(str(number)).normalize().as_tuple().digits)


def label_names(values: list[str | None]) -> list[str]:
    return ["missing" if value is None else value for value in values]


def _labels(column: Column, values: list[str | None], most: int | None) -> str:
    names = label_names(values)
    if most is None or len(names) <= most:
        return ", ".join(names) or "nothing"
    if column.kind == "ordinal" and None not in values and _is_run(column, names):
        return f"{names[0]} to {names[-1]}"
    return f"{', '.join(names[: max(most - 1, 1)])} and {len(names) - max(most - 1, 1):,} more"


def _is_run(column: Column, names: list[str]) -> bool:
    return column.labels.index(names[-1]) - column.labels.index(names[0]) == len(names) - 1

"""A branch's condition in the room that it has. A name may be shortened, but a category that is left out is counted."""

import re

from app.drawing.text import broken, fitted, width_of, wrapped
from app.explanations.conditions import MOST_LABELS, condition_text, label_names
from engine import Condition, Task

TORN_COUNT = re.compile(r"([\d,]+ )?more")  # "and 2 more" reads best on one line
CLAUSE = re.compile(r"(?<=,) | (?=or missing)")  # where a range may be broken


def label_lines(task: Task, attribute: int, condition: Condition, size: float, room: float, most: int = 2) -> list[str]:
    """On up to `most` lines. A number takes what it needs, since with digits missing it would be another number."""
    names = label_names(condition.get("values", []))
    if "value" in condition:
        text = condition_text(task, attribute, condition)
        return [text] if most == 1 else _clauses(text, size, room)
    if len(names) < 2:
        return wrapped(condition_text(task, attribute, condition), size, room, most)
    for named in range(min(len(names), MOST_LABELS), 1, -1):
        lines = broken(condition_text(task, attribute, condition, named), size, room, most)
        if width_of(lines[-1], size) <= room and not TORN_COUNT.fullmatch(lines[-1]):
            return lines
    rest = f" +{len(names) - 1:,}"
    if most == 1:
        return [fitted(names[0], size, room - width_of(rest, size)) + rest]
    if width_of(more := f"and {len(names) - 1:,} more", size) > room:
        more = rest.lstrip()
    both = [f"{names[0]},", names[1]] if len(names) == 2 else [names[0], more]
    return [fitted(line, size, room) for line in both]


def _clauses(text: str, size: float, room: float) -> list[str]:
    first, *others = CLAUSE.split(text)
    lines = [first]
    for clause in others:
        joined = f"{lines[-1]} {clause}"
        lines[-1:] = [joined] if width_of(joined, size) <= room else [lines[-1], clause]
    return lines

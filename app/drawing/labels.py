"""A branch's condition in the room that it has. A name may be shortened, but a category that is left out is counted."""

import re

from app.drawing.text import LETTER, broken, clipped, fitted, width_of, wrapped
from app.explanations.conditions import MOST_LABELS, condition_text, label_names
from engine import Condition, Task

TORN_COUNT = re.compile(r"([\d,]+ )?more")  # "and 2 more" reads best on one line


def label_lines(task: Task, attribute: int, condition: Condition, size: float, room: float) -> list[str]:
    """Two lines for categories. A range gets a third, since a number with digits missing would be another number."""
    names = label_names(condition.get("values", []))
    if len(names) < 2:
        return wrapped(condition_text(task, attribute, condition), size, room, 2 if names else 3)
    for most in range(min(len(names), MOST_LABELS), 1, -1):
        lines = broken(condition_text(task, attribute, condition, most), size, room, 2)
        if width_of(lines[-1], size) <= room and not TORN_COUNT.fullmatch(lines[-1]):
            return lines
    both = [f"{names[0]},", names[1]] if len(names) == 2 else [names[0], f"and {len(names) - 1:,} more"]
    return [fitted(line, size, room) for line in both]


def label_line(task: Task, attribute: int, condition: Condition, room: float) -> str:
    """In a sketch's small type."""
    text, names = condition_text(task, attribute, condition, MOST_LABELS), label_names(condition.get("values", []))
    if (line := clipped(text, room)) == text or len(names) < 2:
        return line
    rest = f" +{len(names) - 1:,}"
    first = clipped(names[0], room - len(rest) * LETTER)
    return first and first + rest

"""What a view looks at: the training, validation or test rows, and which class."""

from app.explanations.scores import PART_NAMES
from app.runs.selection import shows_test
from app.runs.view import View
from engine import Part


def parts_offered(view: View) -> list[tuple[Part, str]]:
    parts = view.task.parts
    return [
        (part, name.capitalize())
        for part, name in PART_NAMES.items()
        if len(parts[part]) and (part != "test" or shows_test(view))
    ]


def part_chosen(view: View, parameter: str, usual: Part) -> Part:
    return next((part for part, _ in parts_offered(view) if part == view.query.get(parameter)), usual)


def class_chosen(view: View) -> int | None:
    """The class of interest. Among more than two, a view may ask for another."""
    asked, count = view.query.number("positive"), len(view.task.classes)
    return asked if asked is not None and count > max(asked, 2) else view.task.positive

"""What the tabs that look at rows have in common: which rows, and whether the tab is enlarged."""

from app.explanations.scores import PART_NAMES
from app.runs.view import View
from engine import Part


def shows_test(view: View) -> bool:
    """The test rows are shown on request, and put away again as soon as the tree or the selection changes."""
    return bool(view.query.get("node_test") and len(view.task.parts["test"]))


def parts_offered(view: View) -> list[tuple[Part, str]]:
    parts = view.task.parts
    return [
        (part, name.capitalize())
        for part, name in PART_NAMES.items()
        if len(parts[part]) and (part != "test" or shows_test(view))
    ]


def part_chosen(view: View, parameter: str, usual: Part) -> Part:
    return next((part for part, _ in parts_offered(view) if part == view.query.get(parameter)), usual)


def is_large(view: View, tab: str) -> bool:
    return view.query.get("large") == tab


def chart_size(view: View, tab: str) -> tuple[int, int]:
    return (780, 430) if is_large(view, tab) else (400, 132)

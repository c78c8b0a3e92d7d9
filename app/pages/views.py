"""What the tabs that look at rows have in common: which rows, and whether the tab is enlarged."""

from app.pages.bench import Bench
from app.services.study import Part
from app.wording.scores import PART_NAMES


def shows_test(bench: Bench) -> bool:
    """The test rows are shown on request, and put away again as soon as the tree or the selection changes."""
    return bool(bench.place.get("node_test") and len(bench.study.parts["test"]))


def parts_offered(bench: Bench) -> list[tuple[Part, str]]:
    parts = bench.study.parts
    return [
        (part, name.capitalize())
        for part, name in PART_NAMES.items()
        if len(parts[part]) and (part != "test" or shows_test(bench))
    ]


def part_chosen(bench: Bench, parameter: str, usual: Part) -> Part:
    return next((part for part, _ in parts_offered(bench) if part == bench.place.get(parameter)), usual)


def is_large(bench: Bench, tab: str) -> bool:
    return bench.place.get("large") == tab


def chart_size(bench: Bench, tab: str) -> tuple[int, int]:
    return (780, 430) if is_large(bench, tab) else (400, 132)

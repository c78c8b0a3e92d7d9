"""A long list in a view, a page at a time. Its page is in the query only until the selection moves."""

from collections.abc import Collection, Iterable

from app.runs.selection import ROW
from app.runs.view import View

PARAMETERS = {name: f"node_{name}_page" for name in ("rows", "rules", "leaves", "members")}


class Page:
    def __init__(self, number: int, size: int, total: int) -> None:
        """The nearest that there is. They are numbered from 1."""
        self.pages, self.total = -(-total // size), total
        self.number = max(min(number, self.pages), 1)
        self.start, self.end = (self.number - 1) * size, min(self.number * size, total)
        self.span = range(self.start, self.end)


class ListPage(Page):
    """The one that is asked for, or else the one with the selected item, which has this place in the list."""

    def __init__(self, view: View, name: str, size: int, total: int, selected: int | None) -> None:
        super().__init__(view.query.number(PARAMETERS[name]) or (selected or 0) // size + 1, size, total)
        self.view, self.name = view, name

    @property
    def kept(self) -> dict[str, int]:
        """For a link in the list, which must not turn the page under the pointer."""
        return {PARAMETERS[self.name]: self.number}

    def link(self, by: int) -> str:
        return self.view.link(**{PARAMETERS[self.name]: self.number + by})


def first_of(lit: Collection[int], items: Iterable[int]) -> int | None:
    """The place of the first item that is lit."""
    return next((place for place, item in enumerate(items) if item in lit), None) if lit else None


def row_link(view: View, **changes: object) -> str:
    """Lacks only the row to select. Each list then turns to the page that lights up."""
    return view.link_to(ROW, **dict.fromkeys(PARAMETERS.values()) | changes)

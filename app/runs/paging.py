"""A long list in a view, a page at a time. Its page is in the query only until the selection moves."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from app.runs.selection import ROW
from app.runs.view import View

PARAMETERS = {name: f"node_{name}_page" for name in ("rows", "rules", "leaves")}


@dataclass(frozen=True)
class Page:
    view: View
    name: str  # of the list
    number: int  # from 1
    size: int
    total: int  # items in the list

    @classmethod
    def of(cls, view: View, name: str, size: int, total: int, selected: int | None) -> "Page":
        """The one that is asked for, or else the one with the selected item, which has this place in the list."""
        number = view.query.number(PARAMETERS[name]) or (selected or 0) // size + 1
        return cls(view, name, min(number, max(-(-total // size), 1)), size, total)

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.start + self.size, self.total)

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

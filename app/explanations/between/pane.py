"""The steps between trees in the Decision view, and the links between them and a tree's nodes."""

from typing import NamedTuple

from app.explanations.between import steps_of
from app.explanations.between.steps import Kind, Working, own_steps
from app.explanations.prose import Prose
from app.runs.paging import Page
from app.runs.view import View
from engine import Ensemble, cached_property

ASKED, PAGE = "node_between", "node_row_page"
ROWS, MOST_UNPAGED = 10, 16
NOTE = "Figures are rounded only to be shown, so one that you redo from them may differ in its last digit."
CARRIED = "A book that rounds at every step carries that into the next round, and drifts further."


class Link(NamedTuple):
    key: str
    title: str
    href: str
    is_current: bool


class Between:
    """Of the tree on view. `kind` is the step that is shown, or None while a node is."""

    def __init__(self, view: View, ensemble: Ensemble, places: int, wants_node: bool) -> None:
        self.view, self.ensemble, member = view, ensemble, ensemble.members[view.member]
        own, rows = own_steps(member), len(view.task.parts["train"])
        self._numbers = {kind: member.first_step + step for step, kind in own.items()}
        self.page = Page(view.query.number(PAGE) or 1, rows if rows <= MOST_UNPAGED else ROWS, rows)
        self.steps = steps_of(ensemble, member.number, places, self.page.span)
        self.prose = Prose(places)
        asked = next((kind for kind in self._numbers if kind == view.query.get(ASKED)), None)
        self.kind: Kind | None = None if wants_node else asked or (own.get(member.tree.step) if view.follows else None)

    @property
    def where(self) -> str:
        assert self.kind
        ensemble, steps = self.ensemble, self.steps
        place = f"{steps.name} of {ensemble.size:,}"
        if steps.method.is_boosting:
            place = f"Round {steps.round + 1:,} of {ensemble.size // ensemble.per_round:,}"
        return f"Step {self._numbers[self.kind]:,} · {place}"

    @cached_property
    def working(self) -> Working:
        assert self.kind
        return self.steps.working(self.kind)

    @property
    def note(self) -> str:
        """Under the rows."""
        return f"{NOTE} {CARRIED}" if self.steps.method.is_boosting else NOTE

    @property
    def links(self) -> list[Link]:
        """The tree's steps in their order. One that is still to come leads nowhere."""
        view, (start, join) = self.view, self.steps.titles
        titles = {"start": start, "nodes": "Splits", "join": join} | (
            {"keep": "Kept"} if "keep" in self._numbers else {}
        )
        to_step = view.link_to(ASKED, node=None)
        hrefs = {"nodes": view.link(node=0)} | {kind: to_step + kind for kind in self._numbers}
        return [Link(key, title, hrefs.get(key, ""), key == (self.kind or "nodes")) for key, title in titles.items()]

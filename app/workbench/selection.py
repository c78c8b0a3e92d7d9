"""The selection as the tree lights it, and as the line under a view names it."""

from typing import NamedTuple

from app.drawing.marks import Marks
from app.explanations.rules import RuleWriter
from app.runs.paging import ListPage
from app.runs.selection import ROW, Selection
from app.runs.view import View

VIEWS = "rows", "regions", "try", "rules", "leaves"  # in which a row or a rule is selected, and let go of
MOST_CONDITIONS, MOST_LABELS = 3, 3


class Chip(NamedTuple):
    key: str
    text: str
    link: str  # that lets go of it


def marks(view: View) -> Marks | None:
    if not any(map(view.query.shows, VIEWS)):
        return None
    selected, predictor = Selection(view), view.tree.predictor
    if row := selected.row:
        lit = predictor.passed(row.values)
        return Marks(
            lit=frozenset(lit), legend=f"{row.name}: its {'path' if predictor.kind == 'tree' else 'rule'} is lit"
        )
    if selected.is_rule and not (view.query.shows("try") and view.query.get("try_on")):
        lit = [*view.tree.rules.kept(view.node), view.node]
        return Marks(lit=frozenset(lit), legend=f"{_rule_name(view)}: the conditions that it keeps are lit")
    return None


def bar(selected: Selection, view: View, page: ListPage | None = None) -> list[Chip]:
    """Letting go leaves a list at its `page`, if it is still the same list."""
    chips, kept = [], page.kept if page else {}
    if selected.node:
        text = RuleWriter(view.tree, MOST_LABELS).brief(selected.clauses, MOST_CONDITIONS)
        text = f"{_rule_name(view)}: {text or 'always'}" if selected.is_rule else text
        text = f"Tree {view.member + 1:,}: {text}" if view.ensemble else text
        chips.append(Chip("node", text, view.link(node=0, **{} if page and page.name == "rows" else kept)))
    if selected.row:
        chips.append(Chip("row", selected.row.name, view.link(**{ROW: None} | kept)))
    return chips


def _rule_name(view: View) -> str:
    rules = view.tree.rules
    return f"Rule {(rules.place_of(rules.twin_of(view.node)) or 0) + 1:,}"

"""What an edit changed: a banner over the new run, and a dialog that lists it all."""

from dataclasses import dataclass

from fastapi import APIRouter, Response

from app.errors import Forbidden, NotFound
from app.explanations.nodes import branch_text, node_role
from app.explanations.rules import RuleWriter
from app.runs.changes import TableChanges, table_changes, tree_changes
from app.runs.service import Run
from app.runs.view import OpenView, View
from app.web.figures import plural
from app.web.rendering import page
from engine import TreeModel, cached_property, repeated

router = APIRouter()

MOST_LABELS = 3  # named on a branch
MOST_CONDITIONS = 12


@dataclass(frozen=True)
class NodeChange:
    node: int  # in the new tree
    path: str
    was: str
    now: str


@dataclass(frozen=True)
class Changes:
    """Between the two runs as they now stand."""

    view: View
    old: Run
    table: TableChanges
    pairs: list[tuple[int, int]]

    @property
    def edits(self) -> str:
        """Such as "2 cells changed, 1 row added"."""
        table = self.table
        counts = (table.cells, "cell", "changed"), (table.added, "row", "added"), (table.removed, "row", "removed")
        return (
            ", ".join(f"{plural(len(some), noun)} {verb}" for some, noun, verb in counts if some) or "No cell changed"
        )

    @cached_property
    def is_repeatable(self) -> bool:
        """Whether the way in which the new tree was made gives the old tree on the old rows."""
        old = self.old.model.member()
        return old.remembered("repeatable", lambda: not tree_changes(old, repeated(old, old.task, self.view.job)))

    def nodes(self, most: int) -> list[NodeChange]:
        old, new = self.old.model.member(), self.view.run.model.member()
        words = RuleWriter(new, MOST_LABELS)
        return [
            NodeChange(
                node, words.brief(words.paths.to(node), MOST_CONDITIONS), _decision(old, was), _decision(new, node)
            )
            for was, node in self.pairs[:most]
        ]


def changes_of(view: View) -> Changes | None:
    """None unless an edit made the run, and its owner can still open the old one."""
    row, new = view.run.row, view.run.model
    if row.origin is None:
        return None
    try:
        old = view.app.runs.open(row.owner, row.origin.run)
    except (NotFound, Forbidden):
        return None
    return Changes(
        view,
        old,
        table_changes(old.model.task, new.task, row.origin.removed),
        tree_changes(old.model.member(), new.member()),
    )


@router.get("/runs/{run_id}/changes")
def changes_dialog(view: OpenView) -> Response:
    return page(view.request, "workbench/changes.html", view=view, changes=changes_of(view))


def _decision(model: TreeModel, number: int) -> str:
    node = model.node(number)
    if not node.is_split:
        return node_role(node)
    return f"{node_role(node)}: {' | '.join(branch_text(child, MOST_LABELS) for child in model.walk(node.children))}"

"""What an edit changed: a banner over the new run, and a dialog that lists it all."""

from dataclasses import dataclass

from fastapi import APIRouter, Response

from app.errors import Forbidden, NotFound
from app.explanations.nodes import branch_text, node_role
from app.explanations.rules import RuleWriter
from app.runs.changes import ModelChanges, TableChanges, model_changes, table_changes
from app.runs.service import Run
from app.runs.view import OpenView, View
from app.web.figures import plural
from app.web.rendering import page
from engine import BAGGED, TreeModel, cached_property, repeated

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
    first: ModelChanges | None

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
        """Whether the way in which the new model was made gives the old one on the old rows."""
        old, job = self.old.model, self.view.job
        return old.remembered("repeatable", lambda: not model_changes(old, repeated(old, old.task, job), job))

    @property
    def is_redrawn(self) -> bool:
        """Whether an ensemble's random samples are of other rows, which changes trees by itself."""
        old, new = self.old.model.task, self.view.task
        is_random = not new.settings.samples and (new.settings.ensemble in BAGGED or (new.settings.subsample or 1) < 1)
        has_lost_one = any(row - 1 in old.rows["train"] for row in self.table.removed)
        return is_random and (has_lost_one or len(old.rows["train"]) != len(new.rows["train"]))

    def nodes(self, most: int) -> list[NodeChange]:
        if not self.first:
            return []
        old, new = self.old.model.member(self.first.member), self.view.run.model.member(self.first.member)
        words = RuleWriter(new, MOST_LABELS)
        return [
            NodeChange(
                node, words.brief(words.paths.to(node), MOST_CONDITIONS), _decision(old, was), _decision(new, node)
            )
            for was, node in self.first.pairs[:most]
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
    with view.job.turn(0):
        first = new.remembered(("changes", old.row.revision), lambda: model_changes(old.model, new, view.job))
    return Changes(view, old, table_changes(old.model.task, new.task, row.origin.removed), first)


@router.get("/runs/{run_id}/changes")
def changes_dialog(view: OpenView) -> Response:
    return page(view.request, "workbench/changes.html", view=view, changes=changes_of(view))


def _decision(model: TreeModel, number: int) -> str:
    node = model.node(number)
    if not node.is_split:
        return node_role(node)
    return f"{node_role(node)}: {' | '.join(branch_text(child, MOST_LABELS) for child in model.walk(node.children))}"

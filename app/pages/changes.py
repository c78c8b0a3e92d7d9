"""What an edit changed: a banner over the new run, and a dialog that lists it all."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from fastapi import APIRouter, Response

from app.errors import Forbidden, NotFound
from app.pages.bench import Bench, OpenBench
from app.pages.rendering import page
from app.services.changes import TableChanges, table_changes, tree_changes
from app.services.conditions import condition_of, split_conditions
from app.services.model import Model
from app.services.procedure import repeated
from app.services.runs import Run
from app.wording.conditions import condition_sentence, condition_text
from app.wording.figures import plural
from app.wording.nodes import prediction_text, role_text
from engine.codes import State

router = APIRouter()

MOST_LABELS = 3  # named on a branch


@dataclass(frozen=True)
class NodeChange:
    node: int  # in the new tree
    path: list[str]
    was: str
    now: str


@dataclass(frozen=True)
class Changes:
    """Between the two runs as they now stand."""

    bench: Bench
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
        old = self.old.model
        return old.remembered("repeatable", lambda: not tree_changes(old, repeated(old, old.study, self.bench.job)))

    def nodes(self, most: int) -> list[NodeChange]:
        old, new = self.old.model, self.bench.run.model
        return [
            NodeChange(node, _path(new, node), _decision(old, was), _decision(new, node))
            for was, node in self.pairs[:most]
        ]


def changes_of(bench: Bench) -> Changes | None:
    """None unless an edit made the run, and its owner can still open the old one."""
    row, new = bench.run.row, bench.run.model
    if row.origin is None:
        return None
    try:
        old = bench.app.runs.open(row.owner, row.origin.run)
    except (NotFound, Forbidden):
        return None
    return Changes(
        bench, old, table_changes(old.model.study, new.study, row.origin.removed), tree_changes(old.model, new)
    )


@router.get("/runs/{run_id}/changes")
def changes_dialog(bench: OpenBench) -> Response:
    return page(bench.request, "data/changes.html", bench=bench, changes=changes_of(bench))


def _path(model: Model, node: int) -> list[str]:
    study, tree = model.study, model.tree
    return [
        condition_sentence(study, tree.nodes[parent]["attribute"], condition_of(study, tree, child), MOST_LABELS)
        for parent, child in pairwise(tree.path(node))
    ]


def _decision(model: Model, node: int) -> str:
    study, record = model.study, model.tree.nodes[node]
    if record["state"] != State.SPLIT:
        return role_text(record["state"], prediction_text(study, record["prediction"]))
    attribute, conditions = int(record["attribute"]), split_conditions(study, record, model.tree.routes)
    branches = " | ".join(condition_text(study, attribute, condition, MOST_LABELS) for condition in conditions)
    return f"{role_text(record['state'], study.attributes[attribute].name)}: {branches}"

"""Several algorithms or settings on a model's very own rows."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from typing import Any

from pydantic import create_model

from engine.data.design import design
from engine.data.task import Task
from engine.errors import Refusal
from engine.evaluation.edits import Edits
from engine.evaluation.procedure import Procedure, ends_alike
from engine.jobs import Job
from engine.model import Model
from engine.settings import Settings, Strength
from engine.tree.differences import first_difference
from engine.tree_model import TreeModel
from engine.validation import Input

MOST_VARIANTS = 4
SHARED = {"target", "columns", "orders", "validation", "test", "seed", "hold_out_by", "partition"}
SHARED |= {"metric", "positive", "cutoff", "costs"}

Variant: type[Input] = create_model(
    "Variant",
    __base__=Input,
    __doc__="Changes to the run's settings, which keep its edits by hand. "
    "With an `algorithm` or `convention`, it starts from that one's defaults and has no edits.",
    **{name: (field.annotation, field) for name, field in Settings.model_fields.items() if name not in SHARED},  # type: ignore[call-overload]
)


@dataclass(frozen=True)
class Difference:
    pruning: bool  # they grow the same tree, and prune it differently
    nodes: list[int]  # in each tree
    steps: list[int]  # at which each decides there


@dataclass(frozen=True)
class ComparedModels:
    finished: list[TreeModel]
    edits: list[Edits]  # that each repeats
    difference: Difference | None
    caveat: str | None  # why the run's own settings do not give its tree
    notes: list[str]  # the caveat is the last

    @property
    def last_step(self) -> int:
        return max(model.step for model in self.finished)

    def at(self, step: int | None) -> list[TreeModel]:
        """All after the same number of steps. One that is done by then waits."""
        return [model if step is None else model.at(min(step, model.step)) for model in self.finished]


@dataclass(frozen=True)
class _Finished:
    model: TreeModel

    @property
    def nbytes(self) -> int:
        return self.model.nbytes + self.model.task.nbytes


Fetch = Callable[[Hashable, Callable[[], Any]], Any]


def compared(run: Model, variants: Sequence[Input], job: Job, fetch: Fetch) -> ComparedModels:
    """`fetch` keeps what is made under a key, for this table. So stepping through a comparison grows nothing."""
    model = run.single("Compare")
    task, roles = model.task, sha256(model.task.roles.tobytes()).digest()
    plans = [_planned(model, variant, number) for number, variant in enumerate(variants, 1)]
    keys = [(roles, settings.model_dump_json(), procedure) for settings, procedure in plans]

    def finish(number: int) -> _Finished:
        settings, procedure = plans[number]
        with job.stage("Growing tree", number, len(plans), task.cells) as inner:
            other = task.with_settings(settings)
            procedure.check(other)
            return _Finished(procedure.carried_out(other, inner))

    finished = [fetch(key, partial(finish, number)).model for number, key in enumerate(keys)]
    difference = finished[0].remembered(("difference", *keys), lambda: _difference(finished))
    edits = [procedure.edits for _, procedure in plans]
    left_out = Edits() if any(edits) else Edits.of(model.tree)
    caveat = _caveat(model, variants, finished)
    without = f"These trees are the algorithms' own, without the {left_out} in this run's tree." if left_out else None
    notes = [note for note in (task.overlap, without, caveat) if note]
    return ComparedModels(finished, edits, difference, caveat, notes)


def _planned(model: TreeModel, variant: Input, number: int) -> tuple[Settings, Procedure]:
    changes = variant.model_dump(exclude_unset=True)
    try:
        settings = _in_force(model.task, changes) if changes else model.task.settings
    except Refusal as refusal:
        raise type(refusal)(f"Tree {number}: {refusal}") from None
    procedure = Procedure.usual(model, settings)
    if _starts_afresh(changes):
        return settings, replace(procedure, edits=Edits())
    if (depth := changes.get("max_depth")) is not None:
        return settings, replace(procedure, edits=procedure.edits.within(depth))
    return settings, procedure


def _starts_afresh(changes: Mapping[str, Any]) -> bool:
    return bool(changes.get("algorithm") or changes.get("convention"))


def _caveat(model: TreeModel, variants: Sequence[Input], finished: list[TreeModel]) -> str | None:
    unchanged = [number for number, variant in enumerate(variants) if not variant.model_fields_set]
    if unchanged and model.step and not ends_alike(finished[unchanged[0]], model):
        why = "is not fully grown" if model.is_growing else "was pruned otherwise than its settings say"
        return f"Tree {unchanged[0] + 1} is not this run's tree, which {why}."
    return None


def _in_force(task: Task, changes: dict[str, Any]) -> Settings:
    if changes.get("ensemble"):
        raise Refusal("Compare is for single trees. Start a run of the ensemble with the same seed, for the same rows.")
    dropped: set[str] = set()
    if _starts_afresh(changes):
        dropped = Variant.model_fields.keys() - {"order"}
    elif changes.keys() & {"pruning", "cp", "ccp_alpha", "cross_validation"}:  # the old strengths would not fit
        dropped = set(Strength.model_fields)
    asked = task.settings.checked(task.settings.model_dump(exclude=dropped) | changes)
    return design(asked, task.table, task.limits, files=task.files)[0]


def _difference(models: list[TreeModel]) -> Difference | None:
    finished = [model.tree for model in models]
    grown = [tree.at(tree.last_grown) for tree in finished]
    for trees in (grown, finished):
        if (nodes := first_difference(trees, models[0].task.parts["train"].attributes)) is not None:
            steps = [int(tree.nodes["step"][node]) for tree, node in zip(trees, nodes, strict=True)]
            return Difference(trees is finished, nodes, steps)
    return None

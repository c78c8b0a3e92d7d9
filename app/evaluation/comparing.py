"""Several algorithms or settings on a run's very own split."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
from pydantic import BaseModel, create_model

from app.errors import Refusal
from app.runs.settings import RunSettings
from app.storage.cache import Cache
from engine.data.task import Task, design
from engine.evaluation.edits import Edits
from engine.evaluation.procedure import Procedure, same_leaves
from engine.jobs import Job
from engine.model import Model
from engine.pruning.plan import after_growth, check_pruners
from engine.settings import Input, Settings, Strength
from engine.tree.codes import Action
from engine.tree.differences import first_difference

MOST_VARIANTS = 4
SHARED = {"dataset", "target", "columns", "orders", "validation", "validation_dataset", "test", "seed"}

Variant: type[BaseModel] = create_model(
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
class Comparison:
    finished: list[Model]
    edits: list[Edits]  # that each repeats
    difference: Difference | None
    notes: list[str]

    @property
    def last_step(self) -> int:
        return max(model.step for model in self.finished)

    def at(self, step: int | None) -> list[Model]:
        """All after the same number of steps. One that is done by then waits."""
        return [model if step is None else model.at(min(step, model.step)) for model in self.finished]


@dataclass(frozen=True)
class _Finished:
    model: Model

    @property
    def nbytes(self) -> int:
        return self.model.nbytes + self.model.task.nbytes


def compared(model: Model, variants: Sequence[BaseModel], cache: Cache, job: Job) -> Comparison:
    """Each variant is finished once and cached, so that stepping through a comparison grows nothing."""
    task, own = model.task, Edits.of(model.tree)
    settings = [_in_force(task, variant, number) for number, variant in enumerate(variants, 1)]
    edits = [_inherited(own, variant.model_dump(exclude_unset=True)) for variant in variants]
    names, finished = [], []
    for number, (one, its) in enumerate(zip(settings, edits, strict=True)):
        name = json.dumps([one.model_dump(mode="json"), its.splits, its.cuts, its.cuts_first], sort_keys=True)
        names.append(sha256(name.encode()).hexdigest())
        key = RunSettings.of(one).dataset, f"compared {names[-1]}"
        kept: _Finished | None = cache.get(key)
        if kept is None or not np.array_equal(kept.model.task.roles, task.roles):
            with job.stage("Growing tree", number, len(settings), task.cells) as inner:
                kept = cache.put(key, _Finished(_finished(task, one, its, inner)))
        finished.append(kept.model)
    difference = finished[0].remembered(("difference", *names), lambda: _difference(finished))
    return Comparison(finished, edits, difference, _notes(model, variants, finished, Edits() if any(edits) else own))


def _starts_afresh(changes: Mapping[str, Any]) -> bool:
    return bool(changes.get("algorithm") or changes.get("convention"))


def _inherited(edits: Edits, changes: Mapping[str, Any]) -> Edits:
    if _starts_afresh(changes):
        return Edits()
    return edits if (depth := changes.get("max_depth")) is None else edits.within(depth)


def _finished(task: Task, settings: Settings, edits: Edits, job: Job) -> Model:
    other = Task(settings, task.table, task.roles, task.validation_table, task.limits)
    pruners = after_growth(settings)
    check_pruners(other, pruners)
    return Procedure(edits, (pruners,)).carried_out(other, job)


def _notes(model: Model, variants: Sequence[BaseModel], finished: list[Model], left_out: Edits) -> list[str]:
    notes = [model.task.overlap] if model.task.overlap else []
    if left_out:
        notes.append(f"These trees are the algorithms' own, without the {left_out} in this run's tree.")
    unchanged = [number for number, variant in enumerate(variants) if not variant.model_fields_set]
    if unchanged and model.step and not same_leaves(finished[unchanged[0]], model):
        why = "is not fully grown" if model.is_growing else "was pruned otherwise than its settings say"
        notes.append(f"Tree {unchanged[0] + 1} is not this run's tree, which {why}.")
    return notes


def _in_force(task: Task, variant: BaseModel, number: int) -> Settings:
    changes = variant.model_dump(exclude_unset=True)
    if not changes:
        return task.settings
    if _starts_afresh(changes):
        base = task.settings.model_dump(include=SHARED | {"order"})
    else:
        base = task.settings.model_dump()
        if changes.keys() & {"pruning", "cp", "ccp_alpha", "cross_validation"}:  # the old strengths would not fit
            base = {name: value for name, value in base.items() if name not in Strength.model_fields}
    try:
        return design(
            RunSettings.model_validate(base | changes),
            task.table,
            task.limits,
            has_validation_table=task.validation_table is not None,
        )[0]
    except Refusal as refusal:
        raise type(refusal)(f"Tree {number}: {refusal}") from None


def _difference(models: list[Model]) -> Difference | None:
    finished = [model.tree for model in models]
    grown = [tree.at(int(np.flatnonzero(tree.steps["action"] <= Action.LEAF)[-1])) for tree in finished]
    for trees in (grown, finished):
        if (nodes := first_difference(trees, models[0].task.parts["train"].attributes)) is not None:
            steps = [int(tree.nodes["step"][node]) for tree, node in zip(trees, nodes, strict=True)]
            return Difference(trees is finished, nodes, steps)
    return None

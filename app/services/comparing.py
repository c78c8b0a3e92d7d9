"""Several algorithms or settings on a run's very own split."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, create_model

from app.errors import Refusal
from app.services.cache import Cache
from app.services.jobs import Job
from app.services.model import Model
from app.services.settings import Input, Settings, Strength
from app.services.stages import stage
from app.services.study import Study, design
from engine.codes import Action
from engine.differences import first_difference
from engine.nodes import plant

MOST_VARIANTS = 4
SHARED = {"dataset", "target", "columns", "orders", "validation", "validation_dataset", "test", "seed"}

Variant: type[BaseModel] = create_model(
    "Variant",
    __base__=Input,
    __doc__="Changes to the run's settings. With an `algorithm` or `convention`, it starts from that one's defaults.",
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
    difference: Difference | None

    @property
    def last_step(self) -> int:
        return max(model.tree.step for model in self.finished)

    def at(self, step: int | None) -> list[Model]:
        """All after the same number of steps. One that is done by then waits."""
        return [model if step is None else model.at(min(step, model.tree.step)) for model in self.finished]


@dataclass(frozen=True)
class _Finished:
    model: Model

    @property
    def nbytes(self) -> int:
        return self.model.nbytes + self.model.study.nbytes


class Comparisons:
    """Each variant is finished once and cached, so that stepping through a comparison grows nothing."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def of(self, study: Study, variants: Sequence[BaseModel], job: Job) -> Comparison:
        settings = [_in_force(study, variant, number) for number, variant in enumerate(variants, 1)]
        finished = []
        for number, one in enumerate(settings):
            key = one.dataset, f"compared {json.dumps(one.model_dump(mode='json'), sort_keys=True)}"
            kept: _Finished | None = self._cache.get(key)
            if kept is None or not np.array_equal(kept.model.study.roles, study.roles):
                with stage(job, study, "Growing tree", number, len(settings)) as inner:
                    other = Study(one, study.table, study.roles, study.validation_table, study.config)
                    kept = self._cache.put(key, _Finished(Model(other, plant(other.training)).stepped(job=inner)))
            finished.append(kept.model)
        rivals = "difference", *(one.model_dump_json() for one in settings)
        return Comparison(finished, finished[0].remembered(rivals, lambda: _difference(finished)))


def _in_force(study: Study, variant: BaseModel, number: int) -> Settings:
    changes = variant.model_dump(exclude_unset=True)
    if not changes:
        return study.settings
    if changes.get("algorithm") or changes.get("convention"):
        base = study.settings.model_dump(include=SHARED | {"order"})
    else:
        base = study.settings.model_dump()
        if changes.keys() & {"pruning", "cp", "ccp_alpha", "cross_validation"}:  # the old strengths would not fit
            base = {name: value for name, value in base.items() if name not in Strength.model_fields}
    try:
        return design(Settings.model_validate(base | changes), study.table, False, study.config)[0]
    except Refusal as refusal:
        raise type(refusal)(f"Tree {number}: {refusal}") from None


def _difference(models: list[Model]) -> Difference | None:
    finished = [model.tree for model in models]
    grown = [tree.at(int(np.flatnonzero(tree.steps["action"] <= Action.LEAF)[-1])) for tree in finished]
    for trees in (grown, finished):
        if (nodes := first_difference(trees, models[0].study.parts["train"].attributes)) is not None:
            steps = [int(tree.nodes["step"][node]) for tree, node in zip(trees, nodes, strict=True)]
            return Difference(trees is finished, nodes, steps)
    return None

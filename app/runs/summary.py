"""What a list says of a run's model. It is stored with every change, so that a list need open no model."""

import math
from typing import TypedDict, TypeGuard

from engine import Ensemble, MetricName, Model, ModelKind, Part, TreeModel


class Summary(TypedDict):
    step: int
    done: bool
    kind: ModelKind
    rounds: int | None  # that an ensemble has completed
    leaves: int
    edited: bool  # by hand
    pruned_by: list[str]
    training_rows: int
    classes: dict[str, float]  # if there are just two, since defaults then follow their rows
    part: Part  # whose rows are scored
    rows: float
    metric: MetricName
    score: float | None
    optimistic: bool


def summary_of(model: Model) -> Summary:
    """Only from figures that the reply to a step needs anyway."""
    task, part = model.task, model.task.judged_on
    commands = model.commands.values() if isinstance(model, TreeModel) else ()
    score = model.measure(part)
    return Summary(
        step=model.step,
        done=model.is_done(),
        kind=model.kind,
        rounds=model.rounds if isinstance(model, Ensemble) else None,
        leaves=model.leaves,
        edited=model.is_edited,
        pruned_by=list({pruner.method: None for command in commands for pruner in command.pruners}),
        training_rows=math.ceil(task.parts["train"].n),
        classes=task.class_counts if len(task.classes) == 2 else {},
        part=part,
        rows=task.parts[part].n,
        metric=task.metric,
        score=None if math.isnan(score) else score,
        optimistic=model.is_optimistic,
    )


def is_summary(stored: object) -> TypeGuard[Summary]:
    """A run stored by 0.1.0 has none, and another version's may have other fields."""
    return isinstance(stored, dict) and stored.keys() == Summary.__required_keys__

"""What a list says of a run's model. It is stored with every change, so that a list need open no model."""

from typing import TypedDict

from engine import Model, Part, Using


class Summary(TypedDict):
    step: int
    done: bool
    kind: Using
    leaves: int
    part: Part  # whose rows are scored
    rows: int
    score: float
    optimistic: bool


def summary_of(model: Model) -> Summary:
    """Only from figures that the reply to a step needs anyway."""
    task, part = model.task, model.task.judged_on
    return Summary(
        step=model.step,
        done=model.is_done(),
        kind=model.kind,
        leaves=model.leaves,
        part=part,
        rows=len(task.parts[part]),
        score=model.scores(part).item(-1),
        optimistic=bool(task.overlap) or model.tuned_on_validation,
    )

"""What a lesson's file holds."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from app.runs.settings import RunSettings
from engine.pruning.plan import Method
from engine.settings import Input

Path = Sequence[str]  # to a node: how the label of each branch on the way begins, such as ["Sunny", "≤"]


class Move(Input):
    """One of: so many steps, or all; a split of the root by hand; a pruner's cuts."""

    steps: int | Literal["all"] | None = None
    split: str | None = None
    threshold: float | None = None
    prune: Method | None = None


class Stage(Input):
    title: str
    text: str
    question: str = ""  # the next stage answers it
    run: str
    do: Sequence[Move] = ()  # from an undecided root
    node: Path = ()
    attribute: str | None = None
    query: dict[str, str | int] = Field({})
    checks: Sequence[str] = ()  # what the text claims, as expressions that a test evaluates


class Lesson(Input):
    id: str
    title: str
    summary: str
    runs: dict[str, RunSettings]
    stages: list[Stage] = Field(alias="stage", min_length=1)

"""The lessons, as their files hold them."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Literal

from pydantic import Field

from app.errors import NotFound
from app.runs.settings import RunSettings
from engine import Input, Method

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


LESSONS = {
    (key := name.removesuffix(".toml").partition("-")[2]): Lesson.model_validate(
        {"id": key} | tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))
    )
    for name in sorted(file.name for file in files(__package__).iterdir() if file.name.endswith(".toml"))
}


def lesson_named(key: str) -> Lesson:
    if key not in LESSONS:
        raise NotFound(f"There is no such lesson. The lessons are {', '.join(LESSONS)}.")
    return LESSONS[key]

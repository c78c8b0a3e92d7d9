"""The lessons, as their files hold them."""

import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any, Literal, get_args

from pydantic import Field, field_validator

from app.datasets.examples import EXAMPLES
from app.errors import NotFound
from app.runs.settings import RunSettings
from engine import Input

Path = Sequence[str]  # to a node: how the label of each branch on the way begins, such as ["Sunny", "≤"]
Region = Literal["tree", "timeline", "beside", "inspector"]
OfDecision = Literal["candidates", "cutting", "topic"]  # parts of the Decision view; like regions, by their ids


class Move(Input):
    """One of: so many steps, or all; whole trees; a split of the root by hand; a pruner's cuts; the best round."""

    steps: int | Literal["all"] | None = None
    trees: int | None = None
    split: str | None = None
    threshold: float | None = None
    prune: str | None = None  # a key of PRUNERS
    keep: bool = False


class Stage(Input):
    title: str
    text: str
    question: str = ""  # the next stage answers it
    run: str
    do: Sequence[Move] = ()  # from an undecided root
    node: Path | None = None  # in the newest tree; by default the root or, in an ensemble, the last step
    attribute: str | None = None
    query: dict[str, str | int] = Field({})
    look: Region | OfDecision = "tree"  # what the text is mainly about, which a phone puts next to it
    arrow: bool = False  # whether the score shows its change since the stage before, which this one must go on from
    checks: Sequence[str] = ()  # what the text claims, as expressions that a test evaluates

    @property
    def region(self) -> str:
        return self.look if self.look in get_args(Region) else "decision"


class Lesson(Input):
    id: str
    title: str
    summary: str
    runs: dict[str, RunSettings]
    stages: list[Stage] = Field(alias="stage", min_length=1)

    @field_validator("runs", mode="before")
    @classmethod
    def _with_examples(cls, runs: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        """A run `as_published` starts from its example's own settings."""
        return {
            name: EXAMPLES[run["dataset"]].settings | run if run.pop("as_published", False) else run
            for name, run in runs.items()
        }


def _lessons() -> Iterator[Lesson]:
    """From the files N-id.toml, by N."""
    found = [file for file in files(__package__).iterdir() if file.name.endswith(".toml")]
    for file in sorted(found, key=lambda file: (file.name.find("-"), file.name)):  # a shorter number is a smaller one
        key = file.name.removesuffix(".toml").partition("-")[2]
        yield Lesson.model_validate({"id": key} | tomllib.loads(file.read_text("utf-8")))


LESSONS = {lesson.id: lesson for lesson in _lessons()}


def lesson_named(key: str) -> Lesson:
    if key not in LESSONS:
        raise NotFound(f"There is no such lesson. The lessons are {', '.join(LESSONS)}.")
    return LESSONS[key]

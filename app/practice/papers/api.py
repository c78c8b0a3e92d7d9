"""Routes that give variants of an assignment, or of an open exercise, with their keys."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Path, Query, Response
from pydantic import Field

from app.errors import NotFound
from app.practice.exercises import SEEDS, Exercise, ExerciseParameters
from app.practice.generating import exercise, secret_exercise
from app.practice.homework.service import Homework, kind_of
from app.practice.paper import Paper
from app.practice.papers import latex, moodle
from app.runs.services import App
from app.web import Caller, WhileConnected
from app.web.downloads import download
from app.web.jobs import SMALL_CELLS
from engine import Job

router = APIRouter(tags=["Practice"])

VARIANTS, MOST_VARIANTS = 10, 200


class Format(NamedTuple):
    suffix: str
    media_type: str
    write: Callable[[str, Iterable[Paper]], str]  # of a title and the variants


FORMATS = {
    "moodle": Format(".xml", "application/xml", moodle.write),
    "latex": Format(".tex", "text/x-tex", latex.write),
}

FormatName = Annotated[str, Path(alias="format", json_schema_extra={"enum": list(FORMATS)})]
Variants = Annotated[int, Field(ge=1, le=MOST_VARIANTS, description="How many, each with a table of its own.")]


class ExerciseVariants(ExerciseParameters):
    variants: Variants = VARIANTS


@router.get("/assignments/{assignment_id}/export/{format}", response_class=Response)
async def export_assignment(
    app: App, caller: Caller, wait: WhileConnected, assignment_id: str, name: FormatName, variants: Variants = VARIANTS
) -> Response:
    """For the lecturer only. A variant is the same in both formats and every time, and is no student's table."""

    def written(job: Job) -> Response:
        row = Homework(app).assignment(caller.owner, assignment_id)
        return _file(
            name, row.title, variants, lambda at: secret_exercise(kind_of(row), f"{row.secret} variant {at}"), job
        )

    return await wait(written)


@router.get("/exercises/export/{format}", response_class=Response)
async def export_exercises(
    wait: WhileConnected, name: FormatName, asked: Annotated[ExerciseVariants, Query()]
) -> Response:
    """The exercise with this seed, and those that follow it. Anyone can open their keys."""

    def variant(at: int) -> Exercise:
        return exercise(
            ExerciseParameters(**asked.model_dump(exclude={"seed", "variants"}), seed=(asked.seed + at) % SEEDS)
        )

    return await wait(lambda job: _file(name, asked.summary, asked.variants, variant, job))


def _file(name: str, title: str, count: int, variant: Callable[[int], Exercise], job: Job) -> Response:
    def papers() -> Iterator[Paper]:
        for at in range(count):
            job.report("Writing the variants", at / count)
            yield Paper(variant(at))

    if not (chosen := FORMATS.get(name)):
        raise NotFound(f"There is no such export format. Use one of {', '.join(FORMATS)}.")
    with job.turn(SMALL_CELLS):
        return download(chosen.write(title, papers()), title, chosen.suffix, chosen.media_type)

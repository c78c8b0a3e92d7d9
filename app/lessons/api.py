"""Routes for lessons."""

from urllib.parse import urlencode

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from app.lessons.content import LESSONS, lesson_named
from app.lessons.staging import Staged, staged
from app.runs.schemas import OwnerKey, Run
from app.runs.services import App
from app.runs.settings import RunSettings
from app.web import Caller, path_for

router = APIRouter(prefix="/lessons", tags=["Lessons"])


class Summary(BaseModel):
    id: str = Field(examples=["entropy"])
    title: str
    summary: str


class Lessons(BaseModel):
    lessons: list[Summary]


class Stage(BaseModel):
    number: int = Field(description="From 1.")
    title: str
    text: str
    question: str | None = Field(description="The next stage answers it.")
    settings: RunSettings
    node: int = Field(description="The node to look at; in an ensemble, of the newest tree.")

    @classmethod
    def of(cls, shown: Staged) -> "Stage":
        return cls(
            number=shown.number,
            title=shown.stage.title,
            text=shown.text,
            question=shown.question or None,
            settings=RunSettings.of(shown.model.task.settings),
            node=int(shown.query.get("node", 0)),
        )


class Lesson(Summary):
    stages: list[Stage]


class Entered(BaseModel):
    stage: Stage
    run: Run
    page: str = Field(description="The path of the workbench at this stage.")
    owner_key: OwnerKey = None


@router.get("")
def list_lessons() -> Lessons:
    """In teaching order."""
    return Lessons(lessons=[Summary(id=key, title=one.title, summary=one.summary) for key, one in LESSONS.items()])


@router.get("/{lesson}")
def get_lesson(lesson: str) -> Lesson:
    found = lesson_named(lesson)
    stages = [Stage.of(staged(lesson, number + 1)) for number in range(len(found.stages))]
    return Lesson(id=found.id, title=found.title, summary=found.summary, stages=stages)


@router.post("/{lesson}/stages/{number}")
def enter_stage(request: Request, app: App, caller: Caller, lesson: str, number: int) -> Entered:
    """Set a run of your own to this stage. Stages with the same settings use the same run."""
    shown = staged(lesson, number)
    run = shown.enter(app, caller.ensure())
    page = f"{path_for(request, 'workbench', run_id=run.row.id)}?{urlencode(shown.query)}"
    return Entered(stage=Stage.of(shown), run=Run.of(run), page=page, owner_key=caller.new_key)

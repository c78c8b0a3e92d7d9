"""Routes for assignments and attempts."""

import codecs
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from app.practice.exercises import ExerciseKind
from app.practice.homework.marks import Gradebook, Slip
from app.practice.homework.service import Attempt, Homework, NewAssignment, Version, kind_of
from app.practice.paper import PaperMark, PaperQuestion
from app.runs.schemas import OwnerKey
from app.runs.services import App, Services
from app.storage.homework import AssignmentRow
from app.web import Caller
from app.web.addresses import public_url
from app.web.downloads import download
from engine import Input, NodeEntry, nodes_of

router = APIRouter(tags=["Homework"])

IF_ANY = Field(exclude_if=lambda value: value is None)


def student_link(request: Request, app: Services, assignment_id: str) -> str:
    path = request.app.url_path_for("homework_page", assignment_id=assignment_id)
    return f"{public_url(request, app.config).base}{path}"


class Assignment(BaseModel):
    id: str
    url: str = Field(description="The link for students.")
    title: str
    parameters: ExerciseKind
    released: bool
    started: int
    submitted: int
    owner_key: OwnerKey = None

    @staticmethod
    def fields_of(request: Request, app: Services, row: AssignmentRow, started: int, submitted: int) -> dict[str, Any]:
        about = {"id": row.id, "url": student_link(request, app, row.id), "title": row.title}
        return about | {
            "parameters": kind_of(row),
            "released": bool(row.released),
            "started": started,
            "submitted": submitted,
        }


class AssignmentList(BaseModel):
    assignments: list[Assignment]


class AttemptLine(BaseModel):
    id: str
    student: str
    submitted_at: datetime | None
    mark: int | None = Field(description="Null until it is handed in, or the assignment is released.")
    out_of: int | None


class MarkedAssignment(Assignment):
    attempts: list[AttemptLine]
    slips: list[Slip] = Field(description="The commonest first.")

    @classmethod
    def of(cls, request: Request, app: Services, book: Gradebook) -> "MarkedAssignment":
        attempts = [
            AttemptLine(
                id=row.id,
                student=row.student,
                submitted_at=row.submitted,
                mark=marks.mark if marks else None,
                out_of=marks.out_of if marks else None,
            )
            for row, marks in book.lines
        ]
        about = cls.fields_of(request, app, book.assignment, len(attempts), book.submitted)
        return cls(**about, attempts=attempts, slips=book.slips)


class Student(Input):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    student: str = Field(description="A name or number. Case and spacing make no difference.")
    code: str = Field("", max_length=100, description="To go on with an attempt that another key started.")


class Answers(Input):
    answers: dict[str, str | float | None] = Field(
        max_length=1000, description="All of them, by the questions' keys. As text, 0.250 keeps its three decimals."
    )


class Draft(Answers):
    version: Version = Field(None, description="Raise it with each draft, so that a late one is refused.")


class Table(BaseModel):
    name: str
    columns: list[str]
    rows: list[list[str]]
    new_rows: list[list[str]] = Field(description="Validation rows, or rows to classify.")


class ShownTable(BaseModel):
    caption: str
    head: list[str]
    rows: list[list[str]]


class Receipt(BaseModel):
    """The marks are left out until they are released."""

    submitted: bool
    mark: Annotated[int | None, IF_ANY] = None
    out_of: Annotated[int | None, IF_ANY] = None
    marks: Annotated[dict[str, PaperMark] | None, IF_ANY] = None

    @staticmethod
    def fields_of(attempt: Attempt) -> dict[str, Any]:
        return {"submitted": bool(attempt.row.submitted), **dict(attempt.marks or ())}


class StudentPaper(Receipt):
    id: str
    student: str
    code: str = Field(description="With the name, it moves the attempt to another key.")
    instructions: list[str]
    table: Table
    shown: list[ShownTable] = Field(description="The tables as the page has them, such as with AdaBoost's weights.")
    tree: list[NodeEntry] = Field(description="The nodes of a tree that is given.")
    questions: list[PaperQuestion]
    answers: dict[str, str | float]
    version: int
    owner_key: OwnerKey = None

    @classmethod
    def of(cls, attempt: Attempt, owner_key: str | None = None) -> "StudentPaper":
        row, paper = attempt.row, attempt.paper
        return cls(
            id=row.id,
            student=row.student,
            code=attempt.code,
            instructions=paper.instructions,
            table=Table.model_validate(attempt.exercise, from_attributes=True),
            shown=[ShownTable.model_validate(grid, from_attributes=True) for grid in paper.tables],
            tree=nodes_of(paper.tree)["nodes"] if paper.tree else [],
            questions=paper.questions,
            answers=row.answers,
            version=row.version,
            owner_key=owner_key,
            **cls.fields_of(attempt) | {"out_of": paper.out_of},
        )


@router.post("/assignments", status_code=201)
def create_assignment(request: Request, app: App, caller: Caller, asked: NewAssignment) -> Assignment:
    """Each student who opens its `url` gets an exercise of this kind."""
    row = Homework(app).assign(caller.ensure(), asked)
    return Assignment(**Assignment.fields_of(request, app, row, 0, 0), owner_key=caller.new_key)


@router.get("/assignments")
def list_assignments(request: Request, app: App, caller: Caller) -> AssignmentList:
    """The caller's own, newest first."""
    own = app.store.assignments.owned_by(caller.owner) if caller.owner else []
    return AssignmentList(assignments=[Assignment(**Assignment.fields_of(request, app, *each)) for each in own])


@router.get("/assignments/{assignment_id}")
def get_assignment(request: Request, app: App, caller: Caller, assignment_id: str) -> MarkedAssignment:
    """For its lecturer."""
    return MarkedAssignment.of(request, app, Homework(app).gradebook(caller.owner, assignment_id))


@router.delete("/assignments/{assignment_id}", status_code=204)
def delete_assignment(app: App, caller: Caller, assignment_id: str) -> None:
    """With every student's work and marks."""
    Homework(app).delete(caller.owner, assignment_id)


@router.post("/assignments/{assignment_id}/release")
def release_assignment(request: Request, app: App, caller: Caller, assignment_id: str) -> MarkedAssignment:
    """Close it, mark the drafts as they stand, and open each student's marks and key to them."""
    return MarkedAssignment.of(request, app, Homework(app).release(caller.owner, assignment_id))


@router.get(
    "/assignments/{assignment_id}/marks", responses={200: {"content": {"text/csv": {}}}}, response_class=Response
)
def get_marks(app: App, caller: Caller, assignment_id: str) -> Response:
    """For its lecturer: CSV with `student`, `mark`, `out_of` and `handed_in`."""
    book = Homework(app).gradebook(caller.owner, assignment_id)
    plain = book.csv.removeprefix(codecs.BOM_UTF8)  # a program would take it for part of the first column's name
    return download(plain, f"{book.assignment.title} marks", ".csv", "text/csv")


@router.post("/assignments/{assignment_id}/attempts", status_code=201)
def start_attempt(app: App, caller: Caller, assignment_id: str, asked: Student) -> StudentPaper:
    """The same key and name give the same attempt again."""
    return StudentPaper.of(
        Homework(app).start(caller.ensure(), assignment_id, asked.student, asked.code), caller.new_key
    )


@router.get("/attempts/{attempt_id}")
def get_attempt(app: App, caller: Caller, attempt_id: str) -> StudentPaper:
    """For its student or its lecturer."""
    return StudentPaper.of(Homework(app).attempt(caller.owner, attempt_id, or_lecturer=True))


@router.delete("/attempts/{attempt_id}", status_code=204)
def delete_attempt(app: App, caller: Caller, attempt_id: str) -> None:
    """For its lecturer. The name can then be used again."""
    Homework(app).remove(caller.owner, attempt_id)


@router.put("/attempts/{attempt_id}/draft", status_code=204)
def save_draft(app: App, caller: Caller, attempt_id: str, draft: Draft) -> None:
    """In place of the last one."""
    homework = Homework(app)
    homework.save(homework.attempt(caller.owner, attempt_id), draft.answers, draft.version)


@router.post("/attempts/{attempt_id}/answers")
def submit_answers(app: App, caller: Caller, attempt_id: str, given: Answers) -> Receipt:
    """Hand in, once. The same answers may be sent again, as when a reply is lost."""
    homework = Homework(app)
    return Receipt(**Receipt.fields_of(homework.submit(homework.attempt(caller.owner, attempt_id), given.answers)))


@router.get("/attempts/{attempt_id}/key")
def get_attempt_key(app: App, caller: Caller, attempt_id: str) -> Answers:
    """For its lecturer, and for its student after the release."""
    return Answers(answers=dict(Homework(app).attempt(caller.owner, attempt_id, or_lecturer=True).key))

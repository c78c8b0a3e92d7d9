"""The student's pages: giving a name, answering, handing in, and the marks."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Request, Response

from app.errors import Conflict, NotFound, Refusal, status_of
from app.practice.homework.service import LONGEST_ANSWER, LONGEST_NAME, Answers, Attempt, Homework, Version
from app.runs.services import App, Services
from app.web import Caller, path_for
from app.web.caller import Credentials
from app.web.rendering import page, redirect

router = APIRouter()

Text = Annotated[str, Form()]


async def _typed(request: Request) -> Answers:
    return {key: value for key, value in (await request.form()).items() if isinstance(value, str)}


Typed = Annotated[Answers, Depends(_typed)]


@router.get("/homework/{assignment_id}")
def homework_page(request: Request, app: App, caller: Caller, assignment_id: str) -> Response:
    return _start_page(request, app, caller, assignment_id)


@router.post("/homework/{assignment_id}")
def start_homework(
    request: Request, app: App, caller: Caller, assignment_id: str, student: Text = "", code: Text = ""
) -> Response:
    try:
        if caller.owner is None:  # the paper would be out of reach as soon as it was made
            raise Refusal("Your paper is kept with a cookie. Allow cookies for this site, and try again.")
        return _to(request, "attempt_page", Homework(app).start(caller.owner, assignment_id, student, code).row.id)
    except Refusal as refusal:
        return _start_page(request, app, caller, assignment_id, refusal, student)


@router.get("/attempts/{attempt_id}")
def attempt_page(request: Request, app: App, caller: Caller, attempt_id: str) -> Response:
    try:
        return _paper_page(request, Homework(app).attempt(caller.owner, attempt_id))
    except NotFound:
        if (row := app.store.attempts.get(attempt_id)) is None:
            raise
    elsewhere = NotFound("That paper is not open in this browser. To go on with it here, give its name and its code.")
    return _start_page(request, app, caller, row.assignment, elsewhere)


@router.post("/attempts/{attempt_id}")
def save_answers(
    request: Request,
    app: App,
    caller: Caller,
    attempt_id: str,
    answers: Typed,
    version: Annotated[Version, Query()] = None,
    finish: bool = False,
) -> Response:
    """Without JavaScript. A refusal keeps what was typed."""
    homework = Homework(app)
    attempt = homework.attempt(caller.owner, attempt_id)
    try:
        homework.save(attempt, answers, version)
    except Refusal as refusal:
        return _paper_page(request, attempt, refusal, answers)
    return _to(request, "hand_in_page" if finish else "attempt_page", attempt_id)


@router.get("/attempts/{attempt_id}/hand-in")
def hand_in_page(request: Request, app: App, caller: Caller, attempt_id: str) -> Response:
    attempt = Homework(app).attempt(caller.owner, attempt_id)
    if not attempt.is_open:
        return _to(request, "attempt_page", attempt_id)
    return page(request, "homework/hand_in.html", attempt=attempt)


@router.post("/attempts/{attempt_id}/hand-in")
def hand_in_answers(request: Request, app: App, caller: Caller, attempt_id: str, answers: Typed) -> Response:
    """The form carries the answers, so what is handed in is what the student has just seen."""
    homework = Homework(app)
    try:
        homework.submit(homework.attempt(caller.owner, attempt_id), answers)
    except Conflict as refusal:
        return _paper_page(request, homework.attempt(caller.owner, attempt_id), refusal)
    return _to(request, "attempt_page", attempt_id)


@router.get("/attempts/{attempt_id}/sign-out")
def sign_out_dialog(request: Request, app: App, caller: Caller, attempt_id: str) -> Response:
    return page(request, "homework/sign_out.html", attempt=Homework(app).attempt(caller.owner, attempt_id))


@router.post("/attempts/{attempt_id}/sign-out")
def sign_out(request: Request, app: App, caller: Caller, attempt_id: str) -> Response:
    homework = Homework(app)
    homework.sign_out(attempt := homework.attempt(caller.owner, attempt_id))
    return redirect(request, path_for(request, "homework_page", assignment_id=attempt.assignment.id))


def _start_page(
    request: Request,
    app: Services,
    caller: Credentials,
    assignment_id: str,
    refusal: Refusal | None = None,
    student: str = "",
) -> Response:
    """It gives the cookie, so that a start which is repeated comes with the same key."""
    assignment, owner = app.store.assignments.get(assignment_id), caller.ensure()
    return page(
        request,
        "homework/start.html",
        status_of(refusal) if refusal else 200,
        assignment=assignment,
        is_lecturer=assignment.owner == owner,
        own=[row for row, its in app.store.attempts.owned_by(owner) if its.id == assignment.id],
        refusal=refusal,
        asks_code=isinstance(refusal, Conflict | NotFound),
        student=student[:LONGEST_NAME],
        longest=LONGEST_NAME,
    )


def _paper_page(
    request: Request, attempt: Attempt, refusal: Refusal | None = None, unsaved: Answers | None = None
) -> Response:
    return page(
        request,
        "homework/paper.html" if attempt.is_open else "homework/receipt.html",
        status_of(refusal) if refusal else 200,
        attempt=attempt,
        answers=attempt.row.answers if unsaved is None else unsaved,
        refusal=refusal,
        longest=LONGEST_ANSWER,
    )


def _to(request: Request, route: str, attempt_id: str) -> Response:
    return redirect(request, path_for(request, route, attempt_id=attempt_id))

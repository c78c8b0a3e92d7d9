"""The lecturer's pages: setting an assignment, its marks, and each student's paper."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import ConfigDict

from app.practice.generating import secret_exercise
from app.practice.homework.api import student_link
from app.practice.homework.service import LONGEST_NAME, Homework, NewAssignment, kind_of
from app.practice.paper import Paper
from app.runs.services import App
from app.web import Caller, path_for
from app.web.addresses import public_url
from app.web.downloads import download
from app.web.rendering import page, redirect

router = APIRouter()


class AssignmentForm(NewAssignment):
    model_config = ConfigDict(extra="ignore")

    title: str = ""


@router.get("/assignments/new")
def new_assignment(request: Request, caller: Caller, asked: Annotated[AssignmentForm, Query()]) -> Response:
    """With a sample paper and its key. No student gets that one."""
    caller.ensure()  # so that an assignment whose reply is lost is still found under My data and runs
    sample = Paper(secret_exercise(asked.kind, "sample"))
    return page(request, "homework/new.html", asked=asked, paper=sample, longest=LONGEST_NAME)


@router.post("/assignments")
def set_assignment(request: Request, app: App, caller: Caller, asked: Annotated[AssignmentForm, Form()]) -> Response:
    return _to_gradebook(request, Homework(app).assign(caller.ensure(), asked).id)


@router.get("/assignments/{assignment_id}")
def assignment_page(request: Request, app: App, caller: Caller, assignment_id: str) -> Response:
    if app.store.assignments.get(assignment_id).owner != caller.owner:  # this address was given out by mistake
        return redirect(request, path_for(request, "homework_page", assignment_id=assignment_id))
    book = Homework(app).gradebook(caller.owner, assignment_id)
    caller.ensure()  # which renews the cookie that all these marks depend on
    link = {"link": student_link(request, app, assignment_id), "local_only": public_url(request, app.config).local_only}
    return page(request, "homework/assignment.html", book=book, kind=kind_of(book.assignment), **link)


@router.get("/assignments/{assignment_id}/marks")
def download_marks(app: App, caller: Caller, assignment_id: str) -> Response:
    book = Homework(app).gradebook(caller.owner, assignment_id)
    return download(book.csv, f"{book.assignment.title} marks", ".csv", "text/csv")


@router.get("/assignments/{assignment_id}/confirm/{verb}")
def assignment_dialog(
    request: Request, app: App, caller: Caller, assignment_id: str, verb: Literal["release", "delete"]
) -> Response:
    return page(request, f"homework/{verb}.html", book=Homework(app).gradebook(caller.owner, assignment_id))


@router.post("/assignments/{assignment_id}/release")
def release_marks(request: Request, app: App, caller: Caller, assignment_id: str) -> Response:
    Homework(app).release(caller.owner, assignment_id)
    return _to_gradebook(request, assignment_id)


@router.post("/assignments/{assignment_id}/delete")
def discard_assignment(request: Request, app: App, caller: Caller, assignment_id: str) -> Response:
    Homework(app).delete(caller.owner, assignment_id)
    return redirect(request, path_for(request, "mine"))


@router.get("/attempts/{attempt_id}/marked")
def inspect_attempt(request: Request, app: App, caller: Caller, attempt_id: str) -> Response:
    return page(request, "homework/inspect.html", attempt=Homework(app).inspect(caller.owner, attempt_id))


@router.get("/attempts/{attempt_id}/remove")
def remove_attempt_dialog(request: Request, app: App, caller: Caller, attempt_id: str) -> Response:
    return page(request, "homework/remove.html", attempt=Homework(app).inspect(caller.owner, attempt_id))


@router.post("/attempts/{attempt_id}/remove")
def remove_attempt(request: Request, app: App, caller: Caller, attempt_id: str) -> Response:
    return _to_gradebook(request, Homework(app).remove(caller.owner, attempt_id).id)


def _to_gradebook(request: Request, assignment_id: str) -> Response:
    return redirect(request, path_for(request, "assignment_page", assignment_id=assignment_id))

"""The plain kinds of reply: a page, a redirect, a refusal."""

from functools import partial

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from app.web import path_for
from app.web.problems import Problem
from app.web.templating import templates


def is_htmx(request: Request) -> bool:
    return "hx-request" in request.headers


def render(request: Request, template: str, /, **context: object) -> str:
    """Every template gets `request`, `htmx` and `path_for(route, **parameters)`."""
    shared = {"request": request, "htmx": is_htmx(request), "path_for": partial(path_for, request)}
    return templates.get_template(template).render(shared | context)


def page(request: Request, template: str, status: int = 200, /, **context: object) -> HTMLResponse:
    """A whole page, a dialog or a fragment: the template decides."""
    return HTMLResponse(render(request, template, **context), status)


def redirect(request: Request, url: str) -> Response:
    """To another whole page."""
    return Response(headers={"hx-redirect": url}) if is_htmx(request) else RedirectResponse(url, 303)


def to_workbench(request: Request, run_id: str) -> Response:
    return redirect(request, path_for(request, "workbench", run_id=run_id))


def problem_page(request: Request, problem: Problem) -> Response:
    """Under htmx the message appears in the open dialog or over the page, and all else stays as it is."""
    response = page(request, "problem.html", problem.status, problem=problem)
    if is_htmx(request):
        response.headers.update(
            {"hx-retarget": "dialog[open] .problem-slot, #notice", "hx-reswap": "innerHTML", "hx-push-url": "false"}
        )
    return response

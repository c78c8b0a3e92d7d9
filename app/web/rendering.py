"""The plain kinds of reply: a page and a redirect."""

from functools import partial

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from app.web.links import path_for
from app.web.templating import rendered


def is_htmx(request: Request) -> bool:
    return "hx-request" in request.headers


def render(request: Request, template: str, /, **context: object) -> str:
    """Every template gets `request`, `htmx` and `path_for(route, **parameters)`."""
    shared = {"request": request, "htmx": is_htmx(request), "path_for": partial(path_for, request)}
    return rendered(template, shared | context)


def page(request: Request, template: str, status: int = 200, /, **context: object) -> HTMLResponse:
    """A whole page, a dialog or a fragment: the template decides."""
    return HTMLResponse(render(request, template, **context), status)


def redirect(request: Request, url: str) -> Response:
    """To another whole page."""
    return Response(headers={"hx-redirect": url}) if is_htmx(request) else RedirectResponse(url, 303)


def to_workbench(request: Request, run_id: str) -> Response:
    return redirect(request, path_for(request, "workbench", run_id=run_id))

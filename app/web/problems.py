"""Every failure becomes a Problem: RFC 9457 JSON under /api, and a page anywhere else."""

import errno
import logging
import traceback
from collections.abc import Mapping
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Send

from app.errors import Refusal, status_of
from app.web.links import is_under
from app.web.middleware import HttpMiddleware
from app.web.rendering import is_htmx, page
from app.web.validation import explain

log = logging.getLogger("treestep")

PROBLEM_JSON = "application/problem+json"
RETRY_AFTER = {"retry-after": "5"}


class Problem(BaseModel):
    """Why a request was refused (RFC 9457)."""

    type: str = "about:blank"
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(description="The cause, and what to do.", examples=["This run has been deleted."])


def reply(request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    detail = detail.encode(errors="replace").decode()  # it may quote a lone surrogate, which UTF-8 cannot hold
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    if is_api(request):
        response = Response(problem.model_dump_json(), status, media_type=PROBLEM_JSON)
    else:
        response = _problem_page(Request({**request.scope, "root_path": _root_path(request)}), problem)
    response.headers.update(headers or {})
    if status in (429, 503):
        response.headers.update(RETRY_AFTER)
    return response


def is_api(request: Request) -> bool:
    return is_under(request.scope["path"], _root_path(request) + "/api")


def _root_path(request: Request) -> str:
    """A mount, such as the static files', has added its own path to `root_path`."""
    return str(request.scope.get("app_root_path", request.scope["root_path"]))


def _problem_page(request: Request, problem: Problem) -> Response:
    """Under htmx the message appears in the open dialog or over the page, and all else stays as it is."""
    response = page(request, "problem.html", problem.status, problem=problem)
    if is_htmx(request):
        response.headers.update(
            {"hx-retarget": "dialog[open] .problem-slot, #notice", "hx-reswap": "innerHTML", "hx-push-url": "false"}
        )
    return response


async def invalid_request(request: Request, error: RequestValidationError) -> Response:
    return reply(request, 422, explain(error.errors(), request.scope.get("route")))


async def http_error(request: Request, error: HTTPException) -> Response:
    if isinstance(error.__cause__, OSError) and error.__cause__.errno == errno.ENOSPC:  # while spooling an upload
        return reply(request, 503, "The server's disk is full. Ask whoever runs the server to free some space.")
    detail = {
        404: "There is nothing at this address. Check it for a slip or a missing part.",
        405: f"This address does not take {request.method}. Use {(error.headers or {}).get('Allow', 'GET')}.",
    }.get(error.status_code, error.detail)
    return reply(request, error.status_code, detail, error.headers)


class Problems(HttpMiddleware):
    """Answers the refusals of routes and guards, and logs faults."""

    def __init__(self, app: ASGIApp, debug: bool) -> None:
        super().__init__(app)
        self.debug = debug

    async def handle(self, request: Request, receive: Receive, send: Send) -> None:
        started = False

        async def send_and_note(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            return await self.app(request.scope, receive, send_and_note)
        except ClientDisconnect:
            return None
        except Refusal as refusal:
            hints = getattr(refusal, "__notes__", ()) if is_api(request) else ()
            status, detail = status_of(refusal), " ".join([str(refusal), *hints])
        except Exception as fault:
            log_fault(fault, "a request", self.debug)
            status, detail = 500, "Treestep met a fault of its own. Try again, and report it if it happens again."
        if not started:  # otherwise the server drops the connection, which shows that the reply is incomplete
            await reply(request, status, detail)(request.scope, receive, send)
        return None


def log_fault(fault: BaseException, where: str, debug: bool) -> None:
    if debug:
        log.error("Fault in %s", where, exc_info=fault)
        return
    while isinstance(fault, BaseExceptionGroup):
        fault = fault.exceptions[0]
    log.error(
        "Fault in %s\n%s%s (its message may quote users' data; TREESTEP_DEBUG=true shows it)",
        where,
        "".join(traceback.format_tb(fault.__traceback__)),
        type(fault).__name__,
    )

"""Work runs on a thread for as long as its client waits for it.

A page's progress travels in the reply itself, and Stop hangs up, so any replica can serve it.
"""

import asyncio
import contextvars
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from fastapi.responses import Response, StreamingResponse
from starlette.requests import ClientDisconnect

from app.errors import Refusal, status_of
from app.web import problems
from app.web.jobs import RequestJob, current_job, lane
from app.web.rendering import is_htmx
from engine import Job

Result = TypeVar("Result")

QUICK_SECONDS = 0.4  # work that ends sooner shows no progress
REPORT_SECONDS, WAITING_REPORT_SECONDS = 0.2, 1  # a whole class may be waiting


def _start(job: RequestJob, work: Callable[[Job], Result]) -> "asyncio.Future[Result]":
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()
    outcome: asyncio.Future[Result] = loop.create_future()

    def fail(fault: BaseException) -> None:
        if not job.stopped:  # or nobody is left to hear of it
            outcome.set_exception(fault)

    def run() -> None:
        with suppress(RuntimeError):  # the loop has closed
            try:
                result = context.run(work, job)
            except BaseException as fault:
                loop.call_soon_threadsafe(fail, fault)
            else:
                loop.call_soon_threadsafe(outcome.set_result, result)

    lane.submit(job, run)
    return outcome


async def _ends_within(seconds: float, outcome: "asyncio.Future[Result]") -> bool:
    await asyncio.wait([outcome], timeout=seconds)
    return outcome.done()


class Waiter:
    """Gives the result of some work, or stops it if the client hangs up."""

    def __init__(self, request: Request) -> None:
        self._request = request

    async def __call__(self, work: Callable[[Job], Result]) -> Result:
        outcome = _start(current_job(), work)
        if not await _ends_within(REPORT_SECONDS, outcome):
            hang_up: asyncio.Future[Any] = asyncio.ensure_future(self._hang_up())
            try:
                await asyncio.wait([outcome, hang_up], return_when=asyncio.FIRST_COMPLETED)
            finally:
                hang_up.cancel()
            if not outcome.done():
                raise ClientDisconnect  # a request's end stops its job
        return outcome.result()

    async def _hang_up(self) -> None:
        while (await self._request.receive())["type"] != "http.disconnect":
            pass


async def _waiter(request: Request) -> Waiter:  # async, or FastAPI would call it in a thread
    return Waiter(request)


WhileConnected = Annotated[Waiter, Depends(_waiter)]


async def with_progress(request: Request, work: Callable[[Job], Response]) -> Response:
    """The reply that `work` makes. If that takes a while, htmx gets JSON lines: its progress, then the reply."""
    if not is_htmx(request):
        return await Waiter(request)(work)
    job = current_job()
    outcome = _start(job, work)
    while not await _ends_within(QUICK_SECONDS, outcome):
        if not job.is_click:  # a stream for each click that is merely late would add to the overload
            return StreamingResponse(_lines(request, job, outcome), media_type="application/x-ndjson")
    return outcome.result()


async def _lines(request: Request, job: RequestJob, outcome: "asyncio.Future[Response]") -> AsyncIterator[str]:
    while not outcome.done():
        ahead = job.ahead
        progress = {"doing": f"Waiting for its turn: {ahead} ahead", "share": None} if ahead else asdict(job.progress)
        yield json.dumps(progress) + "\n"
        await _ends_within(WAITING_REPORT_SECONDS if ahead else REPORT_SECONDS, outcome)
    try:
        reply = outcome.result()
    except Refusal as refusal:
        reply = problems.reply(request, status_of(refusal), str(refusal))
    body = bytes(reply.body).decode()
    yield json.dumps({"status": reply.status_code, "headers": dict(reply.headers), "body": body}) + "\n"

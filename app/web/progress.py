"""Long work runs on a thread for as long as its client waits for it.

A page's progress travels in the reply itself, and Stop hangs up, so any replica can serve it.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from dataclasses import asdict
from typing import Annotated, Generic, TypeVar
from weakref import WeakKeyDictionary

from anyio import to_thread
from fastapi import Depends, Request
from fastapi.responses import Response, StreamingResponse
from starlette.requests import ClientDisconnect

from app.errors import Refusal, status_of
from app.web import problems
from app.web.jobs import REPORT_SECONDS, QueuedJob
from app.web.rendering import is_htmx
from engine import Job

Result = TypeVar("Result")

CLICK_SECONDS = 0.03
QUICK_SECONDS = 0.4

_lanes: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


class Worker(Generic[Result]):
    def __init__(self, work: Callable[[Job], Result]) -> None:
        self.job = QueuedJob()
        self.task = asyncio.ensure_future(self._run(work))
        self.task.add_done_callback(lambda task: task.cancelled() or task.exception())  # a stopped job is no fault

    async def _run(self, work: Callable[[Job], Result]) -> Result:
        """Clicks go one at a time, as threads that fight over the GIL all finish late. Longer work steps aside."""
        async with _lanes.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            running = asyncio.ensure_future(to_thread.run_sync(work, self.job))
            await asyncio.wait([running], timeout=CLICK_SECONDS)
        return await running

    async def ends_within(self, seconds: float) -> bool:
        return bool((await asyncio.wait([self.task], timeout=seconds))[0])


class Waiter:
    """Gives the result of some work, or stops it if the client hangs up."""

    def __init__(self, request: Request) -> None:
        self._request = request

    async def __call__(self, work: Callable[[Job], Result]) -> Result:
        worker = Worker(work)
        try:
            while not await worker.ends_within(REPORT_SECONDS):
                if await self._request.is_disconnected():
                    raise ClientDisconnect
            return worker.task.result()
        finally:
            worker.job.stopped = True


async def _waiter(request: Request) -> Waiter:  # async, or FastAPI would call it in a thread
    return Waiter(request)


WhileConnected = Annotated[Waiter, Depends(_waiter)]


async def with_progress(request: Request, work: Callable[[Job], Response]) -> Response:
    """The reply that `work` makes. If that takes a while, htmx gets JSON lines: its progress, then the reply."""
    if not is_htmx(request):
        return await Waiter(request)(work)
    worker = Worker(work)
    if await worker.ends_within(QUICK_SECONDS):
        return worker.task.result()
    return StreamingResponse(_lines(request, worker), media_type="application/x-ndjson")


async def _lines(request: Request, worker: Worker[Response]) -> AsyncIterator[str]:
    try:
        while not await worker.ends_within(REPORT_SECONDS):
            yield json.dumps(asdict(worker.job.progress)) + "\n"
    finally:
        worker.job.stopped = True
    try:
        reply = worker.task.result()
    except Refusal as refusal:
        reply = problems.reply(request, status_of(refusal), str(refusal))
    body = bytes(reply.body).decode()
    yield json.dumps({"status": reply.status_code, "headers": dict(reply.headers), "body": body}) + "\n"

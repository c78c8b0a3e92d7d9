"""Long work for a page. Progress travels in the reply itself and Stop hangs up, so any replica can serve it."""

import json
from collections.abc import AsyncIterator, Callable
from dataclasses import asdict

from fastapi import Request
from fastapi.responses import Response, StreamingResponse

from app.errors import Refusal, status_of
from app.web import problems
from app.web.jobs import Watched
from app.web.rendering import is_htmx
from app.web.waiting import Waiter
from engine.jobs import Job

QUICK_SECONDS = 0.4


async def watched(request: Request, work: Callable[[Job], Response]) -> Response:
    """The reply that `work` makes on a thread. If that takes a while, JSON lines: its progress, then the reply."""
    if not is_htmx(request):
        return await Waiter(request)(work)
    running = Watched(work)
    if await running.ends_within(QUICK_SECONDS):
        return running.result()
    return StreamingResponse(_lines(request, running), media_type="application/x-ndjson")


async def _lines(request: Request, running: Watched[Response]) -> AsyncIterator[str]:
    try:
        async for progress in running:
            yield json.dumps(asdict(progress)) + "\n"
    finally:
        running.stop()
    try:
        reply = running.result()
    except Refusal as refusal:
        reply = problems.reply(request, status_of(refusal), str(refusal))
    body = bytes(reply.body).decode()
    yield json.dumps({"status": reply.status_code, "headers": dict(reply.headers), "body": body}) + "\n"

"""Our middleware is plain ASGI, which adds no task to a request and buffers no stream."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger("treestep")


class HttpMiddleware(ABC):
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self.handle(Request(scope), receive, send)
        else:
            await self.app(scope, receive, send)

    @abstractmethod
    async def handle(self, request: Request, receive: Receive, send: Send) -> None:
        """Pass the request on to `self.app`, or raise a Refusal. `request` gives the head only, not the body."""


def on_start(send: Send, act: Callable[[Message], None]) -> Send:
    """A `send` that first shows `act` the reply's status and headers, which it may change."""

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            act(message)
        await send(message)

    return sending


class AccessLog(HttpMiddleware):
    """A line for each request. It gives the route's pattern, since a real path holds ids that grant access."""

    async def handle(self, request: Request, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        def write(start: Message) -> None:
            route = getattr(request.scope.get("route"), "path", "-")
            log.info("%s %s %d %.0f ms", request.method, route, start["status"], 1e3 * (time.perf_counter() - began))

        await self.app(request.scope, receive, on_start(send, write))

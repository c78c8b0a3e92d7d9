"""The base of our middleware. It is plain ASGI, which adds no task to a request and buffers no stream."""

from abc import ABC, abstractmethod

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send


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

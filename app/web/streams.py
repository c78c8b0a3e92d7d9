"""Ends event streams when the server is told to stop. They never end by themselves, and uvicorn would wait for them."""

import asyncio
import signal
import threading
from types import FrameType

import anyio
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Send

from app.web.middleware import HttpMiddleware


class OpenStreams:
    def __init__(self) -> None:
        self.scopes: set[anyio.CancelScope] = set()
        self.stopping = False

    def end(self) -> None:
        self.stopping = True
        for scope in self.scopes:
            scope.cancel()

    def end_on_signals(self) -> None:
        """Listen beside the server's handlers. ASGI's own shutdown event comes only after every request has ended."""
        if threading.current_thread() is not threading.main_thread():
            return
        loop = asyncio.get_running_loop()
        servers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

        def handle(number: int, frame: FrameType | None) -> None:
            loop.call_soon_threadsafe(self.end)
            if callable(handler := servers[signal.Signals(number)]):
                handler(number, frame)

        for number, handler in servers.items():
            if callable(handler):
                signal.signal(number, handle)


class EndStreams(HttpMiddleware):
    def __init__(self, app: ASGIApp, streams: OpenStreams) -> None:
        super().__init__(app)
        self.streams = streams

    async def handle(self, request: Request, receive: Receive, send: Send) -> None:
        scope = anyio.CancelScope()

        async def send_and_track(message: Message) -> None:
            await send(message)
            if message["type"] == "http.response.start":
                if Headers(raw=message["headers"]).get("content-type", "").startswith("text/event-stream"):
                    self.streams.scopes.add(scope)
                    if self.streams.stopping:
                        scope.cancel()
            elif not message.get("more_body"):
                self.streams.scopes.discard(scope)

        try:
            with scope:
                await self.app(request.scope, receive, send_and_track)
            if scope.cancelled_caught and scope in self.streams.scopes:
                await send({"type": "http.response.body"})  # a proper end; the browser then reconnects
        finally:
            self.streams.scopes.discard(scope)

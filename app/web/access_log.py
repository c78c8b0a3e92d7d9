"""A log line for each request. It gives the route's pattern, since a real path holds ids that grant access."""

import logging
import time

from starlette.requests import Request
from starlette.types import Message, Receive, Send

from app.web.middleware import HttpMiddleware

log = logging.getLogger("treestep")


class AccessLog(HttpMiddleware):
    async def handle(self, request: Request, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def send_and_log(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(request.scope.get("route"), "path", "-")
                log.info(
                    "%s %s %d %.0f ms", request.method, route, message["status"], 1e3 * (time.perf_counter() - start)
                )
            await send(message)

        await self.app(request.scope, receive, send_and_log)

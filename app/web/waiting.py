"""Running long work for as long as the client waits for it."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import Depends, Request
from starlette.requests import ClientDisconnect

from app.web.jobs import REPORT_SECONDS, Watched
from engine.jobs import Job

Result = TypeVar("Result")


class Waiter:
    def __init__(self, request: Request) -> None:
        self._request = request

    async def __call__(self, work: Callable[[Job], Result]) -> Result:
        watched = Watched(work)
        try:
            while not await watched.ends_within(REPORT_SECONDS):
                if await self._request.is_disconnected():
                    raise ClientDisconnect
            return watched.result()
        finally:
            watched.stop()


async def _waiter(request: Request) -> Waiter:
    return Waiter(request)


WhileConnected = Annotated[Waiter, Depends(_waiter)]

"""Holds back a greedy client.

Requests per second cannot tell greed from a script that works in sequence, or from a class behind one address. So the
limit is on requests at work at once: a few for each key, many for each address. Further ones wait their turn, and
only a long queue is refused. Keys cost nothing to make, so uploaded bytes are also rationed by address.
All of this is kept per process.
"""

import asyncio
import ipaddress
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Send

from app.errors import TooMany
from app.web.budget import Budget
from app.web.caller import credentials
from app.web.guards import is_upload
from app.web.middleware import HttpMiddleware

OPEN_PER_TURN = 32  # a client may have this many requests open, waiting or streaming, for each one at work
HOUR = 3600


def address_of(request: Request) -> str:
    """The client's address, or for IPv6 its /64 network, all of which one machine may hold."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host) if ":" in host else None
    except ValueError:  # a proxy may pass on any text
        return host
    return host if address is None else str(address.ipv4_mapped or address.exploded[:19])


@dataclass
class _Queue:
    turns: asyncio.Semaphore
    open: int = 0


class Queues:
    """A queue for each client that has a request open."""

    def __init__(self, turns: int) -> None:
        self._turns = turns
        self._queues: dict[str, _Queue] = {}

    @asynccontextmanager
    async def join(self, client: str) -> AsyncIterator[asyncio.Semaphore]:
        queue = self._queues.setdefault(client, _Queue(asyncio.Semaphore(self._turns)))
        if queue.open >= self._turns * OPEN_PER_TURN:
            raise TooMany("You have too many requests open at once. Wait for some to finish, then try again.")
        queue.open += 1
        try:
            yield queue.turns
        finally:
            queue.open -= 1
            if not queue.open:
                del self._queues[client]


class Throttle(HttpMiddleware):
    def __init__(self, app: ASGIApp, per_key: int, per_address: int, upload_bytes_per_hour: int) -> None:
        super().__init__(app)
        self.keys = Queues(per_key)
        self.addresses = Queues(per_address)
        self.uploads = Budget(upload_bytes_per_hour, HOUR)

    async def handle(self, request: Request, receive: Receive, send: Send) -> None:
        owner, address = credentials(request).owner, address_of(request)
        uploading = is_upload(request)
        if uploading and self.uploads.is_spent(address):
            raise TooMany("Your network has uploaded as much as this server takes in an hour. Try again in a while.")

        async def receive_and_charge() -> Message:
            message = await receive()
            self.uploads.spend(address, len(message.get("body", b"")))
            return message

        async with AsyncExitStack() as queued, AsyncExitStack() as turns:
            # The key's queue comes first, so that its backlog takes no room from the others at its address.
            for queues, client in (self.keys, owner), (self.addresses, address):
                if client is not None:
                    await turns.enter_async_context(await queued.enter_async_context(queues.join(client)))

            async def send_and_yield_turn(message: Message) -> None:
                if message["type"] == "http.response.start":  # neither a stream nor a slow reader keeps its turn
                    await turns.aclose()
                await send(message)

            await self.app(request.scope, receive_and_charge if uploading else receive, send_and_yield_turn)

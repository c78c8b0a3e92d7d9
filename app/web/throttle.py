"""Holds back a greedy client.

Requests per second cannot tell greed from a script that works in sequence, or from a class behind one address. So the
limit is on requests at work at once: a few for each key, many for each address. Further ones wait their turn, and
only a long queue is refused. Keys cost nothing to make, so uploaded bytes are also rationed by address.
All of this is kept per process. A request that is let through gets its job here, which ends with it.
"""

import asyncio
import ipaddress
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from anyio import to_thread
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Send

from app.errors import TooMany
from app.web.budget import Budget
from app.web.caller import credentials
from app.web.guards import is_upload
from app.web.jobs import RequestJob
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
        self.turns = turns
        self.of: dict[str | None, _Queue] = {}


class Place:
    """One request's, in its client's queue. Callers without a key have no queue to share."""

    def __init__(self, queues: Queues, client: str | None) -> None:
        self._queues, self._client, self._has_turn = queues, client, False
        self._queue = queues.of.get(client) or _Queue(asyncio.Semaphore(queues.turns))

    def __enter__(self) -> Self:
        if self._queue.open >= self._queues.turns * OPEN_PER_TURN:
            raise TooMany("You have too many requests open at once. Wait for some to finish, then try again.")
        if self._client is not None:
            self._queues.of[self._client] = self._queue
        self._queue.open += 1
        return self

    def __exit__(self, *_: object) -> None:
        self.yield_turn()
        self._queue.open -= 1
        if not self._queue.open:
            self._queues.of.pop(self._client, None)

    async def take_turn(self) -> None:
        self._has_turn = await self._queue.turns.acquire()

    def yield_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            self._queue.turns.release()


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

        # The key's queue comes first, so that its backlog takes no room from the others at its address.
        with Place(self.keys, owner) as by_key:
            await by_key.take_turn()
            with Place(self.addresses, address) as by_address:
                await by_address.take_turn()
                with _job(owner, by_address) as job:

                    async def send_and_yield_turns(message: Message) -> None:
                        if message["type"] == "http.response.start":  # no stream or slow reader keeps its turn
                            by_key.yield_turn()
                            by_address.yield_turn()
                        elif message.get("more_body"):
                            job.end_click()
                        await send(message)

                    await self.app(request.scope, receive_and_charge if uploading else receive, send_and_yield_turns)


@contextmanager
def _job(owner: str | None, by_address: Place) -> Iterator[RequestJob]:
    """One that is no longer a click leaves its address's turn, and a thread for plain routes, to others' clicks."""
    loop, threads, spare = asyncio.get_running_loop(), to_thread.current_default_thread_limiter(), 0

    def make_room() -> None:
        nonlocal spare
        if not job.stopped:
            by_address.yield_turn()
            spare = 1
            threads.total_tokens += spare

    job = RequestJob(owner, lambda: loop.call_soon_threadsafe(make_room))
    job.begin()
    try:
        yield job
    finally:
        job.stop()
        if spare:
            threads.total_tokens -= spare

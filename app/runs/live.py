"""Following runs live, whichever process changes them.

Each process asks the database about all its followed runs and classes, ten times a second. When one has changed, each
view of it is made once and handed to all who follow it. A slow follower skips to the latest.
"""

import asyncio
import contextvars
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Hashable
from dataclasses import dataclass, field
from functools import partial

from app.errors import NotFound, Unavailable
from app.storage import Store
from app.storage.runs import Mark
from app.web.problems import log_fault

POLL_SECONDS = 0.1
RETRY_SECONDS = 1
QUIET_SECONDS = 15
LOG_SECONDS = 60  # between reports of faults, since one that lasts is met at every retry


@dataclass(frozen=True)
class Feed:
    subject: str  # a run's id, or the code of a class
    view: Hashable  # feeds with the same view make the same message
    counts_votes: bool  # whether a vote changes it
    make: Callable[[], bytes] = field(compare=False)  # raises NotFound once the run is withdrawn or deleted
    is_class: bool = False


class _Channel:
    def __init__(self) -> None:
        self.followers: set[asyncio.Event] = set()
        self.mark: object = object()  # of the state that the message shows
        self.message = b""
        self.ended = False
        self.making: asyncio.Task[None] | None = None


class Live:
    def __init__(self, store: Store, debug: bool = False) -> None:
        self._store, self._debug = store, debug
        self._log_after = 0.0
        self._channels: dict[Feed, _Channel] = {}
        self._poller: asyncio.Task[None] | None = None

    async def follow(self, feed: Feed) -> AsyncIterator[bytes]:
        """The feed's message, now and after every change, and b"" after a quiet spell. Ends when the run is gone."""
        channel, woken = self._channels.setdefault(feed, _Channel()), asyncio.Event()
        channel.followers.add(woken)
        if self._poller is None or self._poller.done():  # in a context of its own, since it serves no one request
            self._poller = asyncio.create_task(self._keep_polling(), context=contextvars.Context())
        try:
            sent = b""
            while not channel.ended:
                woken.clear()
                if channel.message != sent:
                    yield (sent := channel.message)
                try:
                    async with asyncio.timeout(QUIET_SECONDS):
                        await woken.wait()
                except TimeoutError:
                    yield b""
        finally:
            channel.followers.remove(woken)
            if not channel.followers:
                self._close(feed, channel)

    async def _keep_polling(self) -> None:
        while self._channels:
            await self._survive(self._poll)
            await asyncio.sleep(POLL_SECONDS)

    async def _poll(self) -> None:
        # On asyncio's threads rather than the requests', so that a busy server still tells its followers.
        channels = self._channels.copy()
        marks = await asyncio.to_thread(self._marks, channels)
        for feed, channel in channels.items():
            mark = [each if feed.counts_votes else each._replace(ballots=0) for each in marks.get(feed.subject, ())]
            if mark != channel.mark and (channel.making is None or channel.making.done()):
                channel.making = asyncio.create_task(self._survive(partial(self._renew, feed, channel, mark)))

    def _marks(self, feeds: Collection[Feed]) -> dict[str, list[Mark]]:
        runs, codes = ({feed.subject for feed in feeds if feed.is_class == kind} for kind in (False, True))
        marks = {run_id: [mark] for run_id, mark in self._store.runs.marks(runs).items()} if runs else {}
        return marks | self._store.classes.marks(codes) if codes else marks

    async def _renew(self, feed: Feed, channel: _Channel, mark: object) -> None:
        try:
            channel.message = await asyncio.to_thread(feed.make)
        except NotFound:
            channel.ended = True
            self._close(feed, channel)
        channel.mark = mark
        for woken in channel.followers:
            woken.set()

    async def _survive(self, work: Callable[[], Awaitable[None]]) -> None:
        """Whatever goes wrong, followers stay connected with what they have, and a later poll tries again."""
        try:
            await work()
        except Exception as fault:
            if not isinstance(fault, Unavailable) and time.monotonic() > self._log_after:
                self._log_after = time.monotonic() + LOG_SECONDS
                log_fault(fault, "a live view", self._debug)
            await asyncio.sleep(RETRY_SECONDS)

    def _close(self, feed: Feed, channel: _Channel) -> None:
        if self._channels.get(feed) is channel:
            del self._channels[feed]

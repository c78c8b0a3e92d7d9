"""Long work: it waits its turn, reports progress, and stops when nobody is waiting for it any more."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from anyio import to_thread

from app.errors import Forbidden, Unavailable
from engine.jobs import Job, Progress

Result = TypeVar("Result")

HEAVY_CELLS = 500_000  # smaller work is over in a moment, and never waits
AT_ONCE, MOST_WAITING = 2, 12
REPORT_SECONDS = 0.2
GIVE_WAY_SECONDS = 0.001  # turns are not queued: without a pause, the job that gives one up takes it again
CLICK_SECONDS = 0.03

_turns = threading.BoundedSemaphore(AT_ONCE)
_places = threading.BoundedSemaphore(AT_ONCE + MOST_WAITING)  # keeps the queue from taking every worker thread
_lanes: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


# An object for each request, rather than a flag, so that all the request's threads see it being set.
_light_only: ContextVar[threading.Event | None] = ContextVar("light_only", default=None)


def begin_request() -> None:
    _light_only.set(threading.Event())


def forbid_heavy_work() -> None:
    """For the rest of this request."""
    if light_only := _light_only.get():
        light_only.set()


class QueuedJob(Job):
    def __init__(self) -> None:
        super().__init__()
        self._has_turn = self._had_turn = False

    @contextmanager
    def turn(self, cells: int) -> Iterator[None]:
        """Few heavy jobs run at once, so that other people's clicks still find a free core."""
        if cells < HEAVY_CELLS or self._has_turn:
            yield
            return
        if (light_only := _light_only.get()) and light_only.is_set():
            raise Forbidden("This is too much work to start on someone else's run. Fork it, and use your own copy.")
        if not _places.acquire(blocking=False):
            raise Unavailable("The server is busy with other large jobs. Try again in a moment.")
        try:
            time.sleep(GIVE_WAY_SECONDS * self._had_turn)
            while not _turns.acquire(timeout=REPORT_SECONDS):
                self.report("Waiting for other large jobs")
            self._has_turn = self._had_turn = True
            yield
        finally:
            if self._has_turn:
                _turns.release()
            self._has_turn = False
            _places.release()


class Watched(Generic[Result]):
    """Runs work on a thread. Iterating gives its progress until it ends; leaving early stops it."""

    def __init__(self, work: Callable[[Job], Result]) -> None:
        self._job = QueuedJob()
        self._task = asyncio.ensure_future(self._run(work))
        self._task.add_done_callback(lambda task: task.cancelled() or task.exception())  # a stopped job is no fault

    async def _run(self, work: Callable[[Job], Result]) -> Result:
        """Clicks go one at a time, as threads that fight over the GIL all finish late. Longer work steps aside."""
        async with _lanes.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            running = asyncio.ensure_future(to_thread.run_sync(work, self._job))
            await asyncio.wait([running], timeout=CLICK_SECONDS)
        return await running

    async def ends_within(self, seconds: float) -> bool:
        return bool((await asyncio.wait([self._task], timeout=seconds))[0])

    async def __aiter__(self) -> AsyncIterator[Progress]:
        try:
            while not await self.ends_within(REPORT_SECONDS):
                yield self._job.progress
        finally:
            self.stop()

    def stop(self) -> None:
        self._job.stopped = True

    def result(self) -> Result:
        return self._task.result()

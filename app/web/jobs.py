"""Heavy work waits its turn, and viewers may not start any."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from app.errors import Forbidden, Unavailable
from engine import Job

HEAVY_CELLS = 500_000  # smaller work is over in a moment, and never waits
AT_ONCE, MOST_WAITING = 2, 12
REPORT_SECONDS = 0.2
GIVE_WAY_SECONDS = 0.001  # turns are not queued: without a pause, the job that gives one up takes it again

_turns = threading.BoundedSemaphore(AT_ONCE)
_admitted = threading.BoundedSemaphore(AT_ONCE + MOST_WAITING)  # keeps the queue from taking every worker thread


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
        if not _admitted.acquire(blocking=False):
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
            _admitted.release()

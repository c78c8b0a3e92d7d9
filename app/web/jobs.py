"""Whose work goes next. There is one rule: smaller work goes first, and larger work gives way to it.

Every request begins as a click. Work that says that it is larger, or that lasts too long, moves down to the queue of
small jobs or to that of large ones. There it waits for a turn, and then pauses at each report while smaller work is
under way. It has to pause: a click lets go of the GIL many times, and would wait for it each time.
"""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from enum import IntEnum
from typing import TypeVar

from app.errors import Forbidden
from app.web.lane import Lane
from app.web.queues import TURNS, Queue, Ticket
from engine import NO_LIMIT, Job, Progress, Stopped

Item = TypeVar("Item")


class Level(IntEnum):
    CLICK = 0
    SMALL = 1
    LARGE = 2
    PICTURE = 3  # drawn by another process, so nothing needs to give way to it


SMALL_CELLS, LARGE_CELLS = 25_000, 500_000  # from here on, a turn is no click but a small job, or a large one
TREE_CELLS = 20_000  # what the smallest tree costs, counted in cells
CPU_SECONDS = {Level.CLICK: 0.02, Level.SMALL: 1}  # a turn that takes more moves down a level
QUEUES = {
    Level.SMALL: Queue("small jobs", room=512),
    Level.LARGE: Queue("large jobs", room=32),
    Level.PICTURE: Queue("pictures", room=512),
}

FRESH_SECONDS = 0.5  # an older click is waiting for something else, such as the rest of its upload
PAUSE_SECONDS, SLICE_SECONDS = 0.1, 0.01  # on a server with no quiet moment, jobs still get this share between them
PREPARING = Progress("Preparing the numeric kernels, which takes a minute or two on the first start", None)

lane = Lane()
kernels_ready = threading.Event()  # cleared while they are being compiled, on a first start
kernels_ready.set()
_clicks: dict["RequestJob", None] = {}  # not yet answered, oldest first
_pausing: set["RequestJob"] = set()
_quiet = threading.Condition()  # guards both
_current: ContextVar["RequestJob | None"] = ContextVar("job", default=None)


def current_job() -> "RequestJob":
    """That of the request being served. A request has just one, or it could wait for a turn that it holds itself."""
    return _current.get() or RequestJob()


def giving_way(items: Iterable[Item]) -> Iterator[Item]:
    """For a long loop that has nothing to report. It costs next to nothing unless there is cause to wait."""
    job = current_job()
    for item in items:
        if job.stopped or _clicks or QUEUES[Level.SMALL].working:
            job.give_way()
        yield item


class RequestJob(Job):
    def __init__(self, client: object = None, on_step_aside: Callable[[], object] = lambda: None) -> None:
        """Callers without a key, such as a class that follows a link, each count as a client of their own."""
        super().__init__()
        self.is_viewer = False  # of someone else's run
        self._client, self._arrived, self._on_step_aside = client or object(), time.monotonic(), on_step_aside
        self._level: Level | None = None  # of the turn that the work is in
        self._cells, self._cpu_limit, self._slice_end = 0, math.inf, 0.0
        self._place: tuple[Queue, Ticket] | None = None
        self._admitted: set[Queue] = set()

    def begin(self) -> None:
        _current.set(self)
        with _quiet:
            _clicks[self] = None

    @property
    def is_click(self) -> bool:
        return self in _clicks

    def end_click(self) -> bool:
        """Jobs no longer give way to it. Returns whether they did."""
        with _quiet:
            if was_click := self in _clicks:
                del _clicks[self]
                if _pausing and not _is_clicking():
                    _quiet.notify_all()
            return was_click

    def step_aside(self) -> None:
        """Leave the lane, and all else that clicks need."""
        lane.leave(self)
        if self.end_click():
            self._on_step_aside()

    def stop(self) -> None:
        self.stopped = True
        self.end_click()
        if place := self._place:
            place[1].called.set()

    @property
    def ahead(self) -> int:
        """How many jobs it is waiting behind, unless it has already made some progress."""
        if (place := self._place) and not place[1].called.is_set() and self.progress.share is None:
            return place[0].ahead_of(place[1])
        return 0

    def report(self, doing: str, share: float | None = None) -> None:
        super().report(doing, share)
        self.give_way()

    def turn(self, cells: int, trees: int = 1) -> AbstractContextManager[None]:
        self._check_viewer(cells, trees)
        if cells == NO_LIMIT:  # a search against the clock, which would run out of time if it were interpreted
            self.wait_for_kernels()
        level = max(_level_of(cells * trees), Level.SMALL if trees > 1 else Level.CLICK)
        return self.turn_at(level, trees * (cells + TREE_CELLS))

    @contextmanager
    def stage(self, doing: str, number: int, count: int, cells: int) -> Iterator[Job]:
        """One tree's size chooses the queue, and what is left of the whole gives its place there."""
        self._check_viewer(cells, count)
        level, left = max(_level_of(cells), Level.SMALL), (count - number) * (cells + TREE_CELLS)
        with self.turn_at(level, left), super().stage(doing, number, count, cells) as inner:
            yield inner

    @contextmanager
    def turn_at(self, level: Level, cells: int) -> Iterator[None]:
        """Within another turn, it takes that one's place if it is at a later level, and is otherwise part of it."""
        outer = self._level, self._cells, self._cpu_limit
        if self._level is not None and level <= self._level:
            yield
            return
        try:
            self._cells = cells
            self._move_to(level)
            yield
        finally:
            self._level, self._cells, self._cpu_limit = outer
            self._leave_queue()

    def give_way(self) -> None:
        """Stop, move down, take a turn or pause, whichever is due."""
        if self.stopped:
            raise Stopped
        if self._level is not None:
            if time.thread_time() > self._cpu_limit:
                self._move_to(Level(self._level + 1))
            elif self._level > Level.CLICK and not self._place:  # an inner turn has ended
                self._move_to(self._level)
        is_exempt = self.is_click or self._level in (Level.CLICK, Level.PICTURE)
        if (_clicks or QUEUES[Level.SMALL].working) and not is_exempt and time.monotonic() > self._slice_end:
            self._pause()

    def wait_for_kernels(self) -> None:
        """Out of everyone's way, since work on small tables goes on meanwhile."""
        if kernels_ready.is_set():
            return
        progress, self.progress = self.progress, PREPARING
        self._leave_queue()
        self.step_aside()
        while not self.stopped and not kernels_ready.wait(PAUSE_SECONDS):
            pass
        self.progress = progress
        self.give_way()

    def _check_viewer(self, cells: int, trees: int) -> None:
        if self.is_viewer and cells >= SMALL_CELLS and cells * trees >= LARGE_CELLS:
            raise Forbidden("This is too much work to start on someone else's run. Fork it, and use your own copy.")

    def _move_to(self, level: Level) -> None:
        self._level = level
        if queue := QUEUES.get(level):
            self._leave_queue()
            ticket = Ticket(self._client, self._arrived, self._cells)
            queue.join(ticket, is_new=queue not in self._admitted)
            self._admitted.add(queue)
            self._place = queue, ticket
            self.step_aside()
            if not self.stopped:
                ticket.called.wait()
        self._cpu_limit = time.thread_time() + CPU_SECONDS.get(level, math.inf)
        self.give_way()

    def _leave_queue(self) -> None:
        if self._place:
            (queue, ticket), self._place = self._place, None
            queue.leave(ticket)
            with _quiet:
                if not queue.working:
                    _quiet.notify_all()

    def _pause(self) -> None:
        # Outside a turn, as when a reply is made while it is sent, a job is as large as it has been.
        is_small = self._level is Level.SMALL or QUEUES[Level.LARGE] not in self._admitted

        def may_go_on() -> bool:
            return not _is_clicking() and (is_small or not QUEUES[Level.SMALL].working)

        with _quiet:
            _pausing.add(self)
            if not _quiet.wait_for(may_go_on, PAUSE_SECONDS * min(len(_pausing), 2 * TURNS)):
                self._slice_end = time.monotonic() + SLICE_SECONDS
            _pausing.remove(self)


def _level_of(cells: int) -> Level:
    return Level.LARGE if cells >= LARGE_CELLS else Level.SMALL if cells >= SMALL_CELLS else Level.CLICK


def _is_clicking() -> bool:
    return bool(_clicks) and time.monotonic() - next(reversed(_clicks))._arrived < FRESH_SECONDS


def forbid_heavy_work() -> None:
    """For the rest of this request, which is about someone else's run."""
    current_job().is_viewer = True

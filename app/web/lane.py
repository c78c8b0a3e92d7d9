"""Clicks go one at a time on one thread, since threads that fight over the GIL all finish late."""

import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import Protocol

PATIENCE_SECONDS, MOST_PATIENCE = 0.03, 5


class Click(Protocol):
    def step_aside(self) -> None:
        """It must call `Lane.leave`."""


class Lane:
    """Work that turns out to be long keeps the thread, and the lane goes on with a new one."""

    def __init__(self) -> None:
        self._waiting: SimpleQueue[tuple[Click, Callable[[], None]]] = SimpleQueue()
        self._thread: threading.Thread | None = None
        self._current: Click | None = None
        self._deadline = 0.0
        self._overdue: set[threading.Thread | None] = set()
        self._busy = threading.Event()
        self._lock = threading.RLock()

    def submit(self, click: Click, work: Callable[[], None]) -> None:
        """`work` must not raise."""
        self._waiting.put((click, work))
        with self._lock:
            if self._thread is None:
                threading.Thread(target=self._watch, name="lane-watch", daemon=True).start()
                self._start_thread()

    def leave(self, click: Click) -> None:
        with self._lock:
            if self._current is click:
                self._current = None
                self._start_thread()

    def _start_thread(self) -> None:
        self._thread = threading.Thread(target=self._serve, name="lane", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        while self._serve_next():
            pass

    def _serve_next(self) -> bool:
        """Whether this thread is still the lane's."""
        click, work = self._waiting.get()
        with self._lock:
            # Each overdue click slows the next. Without more patience, all would be overdue and threads would pile up.
            patience = PATIENCE_SECONDS * min(1 + len(self._overdue), MOST_PATIENCE)
            self._current, self._deadline = click, time.monotonic() + patience
            self._busy.set()
        work()
        with self._lock:
            if self._thread is not threading.current_thread():
                self._overdue.discard(threading.current_thread())
                return False
            self._current = None
            return True

    def _watch(self) -> None:
        """For a click that is slow without saying so, such as one that waits for the database."""
        while self._busy.wait():
            time.sleep(max(self._deadline - time.monotonic(), 0))
            with self._lock:
                if self._current is None:
                    self._busy.clear()
                elif time.monotonic() >= self._deadline:
                    self._overdue.add(self._thread)
                    self._current.step_aside()

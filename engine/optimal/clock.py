"""Keeps a search within its time, on threads of its own, and in touch with its job."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import Self

import numpy as np

from engine.growth.parameters import NO_LIMIT
from engine.jit import THREADS, lower_priority
from engine.jobs import Job, Stopped

TICK_SECONDS = 0.02
TURN_SECONDS = 1.0  # after each, the search queues again as the largest of jobs, so that others get in


class Clock:
    """Time spent in a queue does not count. Stop halts the search as the time limit does, and is kept in `stop`."""

    def __init__(self, seconds: float, job: Job) -> None:
        self.halted = np.array([seconds <= 0])  # which kernels can see
        self.stop: Stopped | None = None
        self.doing = "Searching"
        self._job, self._deadline, self._turn_end = job, time.monotonic() + seconds, time.monotonic() + TURN_SECONDS
        self._turn, self._pause = ExitStack(), threading.Lock()
        self._pool = ThreadPoolExecutor(THREADS, "search", lower_priority)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.halted[0] = True
        self._pool.shutdown(cancel_futures=True)
        self._turn.close()

    def is_running(self) -> bool:
        """For the job's own thread, which calls it often. The others pause while the job makes it wait."""
        now = time.monotonic()
        try:
            with self._pause:
                if now > self._turn_end and not self.halted[0]:
                    self._turn.close()
                    self._turn.enter_context(self._job.turn(NO_LIMIT))
                    self._deadline += time.monotonic() - now
                    self._turn_end = time.monotonic() + TURN_SECONDS
                self._job.report(self.doing)
        except Stopped as stop:
            self.stop = stop
        self.halted[0] |= self.stop is not None or now > self._deadline
        return not self.halted[0]

    def each(self, work: Callable[[int], None], count: int, threads: int) -> None:
        """Call work(0), work(1), … until it halts: on so many other threads or, with none, on this one."""

        def some(numbers: Iterable[int]) -> None:
            for number in numbers:
                with self._pause:
                    if self.halted[0]:
                        return
                work(number)

        numbers = iter(range(count))
        if not threads:
            some(number for number in numbers if self.is_running())
        futures = [self._pool.submit(some, numbers) for _ in range(min(threads, count))]
        while wait(futures, TICK_SECONDS).not_done:
            self.is_running()
        for future in futures:
            future.result()
        self.is_running()

"""Long work reports to a job, through which its caller can follow it, make it wait or stop it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")

ITEMS_PER_REPORT = 100
TREE_CELLS = 20_000  # what the smallest tree costs, counted in cells


class Stopped(Exception):
    """Raised inside work that has been abandoned."""


@dataclass(frozen=True)
class Progress:
    doing: str
    share: float | None  # done, from 0 to 1, if known


class Job:
    def __init__(self) -> None:
        self.progress = Progress("Working", None)
        self.stopped = False

    def report(self, doing: str, share: float | None = None) -> None:
        """Work calls this between slices."""
        if self.stopped:
            raise Stopped
        self.progress = Progress(doing, share)

    def through(self, items: Iterable[Item], doing: str) -> Iterator[Item]:
        """For a long loop of small slices."""
        for number, item in enumerate(items):
            if number % ITEMS_PER_REPORT == 0:
                self.report(doing)
            yield item

    @contextmanager
    def turn(self, cells: int) -> Iterator[None]:
        """Surrounds work on so many cells. A server overrides it to queue heavy work."""
        yield

    @contextmanager
    def stage(self, doing: str, number: int, count: int, cells: int) -> Iterator["Job"]:
        """For the tree `number`, from 0, of `count`. Each takes its own turn, so that other jobs get in between."""
        with self.turn(count * (cells + TREE_CELLS)):
            self.report(f"{doing} {number + 1} of {count}", number / count)
            yield _Stage(self)


class _Stage(Job):
    """Stops with its job, and keeps showing the job's progress in place of its own."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job

    def report(self, doing: str, share: float | None = None) -> None:
        self._job.report(self._job.progress.doing, self._job.progress.share)

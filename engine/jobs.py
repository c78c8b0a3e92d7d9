"""Long work reports to a job, through which its caller can follow it, make it wait or stop it."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from engine.model import Model

Item = TypeVar("Item")

ITEMS_PER_REPORT = 50


class Stopped(Exception):
    """Raised inside work that has been abandoned."""

    so_far: "Model | None" = None  # what it had made by then, if that is worth keeping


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

    def turn(self, cells: int, trees: int = 1) -> AbstractContextManager[None]:
        """Surrounds the work of so many trees, each on so many cells. A server overrides it to queue the work."""
        return nullcontext()

    @contextmanager
    def stage(self, doing: str, number: int, count: int, cells: int) -> Iterator["Job"]:
        """For the tree `number`, from 0, of `count`. Each takes its own turn, so that other jobs get in between."""
        with self.turn(cells):
            self.report(f"{doing} {number + 1} of {count}", number / count)
            yield _Stage(self)

    def for_another_thread(self) -> "Job":
        """Only a job's own thread may report to it, or take turns."""
        return _Onlooker(self)


class _Onlooker(Job):
    """Stops with its job, and does nothing else."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job

    def report(self, doing: str, share: float | None = None) -> None:
        if self._job.stopped:
            raise Stopped

    def for_another_thread(self) -> Job:
        return self._job.for_another_thread()


class _Stage(_Onlooker):
    """Stops with its job, and keeps showing the job's progress in place of its own."""

    def report(self, doing: str, share: float | None = None) -> None:
        self._job.report(self._job.progress.doing, self._job.progress.share)

    def turn(self, cells: int, trees: int = 1) -> AbstractContextManager[None]:
        return self._job.turn(cells, trees)

"""Trees that do not depend on one another, one to a thread. That also shares out the work between their kernels."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from engine.data.task import Task
from engine.jit import THREADS, in_parallel
from engine.jobs import Job

Item = TypeVar("Item")
Result = TypeVar("Result")

FEWEST_CELLS = 100_000  # a smaller table's trees are mostly Python, which threads cannot share
MOST_FOLD_CELLS = 20_000_000  # of the folds that grow at one time, each of which has a copy of the table


def side_by_side(work: Callable[[Item, Job], Result], items: Sequence[Item], cells: int, job: Job) -> list[Result]:
    """Each item is work on so many cells. A single one has all the cores to itself."""
    done, waiting, own = dict[int, Result](), enumerate(items), threading.get_ident()

    def take_turns(part: int, parts: int) -> None:
        for at, item in waiting:
            done[at] = work(item, job if threading.get_ident() == own else job.for_another_thread())

    in_parallel(take_turns, cells * len(items) if cells >= FEWEST_CELLS and len(items) > 1 else 0)
    return [done[at] for at in range(len(items))]


def in_batches(folds: Iterable[Item], task: Task) -> Iterator[tuple[int, list[Item]]]:
    """Those that may grow side by side, with the number of the first. Ensembles and optimal trees fill the cores."""
    is_plain = not task.settings.ensemble and not task.settings.is_optimal
    size = THREADS if is_plain and FEWEST_CELLS <= task.cells <= MOST_FOLD_CELLS // THREADS else 1
    first, waiting = 0, iter(folds)
    while batch := list(islice(waiting, size)):
        yield first, batch
        first += size
